/* An approved plan: lock, re-check, intent, run, verify, outcome. */
#include "gate/parts/parts.h"
#include "gate/lease.h"
#include "store/audit/intent.h"
#include "store/sweep.h"

/* A shared store that was lost took the locks with it, which lease_confirm() reports. */
static bool confirm_locks(struct call_state *cs, const struct lease *lease)
{
    bool held;

    return locks_are_held(&cs->work, cs->call.store, &cs->plan.locks, cs->stored.id, &held) &&
           (held || !lease_stands(lease) || change_fail_stale(cs, "It needs a lock that was not stored with it."));
}

/* The undo data goes to disk with it. NULL on failure. */
static struct permit *record_intent(struct call_state *cs, const struct lease *lease)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = cs->call.store;

    if (!transaction_begin(&t, &cs->work, store, SYNCED) || !lease_confirm(cs, lease) || !pause_admits(cs) ||
        !plans_get(&cs->work, store, cs->stored.id, &cs->stored))
        return NULL;
    if (!approval_stands(cs)) {
        work_fail(&cs->work, ERR_CONFLICT, NULL,
                  "Plan %s is %s, and may not run as it is." NEXT "Ask again for a new plan.", cs->stored.id,
                  cs->stored.state);
        return NULL;
    }
    put_text(cs->detail, "approved_by", cs->stored.decided_by);
    put_text(cs->detail, "approved_via", via_name(cs->stored.decided_via));
    put_text(cs->detail, "undo_of", cs->undo_of);
    put_text(cs->detail, "job_id", cs->job_id);
    put(cs->detail, "changes", get(cs->stored.view, "changes"));
    say(&cs->call, "%s", get_text(cs->stored.view, "description"));
    struct record intent = record_of(cs, NULL);
    json_object_del(cs->detail, "changes");
    json_object_del(cs->call.result, "message");
    return plans_move(&cs->work, store, &cs->stored, "running") && undo_keep(cs, &cs->work)
               ? intent_commit(&t, intent)
               : NULL;
}

/* The only stretch in which a work has a permit. */
static bool run_permitted(struct call_state *cs, struct lease *lease, struct permit *permit)
{
    cs->work.permit = call_is_read(cs) ? NULL : permit;
    bool succeeded = lease_run(cs, lease, pipeline_run);

    permit_revoke(permit);
    /* A failure before any change was sent leaves nothing to take back. */
    if (!succeeded && !permit_was_used(permit))
        cs->plan.undo = NULL;
    return succeeded;
}

static bool record_end(struct call_state *cs, struct work *w, const struct lease *lease)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = cs->call.store;
    const char *id = cs->stored.id, *outcome = record_outcome(cs);
    bool applied = cs->work.failure.code == ERR_NONE, unknown = cs->work.failure.code == ERR_OUTCOME_UNKNOWN;

    return transaction_begin(&t, w, store, SYNCED) && lease_stands(lease) && record_call(cs, w, outcome) &&
           plans_finish(w, store, id,
                        applied   ? "applied"
                        : unknown ? "unknown"
                                  : "failed",
                        result_envelope(cs)) &&
           (undo_is_ready(cs) ? undo_keep(cs, w) : plans_erase_secrets(w, store, id)) &&
           (!applied || locks_mark_settled(w, store, id)) && (!unknown || locks_mark_unsettled(w, store, id)) &&
           locks_release(w, store, id) && transaction_commit(&t);
}

bool execute_plan(struct call_state *cs)
{
    cs->lock_owner = store_owner(cs->call.store);
    return locks_take(&cs->work, cs->call.store, &cs->plan.locks, cs->stored.id, cs->tool->name) &&
           execute_locked(cs);
}

bool execute_locked(struct call_state *cs)
{
    struct work aside = {cs->work.arena};
    struct store *store = cs->call.store;
    struct lease *lease = lease_new(cs);
    bool ready = change_recheck(cs) && (!cs->group || rollout_lock(cs)) &&
                 (!work_stopped(&cs->work) || work_fail_stopped(&cs->work)) && confirm_locks(cs, lease);
    struct permit *permit = ready ? record_intent(cs, lease) : NULL;

    if (!permit) {
        if (cs->group)
            rollout_unlock(cs);
        if (!locks_release(&aside, store, cs->stored.id))
            store_abandon(cs->lock_owner, cs->stored.id);
        return false;
    }
    /* Half a change is worse than a late one, so from here on only a job that says so can be stopped. */
    if (!cs->job_id || !(cs->action.traits & TOOL_CANCELLABLE))
        cs->work.should_stop = NULL;
    bool succeeded = run_permitted(cs, lease, permit);
    put_text(cs->call.result, "plan_id", cs->stored.id);
    if (succeeded && !call_is_read(cs) && !get(cs->call.result, "changed"))
        put_bool(cs->call.result, "changed", true);
    if (undo_is_ready(cs))
        put_bool(cs->call.result, "undoable", true);
    if (undo_is_ready(cs) && cs->work.failure.code == ERR_OUTCOME_UNKNOWN && !cs->is_part)
        suggest(&cs->call, "Looks at the target, and takes back what was done.", "plan_undo",
                WORDS("plan_id", cs->stored.id));
    cs->recorded = true;
    bool ended = record_end(cs, &aside, lease);
    if (!ended)
        store_abandon(cs->lock_owner, cs->stored.id);
    if (!ended && store_is_shared(store))
        lease_report_loss(cs, lease);
    else if (!ended)
        note(&cs->call,
             "The outcome is missing from the record, and the targets stay locked until it can be written. %s",
             aside.failure.message);
    if (!cs->is_part)
        store_scrub(store);
    return succeeded;
}
