/* An approved plan: lock, re-check, intent, run, verify, outcome. */
#include "gate/group.h"
#include "gate/hold.h"
#include "store/intent.h"
#include "store/sweep.h"

/* A shared store that was lost took the locks with it, which hold_confirm() reports. */
static bool confirm_locks(struct passage *p, const struct hold *hold)
{
    bool held;

    return locks_are_held(&p->work, p->call.store, &p->plan.locks, p->stored.id, &held) &&
           (held || !hold_stands(hold) || change_fail_stale(p, "It needs a lock that was not stored with it."));
}

/* The undo data goes to disk with it. NULL on failure. */
static struct permit *record_intent(struct passage *p, const struct hold *hold)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = p->call.store;

    if (!transaction_begin(&t, &p->work, store, SYNCED) || !hold_confirm(p, hold) || !pause_admits(p) ||
        !plans_get(&p->work, store, p->stored.id, &p->stored))
        return NULL;
    if (!approval_stands(p)) {
        work_fail(&p->work, ERR_CONFLICT, NULL,
                  "Plan %s is %s, and may not run as it is." NEXT "Ask again for a new plan.", p->stored.id,
                  p->stored.state);
        return NULL;
    }
    put_text(p->detail, "approved_by", p->stored.decided_by);
    put_text(p->detail, "approved_via", via_name(p->stored.decided_via));
    put_text(p->detail, "undo_of", p->undo_of);
    put_text(p->detail, "job_id", p->job_id);
    put(p->detail, "changes", get(p->stored.view, "changes"));
    say(&p->call, "%s", get_text(p->stored.view, "description"));
    struct record intent = record_of(p, NULL);
    json_object_del(p->detail, "changes");
    json_object_del(p->call.result, "message");
    return plans_move(&p->work, store, &p->stored, "running") && undo_keep(p, &p->work)
               ? intent_commit(&t, intent)
               : NULL;
}

/* The only stretch in which a work has a permit. */
static bool run_permitted(struct passage *p, struct hold *hold, struct permit *permit)
{
    p->work.permit = passage_only_reads(p) ? NULL : permit;
    bool succeeded = hold_run(p, hold, passage_run);

    permit_revoke(permit);
    /* A failure before any change was sent leaves nothing to take back. */
    if (!succeeded && !permit_was_used(permit))
        p->plan.undo = NULL;
    return succeeded;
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
           (undo_is_ready(p) ? undo_keep(p, w) : plans_erase_secrets(w, store, id)) &&
           (!applied || locks_mark_settled(w, store, id)) && (!unknown || locks_mark_unsettled(w, store, id)) &&
           locks_release(w, store, id) && transaction_commit(&t);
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
    bool ready = change_recheck(p) && (!p->group || rollout_lock(p)) &&
                 (!work_stopped(&p->work) || work_fail_stopped(&p->work)) && confirm_locks(p, hold);
    struct permit *permit = ready ? record_intent(p, hold) : NULL;

    if (!permit) {
        if (p->group)
            rollout_unlock(p);
        if (!locks_release(&aside, store, p->stored.id))
            store_abandon(p->lock_owner, p->stored.id);
        return false;
    }
    /* Half a change is worse than a late one, so from here on only a job that says so can be stopped. */
    if (!p->job_id || !(p->action.traits & TOOL_CANCELLABLE))
        p->work.should_stop = NULL;
    bool succeeded = run_permitted(p, hold, permit);
    put_text(p->call.result, "plan_id", p->stored.id);
    if (succeeded && !passage_only_reads(p) && !get(p->call.result, "changed"))
        put_bool(p->call.result, "changed", true);
    if (undo_is_ready(p))
        put_bool(p->call.result, "undoable", true);
    if (undo_is_ready(p) && p->work.failure.code == ERR_OUTCOME_UNKNOWN && !p->is_part)
        suggest(&p->call, "Looks at the target, and takes back what was done.", "plan_undo",
                WORDS("plan_id", p->stored.id));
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
