/* A command that is no listed read, and that a person must approve: its forecast, rehearsal, revert and undo.
 */
#pragma once

#include "host/rehearsal/rehearsal.h"
#include "host/revert/area_guard.h"
#include "host/shell/verdict.h"

struct free_form {
    const struct host *host;
    const char *command;
    int64_t timeout_ms;
    const json_t *notes; /* of its rehearsal, if there was one */
    struct host patient; /* the host, with a revert that waits for the command */
    struct area_guard guard;
    struct putting_back undo;
};

bool free_form_plan(struct call *c, struct free_form *f, json_t *change);
bool free_form_run(struct call *c, struct free_form *f, const struct judged_command *judged);
bool free_form_plan_undo(struct call *c, struct free_form *f);
bool free_form_undo(struct call *c, struct free_form *f);
