/* Waiting, up to a deadline, for what a host or an API does by itself. */
#pragma once

#include "base/work.h"

struct wait {
    int64_t end_ms; /* on the steady clock */
    int64_t first_pause_ms, longest_pause_ms;
    int64_t pause_ms; /* the next one; 0 before the first look */
};

/* The pauses grow from the first to the longest, so that a long wait asks less often. */
struct wait wait_for(int64_t timeout_ms, int64_t first_pause_ms, int64_t longest_pause_ms);
/*
 * Whether to look now: at once the first time, later after a pause, and a last time at the deadline. After that
 * it is false. So it is when the work was stopped, which is then its failure.
 */
bool wait_next(struct work *w, struct wait *wait);
