/* The admin's own tools, from `runbooks` in the config. docs/runbooks.md has their form. */
#pragma once

#include "gate/tool/plan.h"
#include "gate/tool/plan_steps.h"

/* runbooks.c */
extern const struct setting runbook_settings[];
bool runbooks_add(struct work *w, struct gate *gate);

/* runbook_params.c */
/* Both give what is wrong, as the end of a sentence about the runbook, or NULL. */
const char *runbook_pattern_problem(struct arena *a, const char *pattern, const char *preset);
const char *runbook_placeholder_problem(struct arena *a, const json_t *definition);
/* The call's definition, with its arguments in the place of each {{name}}. NULL after fail(). */
const json_t *runbook_filled(struct call *c);

/* runbook_run.c: one that runs a program */
struct runbook_args {
    const struct host *host;
    const json_t *filled;
    /* Every parameter is stored here, and read from the call's arguments instead. */
    union {
        const char *text;
        int64_t number;
    } unused;
};

step runbook_resolve, runbook_plan, runbook_run;
