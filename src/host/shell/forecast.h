/* What can be said of a free-form command without running it. */
#pragma once

#include "gate/tool/plan.h"
#include "host/shell/sketch.h"

/* Adds to `change` which process a pid is, which rule a number is, and what apt would do. */
bool forecast_add(struct call *c, const struct host *host, const struct sketch *sketch, json_t *change);
/* The areas of lockout.h that it names, as bits. */
unsigned forecast_areas(struct arena *a, const struct sketch *sketch);
unsigned areas_of_paths(struct arena *a, const struct words *paths);
