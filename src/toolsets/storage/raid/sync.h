/* An array's initialisation, rebuild or scrub, as the body of a job. */
#pragma once

#include "toolsets/storage/layout.h"

struct sync {
    const struct host *host;
    const struct array *array; /* as it was before */
    enum process process;
    const struct block *newcomer; /* a drive that must end up holding data; may be NULL */
    int quiet_looks;
};

/* True once the process has ended with its work done. The array's state goes into the result. */
bool sync_follow(struct call *c, struct sync *sync);
/* Stops the process, and sees that it has stopped. */
bool sync_stop(struct work *w, const struct sync *sync);
/* The array as it is now, also when it has another device name by then. NULL on failure. */
const struct array *sync_reload(struct work *w, const struct sync *sync, struct layout **ret_layout);
