/* The systemd units that a role's variables name, judged as service_control would judge them. */
#pragma once

#include "toolsets/roles/request.h"

/* Makes them targets. `ret` gets their full names, and those of the units that go along with them. */
bool named_units_resolve(struct call *c, const struct request *r, struct words *ret);
