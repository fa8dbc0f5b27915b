/* A role in check mode: what a run would change, and what check mode could not tell. */
#pragma once

#include "toolsets/roles/request.h"

struct finding {
    const char *task;
    const char *path;           /* NULL when the task names none */
    const char *before, *after; /* NULL when there is no diff to show */
    const char *no_diff;        /* why not, when the task gave one */
};

struct check {
    struct {
        struct finding *items;
        size_t count;
    } findings;
    struct words caveats; /* sentences */
    bool conclusive;      /* it saw every task */
    const char *state;    /* a digest of the tasks that would change something, and of what they found */
};

/* A failed task is a caveat, since a real run may pass it. Each file found becomes a target of the call. */
bool check_run(struct call *c, const struct request *r, int64_t within_ms, struct check *ret);
/* Only `state`, with no look at the files. */
bool check_state(struct call *c, const struct request *r, const char **ret);
/* Puts the task, the path and the diff into a plan's change or a result's row. */
void check_show(struct call *c, const struct finding *finding, json_t *into);
