/* A change to ufw: shown in the plan, made under a guard, and seen afterwards. */
#pragma once

#include "host/firewall/ufw.h"
#include "host/revert/guard.h"

void ufw_target(struct call *c, const struct host *host);
void ufw_change_plan(struct call *c, const struct ufw *before, const struct ufw_change *change);
/* Makes the guard's revert put ufw back as it is in `before`. */
void ufw_change_cover(struct arena *a, struct guard *guard, const struct ufw *before);
bool ufw_change_run(struct call *c, struct guard *guard, const struct ufw_change *change);
/* Fails with ERR_FAILED unless `now` shows the change. */
bool ufw_change_verify(struct call *c, const struct host *host, const struct ufw *now,
                       const struct ufw_change *change);
