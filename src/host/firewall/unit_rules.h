/* The rules that a firewall's unit will load. */
#pragma once

#include "gate/tool/plan.h"

/* Adds them to the plan, which then rests on them. It does nothing for any other unit. */
void firewall_plan_unit(struct call *c, const struct host *host, const char *unit);
