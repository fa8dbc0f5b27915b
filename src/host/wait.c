#include "host/wait.h"

#include "base/clock.h"

struct wait wait_for(int64_t timeout_ms, int64_t first_pause_ms, int64_t longest_pause_ms)
{
    return (struct wait){clock_steady_ms() + timeout_ms, first_pause_ms, longest_pause_ms};
}

bool wait_next(struct work *w, struct wait *wait)
{
    int64_t left_ms = wait->end_ms - clock_steady_ms(), pause_ms = wait->pause_ms;

    wait->pause_ms =
        pause_ms ? MIN(pause_ms + pause_ms / 4 + 1, wait->longest_pause_ms) : MAX(wait->first_pause_ms, 1);
    return !pause_ms || (left_ms > 0 && work_sleep(w, MIN(pause_ms, left_ms)));
}
