/* Locks on the targets of a running plan, and marks on those whose last change had an unknown outcome. */
#pragma once

#include "store/store.h"

struct lock {
    const char *scope; /* a machine or a cluster */
    const char *item;  /* "" takes the whole scope */
    const char *label; /* for messages */
};

struct locks {
    struct lock *items;
    size_t count;
};

json_t *locks_to_json(struct arena *a, const struct locks *locks);
struct locks locks_from_json(struct arena *a, const json_t *rows);

/* All or none, without waiting. Fails with ERR_CONFLICT, naming the holder. */
MUST_CHECK bool locks_take(struct work *w, struct store *s, const struct locks *locks, const char *plan_id,
                           const char *tool);
/* For a step: those that its plan holds pass to it, and the others are taken. */
MUST_CHECK bool locks_borrow(struct work *w, struct store *s, const struct locks *locks, const char *lender,
                             const char *plan_id, const char *tool);
bool locks_give_back(struct work *w, struct store *s, const char *plan_id, const char *lender);
/* Whether this process has taken every one of them for the plan. */
MUST_CHECK bool locks_are_held(struct work *w, struct store *s, const struct locks *locks, const char *plan_id,
                               bool *ret);
/* Only those of the present owner: another gate may have taken the plan up since. */
bool locks_release(struct work *w, struct store *s, const char *plan_id);

/* Both act on what the plan holds, so they come before its release. */
bool locks_mark_unsettled(struct work *w, struct store *s, const char *plan_id);
bool locks_mark_settled(struct work *w, struct store *s, const char *plan_id);
/* `*ret` is {plan_id, tool} of the change that left it unsettled, or NULL. */
bool locks_unsettled(struct work *w, struct store *s, const struct lock *lock, json_t **ret);
