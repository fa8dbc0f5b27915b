/* A disk that another toolset knows only by its path. */
#pragma once

#include "gate/tool/plan.h"

/*
 * Adds its other names and what carries it. If the target `takes_down`, it adds the arrays and mounts on it
 * too, and blocks the plan when the system runs from it.
 */
bool disk_widen(struct call *c, const struct target *target);
