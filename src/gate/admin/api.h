/*
 * All that is asked of the gate besides a tool: reviewing plans, the record, the pause, the fleet. The command
 * line, local or remote, and the console all come here, so who may see and decide what is settled once.
 */
#pragma once

#include "gate/gate.h"

/* Returns an envelope, which lives in `a`. `params` may be NULL. */
json_t *admin_serve(struct arena *a, const struct gate *gate, const struct caller *caller,
                    const char *operation, const json_t *params);
/* Adds each operation with its parameters. */
void admin_describe(json_t *all);
