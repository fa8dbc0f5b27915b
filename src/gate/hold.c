#include "gate/hold.h"

#include "base/clock.h"
#include "store/jobs.h"
#include "store/sweep.h"

#define ASK_EVERY_MS 250

struct hold *hold_new(struct passage *p)
{
    struct hold *hold = NEW(p->work.arena, struct hold);

    *hold = (struct hold){p->call.store, p->lock_owner};
    return hold;
}

bool hold_stands(const struct hold *hold)
{
    return !hold->stopped_work && store_owner(hold->store) == hold->owner;
}

bool hold_confirm(struct passage *p, const struct hold *hold)
{
    if (!store_is_shared(hold->store))
        return true;
    if (!hold_stands(hold))
        return fail(
            &p->work, ERR_UNAVAILABLE,
            "The connection to the state database was lost, and with it the locks, so nothing was run." NEXT
            "Try again.");
    return !p->job_id || jobs_confirm(&p->work, hold->store, p->job_id);
}

static bool must_stop(void *context)
{
    struct hold *hold = context;

    if (!hold->stopped_work && clock_steady_ms() - hold->asked_ms >= ASK_EVERY_MS) {
        hold->asked_ms = clock_steady_ms();
        if (!store_still_owns(hold->store, hold->owner))
            hold->stopped_work = true;
    }
    return hold->stopped_work || (hold->should_stop && hold->should_stop(hold->stop_context));
}

bool hold_run(struct passage *p, struct hold *hold, bool (*run)(struct passage *p))
{
    if (!store_is_shared(hold->store))
        return run(p);
    hold->should_stop = p->work.should_stop;
    hold->stop_context = p->work.stop_context;
    hold->asked_ms = clock_steady_ms();
    p->work.should_stop = must_stop;
    p->work.stop_context = hold;
    bool succeeded = run(p);
    p->work.should_stop = hold->should_stop;
    p->work.stop_context = hold->stop_context;
    if (succeeded || !hold->stopped_work)
        return succeeded;
    return fail(
        &p->work, ERR_OUTCOME_UNKNOWN,
        "The change was stopped part-way: this gate lost the state database, and with it its locks." NEXT
        "Look at the target before trying again.");
}

void hold_report_loss(struct passage *p, const struct hold *hold)
{
    struct work aside = {p->work.arena};

    store_disown(hold->store, hold->owner);
    bool recorded = store_sweep(&aside, p->call.store) && record_call(p, &aside, record_outcome(p));

    note(&p->call, "The state database was lost meanwhile, so plan %s may count as unknown%s.", p->stored.id,
         recorded ? "" : ", and this result is missing from the record");
}
