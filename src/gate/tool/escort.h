/* What a toolset does on each host that a plan of steps changes, beyond the steps themselves. */
#pragma once

#include "gate/tool/call.h"

struct escorted_steps {
    const struct host *host;
    const json_t *plans; /* the view of each step that changes this host, in order */
    size_t guarded;      /* so many of them, from the first, run under one revert */
    bool free_form;      /* among those is one whose effect is not known */
};

struct escort {
    /* Before the first step. Gives the state that the others get, or NULL after fail(). */
    void *(*begin)(struct call *c, const struct escorted_steps *steps);
    /* A few times a second, while the revert is armed. */
    void (*hold_revert)(void *state);
    /* After the last guarded step. Fails when no new login got in, and says whether the revert was seen. */
    bool (*settle_revert)(void *state);
    /* What ran before the steps and has failed since, each as {name, tool, arguments}: the call that revives
     * it. */
    bool (*find_casualties)(void *state, json_t *ret);
};
