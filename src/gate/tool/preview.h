/* A part of a plan that takes running foreign code to make, and so waits until the approver asks for it. */
#pragma once

#include "gate/tool/call.h"

/* From `plan`: says that there is a preview to be had. True when it is wanted now. */
bool preview_offer(struct call *c);
/*
 * From `plan`, for a preview that needs no asking and becomes the fact "preview": how long it may take. 0 when
 * the plan was first made without it.
 */
int64_t preview_allowance_ms(const struct call *c);
/* From `plan`: keeps a digest of the state that the approver is being shown. */
bool preview_remember(struct call *c, const char *state);
/* From `run`: that digest, or NULL when nobody asked for the preview. */
bool preview_recall(struct call *c, const char **ret);
/* From `run`: the plan that is being carried out. */
const char *call_plan_id(const struct call *c);
