#pragma once

#include "base/lookup.h"
#include "gate/tool/plan.h"

/* The toolset's `widen`: a path that is or holds a file of a protected unit makes that unit a target. */
bool protected_units_widen(struct call *c, const struct target *target);
/* Makes targets of the protected services that any of these words is a name of. */
MUST_CHECK bool protected_units_among(struct call *c, const struct host *host, const struct word_set *words);
