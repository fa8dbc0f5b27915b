/* Following work that a kernel or a drive does by itself, for minutes or for days. */
#pragma once

#include "gate/tool/call.h"

enum work_state { WORK_UNSEEN, WORK_RUNNING, WORK_ENDED };

struct watch {
    const char *what; /* "The rebuild of data" */
    /* `w` has an arena that ends with each look. WORK_UNSEEN comes after fail(). */
    enum work_state (*look)(struct call *c, struct work *w, void *context);
    /* Stops the work and sees that it has stopped. */
    bool (*abort)(struct call *c, struct work *w, void *context);
    void *context;
};

/* True when the work has ended, well or badly. A cancelled job aborts it, and fails. */
bool watch_until_end(struct call *c, const struct watch *watch);
