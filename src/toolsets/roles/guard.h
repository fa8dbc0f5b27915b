/* The revert around a role that touches sshd, logins, the network or the firewall. */
#pragma once

#include "toolsets/roles/request.h"
#include "host/revert/revert.h"

struct guard {
    struct work *w;
    const struct host *host;
    unsigned areas;     /* a bit for each that is guarded; 0 when there is no guard */
    struct words files; /* to put back */
    struct revert revert;
    int64_t tried_ms, heard_ms;
};

/*
 * Finds what the role may touch, and tells the approver what will and will not be put back. `units` are those
 * that its variables name.
 */
bool guard_plan(struct call *c, const struct request *r, const struct words *units, struct guard *ret);
bool guard_arm(struct guard *guard);
/* Holds the revert off while the role runs. False once it may have fired, so that the role must stop. */
bool guard_hold(void *guard);
/* Keeps the change if a new login gets in. Else it fails, as revert_confirm() does. */
bool guard_settle(struct guard *guard);
