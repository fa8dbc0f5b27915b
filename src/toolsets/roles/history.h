/* What opsgate remembers of a role on a host. */
#pragma once

#include "toolsets/roles/request.h"

/* `outcome` is applied, failed or unknown. Only an applied run keeps its variables. */
bool history_keep(struct call *c, struct work *w, const struct request *r, const char *outcome);
/* {outcome, time, principal, plan_id, tasks, error, role_digest, entry_point, role_vars, secrets}, or NULL. */
bool history_last(struct call *c, const struct request *r, bool applied, json_t **ret);
