/* Putting servers on the list, on which a name, an address and a provider's id each stand once. */
#pragma once

#include "base/lookup.h"
#include "toolsets/cloud/servers.h"

struct registry {
    struct lookup by_name, by_address, by_machine;
    struct lookup orders; /* those without an id yet, by tag */
    struct lookup former; /* those that left the list and may still exist */
    struct word_set groups;
};

/* All records but the one with `except_uid`, which may be NULL. */
bool registry_load(struct call *c, const char *except_uid, struct registry *ret);
/* A copy of it, in memory only. */
void registry_add(struct arena *a, struct registry *r, const struct server *server);
/* The one with its provider and id, or NULL. */
const struct server *registry_machine(struct arena *a, const struct registry *r, const struct server *server);
/* Why its name would be taken for a configured host or for a group, with the way out; else NULL. */
const char *registry_name_clash(struct call *c, const struct registry *r, const struct server *server);
/* The same, or that its name, id or address is another server's. */
const char *registry_conflict(struct call *c, const struct registry *r, const struct server *server);
/* One that comes back keeps the port that it was moved to, and its key. Gives its former record, or NULL. */
const struct server *registry_inherit(struct arena *a, const struct registry *r, struct server *server);

/* registry_conflict(), for a single server. */
bool server_conflict(struct call *c, const struct server *server, const char **ret);
/*
 * All or none; a conflict is ERR_CONFLICT. Each needs name, provider and mode. Fills in the rest: ready,
 * created now, a manual id unless it is pending, and `host`.
 */
bool servers_register(struct call *c, const struct servers *servers);
