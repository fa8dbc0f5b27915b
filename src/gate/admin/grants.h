/* The person's side of grants. What one covers is decided in gate/grants.c. */
#pragma once

#include "gate/admin/review.h"
#include "store/grants.h"

#define GRANT_LIMIT_MS (8 * HOUR_MS)

/* What a grant with this plan would allow, a line each. Fails with ERR_PRECONDITION_FAILED when none can be
 * given. */
bool grant_terms(struct work *w, const struct gate *gate, const struct stored_plan *plan, struct words *ret);
/* Within the transaction of the approval. */
bool grant_give(struct work *w, const struct gate *gate, const struct stored_plan *plan,
                const struct decision *decision, struct grant *grant);
/* The same for the folders that the plan asks to read, if any. */
bool grant_open_folders(struct work *w, const struct gate *gate, const struct stored_plan *plan,
                        const struct decision *decision);
