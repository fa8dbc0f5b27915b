/* The actions of service_control that start and stop nothing: mask, unmask, reset_failed and daemon_reload. */
#pragma once

#include "host/units/units.h"

struct upkeep {
    const struct host *host;
    const char *action;
    struct unit unit;     /* none for daemon_reload */
    struct words changed; /* the units that a daemon_reload is for */
    bool until_reboot;
};

bool is_unit_upkeep(const char *action);
bool upkeep_resolve(struct call *c, struct upkeep *u, const char *service);
bool upkeep_plan(struct call *c, struct upkeep *u);
bool upkeep_run(struct call *c, const struct upkeep *u);
bool upkeep_verify(struct call *c, const struct upkeep *u);
