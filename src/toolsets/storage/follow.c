#include "toolsets/storage/follow.h"

#include "base/clock.h"

/* Long enough for the host to reboot. */
#define PATIENCE_MS (10 * INT64_C(60000))

static enum sighting look_once(struct call *c, const struct watch *watch, int64_t last_seen_ms)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch, c->w->should_stop, c->w->stop_context};
    enum sighting sighting = watch->look(c, &w, watch->context);

    if (sighting == SIGHT_LOST && clock_steady_ms() - last_seen_ms > PATIENCE_MS)
        work_fail(c->w, ERR_OUTCOME_UNKNOWN, NULL,
                  "%s has been out of sight for 10 minutes, and may go on. %s" NEXT
                  "Look at it when the host answers again.",
                  watch->what, w.failure.message);
    return sighting;
}

static bool cancel(struct call *c, const struct watch *watch)
{
    struct work w = work_aside(c->w);

    if (watch->abort(c, &w, watch->context))
        return fail(c->w, ERR_FAILED, "%s was cancelled, and has stopped." NEXT "Start it again when it suits.",
                    watch->what);
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s could not be stopped, and may go on. %s" NEXT "Look at its state.", watch->what,
                w.failure.message);
}

bool watch_until_end(struct call *c, const struct watch *watch)
{
    int64_t began = clock_steady_ms(), last_seen = began;

    for (;;) {
        enum sighting sighting = look_once(c, watch, last_seen);

        if (sighting == SIGHT_ENDED || c->w->failure.code)
            return sighting == SIGHT_ENDED;
        if (sighting == SIGHT_RUNNING)
            last_seen = clock_steady_ms();
        if (!work_sleep(c->w, MIN(300 + (clock_steady_ms() - began) / 10, 30000)))
            return cancel(c, watch);
    }
}
