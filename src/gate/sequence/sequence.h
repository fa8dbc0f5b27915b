/* A plan of steps, as the rest of the gate sees it. docs/plans.md says what it promises. */
#pragma once

#include "gate/parts/parts.h"

/* Makes a call whose tool has `steps` one that is made of parts. */
void sequence_adopt(struct call_state *cs);
/* What the asker does not know of its own plan of steps, from the view of it. */
json_t *sequence_outline(const struct call_state *cs, const json_t *view);
bool plan_is_sequence(const struct stored_plan *plan);
/* The call that takes back what a stored plan has done, and has not been undone yet. */
bool sequence_undo_call(struct call *c, const struct stored_plan *plan, json_t **ret);
/* For a plan whose process died: puts into the result which steps ran. */
bool sequence_recall(struct call *c, const struct stored_plan *plan);
