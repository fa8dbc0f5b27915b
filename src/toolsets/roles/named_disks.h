/* The disks that a role's variables name. */
#pragma once

#include "toolsets/roles/request.h"

/* Makes them targets, whose other names and uses the storage toolset then adds. */
bool named_disks_resolve(struct call *c, const struct request *r);
