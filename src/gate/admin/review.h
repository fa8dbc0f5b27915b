/* The person's side of approval. No tool leads here: a front calls it for someone whom it knows to be a person.
 */
#pragma once

#include "gate/tool/call.h"
#include "gate/gate.h"
#include "store/plans.h"

struct decision {
    bool approved;
    const char *by, *source;
    enum via via;
    const char *reason; /* optional; the asker receives it */
    const char *token;  /* the approver's, as in struct caller */
};

/* Fails with ERR_CONFLICT when the plan can no longer run. */
bool review_question(struct work *w, const struct gate *gate, const char *plan_id, struct question *ret);
/* The decision and its record are one write. */
bool review_decide(struct work *w, const struct gate *gate, const char *plan_id,
                   const struct decision *decision, struct stored_plan *ret);
/* What a person types to approve the plan. */
const char *plan_approve_command(const struct call *c, const char *plan_id);
/* Where a person opens it, or NULL when no console runs. */
const char *plan_approve_url(struct arena *a, struct store *store, const char *plan_id);
/* A stored plan's state and history, without its view. */
json_t *plan_summary(struct arena *a, const struct stored_plan *plan);
/* A plan's view as plain text, in which nothing can move the cursor or pose as another line. */
const char *review_text(struct arena *a, const json_t *view);
