#include "toolsets/storage/follow.h"

#include "base/clock.h"
#include "host/wait.h"

/* Long enough for the host to reboot. */
#define PATIENCE_MS (10 * INT64_C(60000))
#define LONGEST_MS (60 * DAY_MS)

static enum work_state look_once(struct call *c, const struct watch *watch, int64_t last_seen_ms)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = work_beside(c->w, &scratch);
    enum work_state state = watch->look(c, &w, watch->context);

    if (state == WORK_UNSEEN && clock_steady_ms() - last_seen_ms > PATIENCE_MS)
        work_fail(c->w, ERR_OUTCOME_UNKNOWN, NULL,
                  "%s has been out of sight for 10 minutes, and may go on. %s" NEXT
                  "Look at it when the host answers again.",
                  watch->what, w.failure.message);
    return state;
}

static bool cancel(struct call *c, const struct watch *watch)
{
    struct work w = work_for_cleanup(c->w);

    if (watch->abort(c, &w, watch->context))
        return fail(c->w, ERR_FAILED, "%s was cancelled, and has stopped." NEXT "Start it again when it suits.",
                    watch->what);
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s could not be stopped, and may go on. %s" NEXT "Look at its state.", watch->what,
                w.failure.message);
}

bool watch_until_end(struct call *c, const struct watch *watch)
{
    int64_t last_seen = clock_steady_ms();

    for (struct wait wait = wait_for(LONGEST_MS, 300, 30000); wait_next(c->w, &wait);) {
        enum work_state state = look_once(c, watch, last_seen);

        if (state == WORK_ENDED || c->w->failure.code)
            return state == WORK_ENDED;
        if (state == WORK_RUNNING)
            last_seen = clock_steady_ms();
    }
    return c->w->failure.code
               ? cancel(c, watch)
               : fail(c->w, ERR_OUTCOME_UNKNOWN,
                      "%s has not ended in 60 days, and may go on." NEXT "Look at its state.", watch->what);
}
