/* An approved plan: lock, re-check, intent, run, verify, outcome. */
#include "base/clock.h"
#include "gate/group.h"
#include "gate/hold.h"
#include "store/sweep.h"

#define UNDO_KEPT_MS (30 * DAY_MS)

static bool record_intent(struct passage *p, const struct hold *hold)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = p->call.store;

    if (!transaction_begin(&t, &p->work, store, SYNCED) || !hold_confirm(p, hold) || !pause_admits(p) ||
        !plans_get(&p->work, store, p->stored.id, &p->stored))
        return false;
    if (!approval_stands(p))
        return fail(&p->work, ERR_CONFLICT,
                    "Plan %s is %s, and may not run as it is." NEXT "Ask again for a new plan.", p->stored.id,
                    p->stored.state);
    put_text(p->detail, "approved_by", p->stored.decided_by);
    put_text(p->detail, "approved_via", p->stored.decided_via);
    put_text(p->detail, "undo_of", p->undo_of);
    put_text(p->detail, "job_id", p->job_id);
    put(p->detail, "changes", get(p->stored.view, "changes"));
    say(&p->call, "%s", get_text(p->stored.view, "description"));
    bool written = plans_move(&p->work, store, &p->stored, "running") && record_call(p, &p->work, "intent") &&
                   transaction_commit(&t);
    json_object_del(p->detail, "changes");
    json_object_del(p->call.result, "message");
    return written;
}

static bool record_end(struct passage *p, struct work *w, const struct hold *hold)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = p->call.store;
    const char *id = p->stored.id, *outcome = record_outcome(p);
    bool applied = p->work.failure.code == ERR_NONE, unknown = p->work.failure.code == ERR_OUTCOME_UNKNOWN;

    return transaction_begin(&t, w, store, SYNCED) && hold_stands(hold) && record_call(p, w, outcome) &&
           plans_finish(w, store, id,
                        applied   ? "applied"
                        : unknown ? "unknown"
                                  : "failed",
                        result_envelope(p)) &&
           (!applied || (plans_keep_secret(w, store, id, "undo", p->plan.undo, clock_now_ms() + UNDO_KEPT_MS) &&
                         locks_mark_settled(w, store, id))) &&
           (!unknown || locks_mark_unsettled(w, store, id)) && locks_release(w, store, id) &&
           transaction_commit(&t);
}

bool execute_plan(struct passage *p)
{
    p->lock_owner = store_owner(p->call.store);
    return locks_take(&p->work, p->call.store, &p->plan.locks, p->stored.id, p->tool->name) &&
           execute_locked(p);
}

bool execute_locked(struct passage *p)
{
    struct work aside = {p->work.arena};
    struct store *store = p->call.store;
    struct hold *hold = hold_new(p);

    if (!change_recheck(p) || (p->group && !rollout_lock(p)) ||
        (work_stopped(&p->work) && !work_fail_stopped(&p->work)) || !record_intent(p, hold)) {
        if (p->group)
            rollout_unlock(p);
        if (!locks_release(&aside, store, p->stored.id))
            store_abandon(p->lock_owner, p->stored.id);
        return false;
    }
    /* Half a change is worse than a late one, so from here on only a job that says so can be stopped. */
    if (!p->job_id || !(p->action.traits & TOOL_CANCELLABLE))
        p->work.should_stop = NULL;
    bool succeeded = hold_run(p, hold, passage_run);
    put_text(p->call.result, "plan_id", p->stored.id);
    if (succeeded && !passage_only_reads(p) && !get(p->call.result, "changed"))
        put_bool(p->call.result, "changed", true);
    if (succeeded && p->plan.undo)
        put_bool(p->call.result, "undoable", true);
    p->recorded = true;
    bool ended = record_end(p, &aside, hold);
    if (!ended)
        store_abandon(p->lock_owner, p->stored.id);
    if (!ended && store_is_shared(store))
        hold_report_loss(p, hold);
    else if (!ended)
        note(&p->call,
             "The outcome is missing from the record, and the targets stay locked until it can be written. %s",
             aside.failure.message);
    if (!p->is_part)
        store_scrub(store);
    return succeeded;
}
