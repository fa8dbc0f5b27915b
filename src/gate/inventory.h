/* One inventory: the configured hosts, and the machines that toolsets know of. */
#pragma once

#include "gate/call.h"

/* `*ret` is NULL for an unknown name. A toolset's machine joins the hosts of this call's config. */
bool inventory_find(struct call *c, const char *name, const struct host **ret);
/* The same for a machine that a toolset found by itself. */
void inventory_adopt(struct call *c, const struct host *found);
/* The names and groups of the toolsets' machines, as far as the config tells. Contacts nothing. */
struct words inventory_names(struct arena *a, const struct gate *gate);
