/* Following work that a kernel or a drive does by itself, for minutes or for days. */
#pragma once

#include "gate/tool/call.h"

enum sighting { SIGHT_LOST, SIGHT_RUNNING, SIGHT_ENDED };

struct watch {
    const char *what; /* "The rebuild of data" */
    /* `w` has an arena that ends with each look. SIGHT_LOST comes after fail(). */
    enum sighting (*look)(struct call *c, struct work *w, void *context);
    /* Stops the work and sees that it has stopped. */
    bool (*abort)(struct call *c, struct work *w, void *context);
    void *context;
};

/* True when the work has ended, well or badly. A cancelled job aborts it, and fails. */
bool watch_until_end(struct call *c, const struct watch *watch);
