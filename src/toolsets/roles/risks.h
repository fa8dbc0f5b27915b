/* What a role's variables point at, and which of them deserve the approver's second look. */
#pragma once

#include "toolsets/roles/request.h"

/* Makes affected targets of the paths and the protected names among the variables, for the gate to judge. */
bool risks_name_targets(struct call *c, const struct request *r);
void risks_flag(struct call *c, const struct request *r);
/* The first variable that names a file whose content may not be shown, or NULL. A role may copy it anywhere. */
const char *risks_unreadable_source(struct call *c, const struct request *r);
/* The effective variables with their secrets masked, for words that a plan may show. */
const json_t *risks_open_variables(struct arena *a, const struct request *r);
