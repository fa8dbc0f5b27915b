/*
 * Buying a server so that no crash and no lost reply buys a second. The record, with a tag of its own, is on
 * disk before the order leaves; whoever finds a record without an id looks for that tag.
 */
#pragma once

#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/servers.h"

/* How much longer an order without an answer may still turn up at the provider; 0 when that time is over. */
int64_t order_doubt_ms(const struct config *config, const struct server *server);
/* Brings the record's id, address and size up to what the provider shows. */
bool order_follow(struct call *c, struct server *server, const struct machine *machine);
/*
 * Ends with `server` registered and attended, and its machine in `*ret`. A `server` with a uid is the record of
 * an earlier attempt, whose machine is taken over if it has one.
 */
bool order_place(struct call *c, struct account *account, struct order *order, struct server *server,
                 struct machine *ret);
