/* What can be done with a stored plan or a job. The built-in tools and the admin API are made of this. */
#pragma once

#include "gate/tool/call.h"
#include "store/plans.h"

/* For a TOOL_FORWARDS. Both send a call through the whole pipeline, and take over its result. */
bool plan_forward_apply(struct call *c, const struct stored_plan *plan);
bool plan_forward_undo(struct call *c, const struct stored_plan *plan);
/* For a plan of parts whose process died: puts what became of each into the result. */
bool plan_recall_parts(struct call *c, const struct stored_plan *plan);
void job_wait(struct call *c, const char *job_id, int64_t seconds);

/* What a person types to approve the plan. */
const char *plan_approve_command(const struct call *c, const char *plan_id);
/* Where a person opens it, or NULL when no console runs. */
const char *plan_approve_url(struct arena *a, struct store *store, const char *plan_id);
/* Its state and history, without its view. */
json_t *plan_summary(struct arena *a, const struct stored_plan *plan);
