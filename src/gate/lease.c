#include "gate/lease.h"

#include "base/clock.h"
#include "gate/steps.h"
#include "store/jobs.h"
#include "store/upkeep/sweep.h"

#define ASK_EVERY_MS 250

struct lease *lease_new(struct call_state *cs)
{
    struct lease *lease = NEW(cs->work.arena, struct lease);

    *lease = (struct lease){cs->call.store, cs->lock_owner};
    return lease;
}

bool lease_stands(const struct lease *lease)
{
    return !lease->stopped_work && store_owner(lease->store) == lease->owner;
}

bool lease_confirm(struct call_state *cs, const struct lease *lease)
{
    if (!store_is_shared(lease->store))
        return true;
    if (!lease_stands(lease))
        return fail(
            &cs->work, ERR_UNAVAILABLE,
            "The connection to the state database was lost, and with it the locks, so nothing was run." NEXT
            "Try again.");
    return !cs->job_id || jobs_confirm(&cs->work, lease->store, cs->job_id);
}

static bool must_stop(void *context)
{
    struct lease *lease = context;

    if (!lease->stopped_work && clock_steady_ms() - lease->asked_ms >= ASK_EVERY_MS) {
        lease->asked_ms = clock_steady_ms();
        if (!store_still_owns(lease->store, lease->owner))
            lease->stopped_work = true;
    }
    return lease->stopped_work || (lease->should_stop && lease->should_stop(lease->stop_context));
}

bool lease_run(struct call_state *cs, struct lease *lease, bool (*run)(struct call_state *cs))
{
    if (!store_is_shared(lease->store))
        return run(cs);
    lease->should_stop = cs->work.should_stop;
    lease->stop_context = cs->work.stop_context;
    lease->asked_ms = clock_steady_ms();
    cs->work.should_stop = must_stop;
    cs->work.stop_context = lease;
    bool succeeded = run(cs);
    cs->work.should_stop = lease->should_stop;
    cs->work.stop_context = lease->stop_context;
    if (succeeded || !lease->stopped_work)
        return succeeded;
    return fail(
        &cs->work, ERR_OUTCOME_UNKNOWN,
        "The change was stopped part-way: this gate lost the state database, and with it its locks." NEXT
        "Look at the target before trying again.");
}

void lease_report_unrecorded(struct call_state *cs, const struct lease *lease, const struct failure *why)
{
    struct work aside = {cs->work.arena};

    if (!store_is_shared(lease->store)) {
        note(&cs->call,
             "The outcome is missing from the record, and the targets stay locked until it can be written. %s",
             why->message);
        return;
    }
    store_disown(lease->store, lease->owner);
    bool recorded = store_sweep(&aside, cs->call.store) && record_call(cs, &aside, record_outcome(cs));

    note(&cs->call, "The state database was lost meanwhile, so plan %s may count as unknown%s.", cs->stored.id,
         recorded ? "" : ", and this result is missing from the record");
}
