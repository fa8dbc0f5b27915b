/* The other units that an action on one unit starts, stops or reloads. */
#pragma once

#include "host/units/units.h"

/* `action` is a verb of systemctl. Units that are as the action would leave them are passed over. */
bool units_reached(struct call *c, const struct host *host, const struct unit *unit, const char *action,
                   struct units *ret);
/* Makes them all targets, and the call black if one of them ends the host's uptime. */
struct target *unit_target_with(struct call *c, const struct host *host, const struct unit *unit,
                                const struct units *reached);
/* Makes the call black. Always true. */
bool unit_refuse_end_of_uptime(struct call *c, const char *name);
