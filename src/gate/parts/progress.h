/* How far a plan of parts has come, for the person who watches it. */
#pragma once

#include "gate/gate.h"

/*
 * A row {step, outcome, hosts, message} for each thing that happened, with the hosts that share it. The
 * outcomes are those of a result, and `running`, `waiting` and `undone`. NULL on failure.
 */
json_t *parts_progress(struct work *w, struct store *store, const struct stored_plan *plan);
