#pragma once

#include "gate/tool/plan.h"

/* The toolset's `widen`: a path that is, or takes with it, a file of a protected unit makes that unit a target.
 */
bool protected_units_widen(struct call *c, const struct target *target);
