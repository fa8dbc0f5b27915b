/* What the monitor saw of each host, over time. */
#pragma once

#include "store/store.h"

struct sample {
    const char *host;
    const char *status; /* OK, WARN, CRIT, UNKNOWN or UNREACHABLE */
    const char *message;
    double load, memory_pct, disk_pct; /* negative when not seen */
};

/* Also removes the samples that are older than `kept_ms`, and those from before the clock was set back, which
 * would pass for the latest. */
bool samples_add(struct work *w, struct store *s, const struct sample *sample, int64_t kept_ms);
/* `*ret` is {time, status, message, load, memory_pct, disk_pct}, without what was not seen; NULL before the
 * first. */
bool samples_latest(struct work *w, struct store *s, const char *host, json_t **ret);
/* {time, load, memory_pct, disk_pct} for each `step_ms` that has samples, with their peaks. `seen_from` and
 * `seen_to` are the first and the last time in it that the host answered. NULL on failure. */
json_t *samples_series(struct work *w, struct store *s, const char *host, int64_t since_ms, int64_t step_ms);
