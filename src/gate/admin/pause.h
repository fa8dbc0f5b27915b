/* The switch that stops every change, in every process of this state. */
#pragma once

#include "gate/gate.h"

/* `*ret` is {by, since, reason} while paused, else NULL. */
bool pause_state(struct work *w, struct store *store, json_t **ret);
/* The switch and its record are one write. `*ret_moved` is false when it stood so already. */
bool pause_set(struct work *w, const struct gate *gate, const struct caller *caller, bool paused,
               const char *reason, bool *ret_moved);
/* Also true when the state cannot be read. */
bool pause_may_hold(struct arena *a, struct store *store);
