/* The revert around a role that touches sshd, logins, the network or the firewall. */
#pragma once

#include "host/revert/area_guard.h"
#include "toolsets/roles/request.h"

/*
 * Finds what the role may touch, and tells the approver what will and will not be put back. `units` are those
 * that its variables name. A guard without areas is not to be armed.
 */
bool role_guard_plan(struct call *c, const struct request *r, const struct words *units,
                     struct area_guard *ret);
