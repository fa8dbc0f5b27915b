#pragma once

#include "gate/tool/tool.h"

/* The keys that the fronts and these toolsets add to the config file. */
const struct setting *gate_settings(struct arena *a, const struct toolset *const toolsets[]);
