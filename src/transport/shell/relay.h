/*
 * A pipeline on a host whose pipes lead through this process, so that what passes can be changed on the way.
 * Each program has a connection of its own, and memory does not grow with the data. For reads only.
 */
#pragma once

#include "transport/shell/host.h"

struct relay {
    const struct command *commands; /* their `argv` and `script` */
    size_t count;
    struct bytes input; /* of the first */
    /* At this deadline the first is stopped, and the others get a moment to finish. */
    int64_t timeout_ms;
    size_t limit; /* of the last one's output */
    /* What to give to the command after `from`. It must stay valid until the next call for that pipe. */
    struct bytes (*pass)(void *context, size_t from, struct bytes data, bool is_last);
    void *context;
};

/* `ret` has room for each command; only the last gets `out`. After ERR_TIMEOUT it holds what they printed. */
bool relay_run(struct work *w, const struct host *host, const struct relay *relay, struct output *ret);
