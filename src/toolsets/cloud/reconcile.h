/* The records against what the providers really have. */
#pragma once

#include "toolsets/cloud/servers.h"

struct standing {
    struct server *server;
    const char *status; /* the provider's word, "unknown (manual)", "pending" or "error" */
    const char *error;
    bool is_up; /* as far as its provider knows; a manual one may be */
};

struct standings {
    struct standing *items;
    size_t count;
};

/*
 * Asks about `only`, or with NULL about every visible server and every account that has a token. Records gain
 * their ids and addresses; an order that made nothing leaves the list, and one that turns up late comes back.
 * What is billed and not listed goes into the result as `strays`.
 */
bool reconcile(struct call *c, struct server *only, struct standings *ret);
