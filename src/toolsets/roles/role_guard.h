/* The revert around a role that touches sshd, logins, the network or the firewall. */
#pragma once

#include "host/revert/guard.h"
#include "toolsets/roles/request.h"

struct role_guard {
    struct call *c;
    struct guard revert;
    unsigned areas; /* a bit for each that is guarded; 0 when there is no guard */
    int64_t tried_ms, heard_ms;
};

/*
 * Finds what the role may touch, and tells the approver what will and will not be put back. `units` are those
 * that its variables name.
 */
bool role_guard_plan(struct call *c, const struct request *r, const struct words *units,
                     struct role_guard *ret);
bool role_guard_arm(struct role_guard *guard);
/* Holds the revert off while the role runs. False once it may have fired, so that the role must stop. */
bool role_guard_postpone(void *guard);
/* Keeps the change if a new login gets in. Else it fails, as guard_settle() does. */
bool role_guard_settle(struct role_guard *guard);
