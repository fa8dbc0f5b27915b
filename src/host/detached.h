/*
 * Long work that must not die with a connection: it runs on the host by itself, and is polled. It goes on when
 * opsgate is gone, does not survive a reboot of the host, and needs root there.
 */
#pragma once

#include "transport/shell/host.h"

struct detached {
    const char *name;        /* letters, digits and dashes; a host runs one piece of work of a name at a time */
    const char *const *argv; /* as in a struct command */
    const char *script;
    int64_t timeout_ms; /* of the wait; the work itself is never stopped halfway */
    /* Optional. Gets the last line of output whenever that changes. */
    void (*on_line)(void *context, const char *line);
    void *context;
};

/*
 * True when the work ended, whatever its status; `ret->out` holds the end of both its streams. ERR_CONFLICT
 * when earlier work of this name still runs, and ERR_OUTCOME_UNKNOWN when the end was not seen.
 */
bool detached_run(struct work *w, const struct host *host, const struct detached *job, struct output *ret);
/* The file on the host that holds all that the latest work of this name printed. */
const char *detached_log(struct arena *a, const char *name);
