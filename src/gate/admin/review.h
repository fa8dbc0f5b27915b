/* The person's side of approval. No tool leads here: a front calls it for someone it knows to be a person. */
#pragma once

#include "gate/gate.h"
#include "gate/tool/stored.h"

struct grant;

struct decision {
    bool approved;
    const char *by, *source;
    enum via via;
    const char *reason;  /* optional; the asker receives it */
    const char *token;   /* the approver's, as in struct caller */
    struct grant *grant; /* optional: one to give with it. Its `expires_ms` is set, and the rest is filled in */
};

/* Fails with ERR_CONFLICT when the plan can no longer run. */
bool review_question(struct work *w, const struct gate *gate, const char *plan_id, struct question *ret);
/* The decision and its record are one write. */
bool review_decide(struct work *w, const struct gate *gate, const char *plan_id,
                   const struct decision *decision, struct stored_plan *ret);
/* A plan's view as plain text, in which nothing can move the cursor or pose as another line. */
const char *review_text(struct arena *a, const json_t *view);

/* Adds the preview to a question whose plan offers one. */
bool preview_question(struct work *w, const struct gate *gate, const struct caller *approver,
                      struct question *question);
