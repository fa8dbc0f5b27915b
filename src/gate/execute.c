/*
 * An approved plan: lock, plan again, record the intent, run, verify, record the outcome.
 * Whoever has sent a plan here, record_intent() reads its approval from the store once more, and only that
 * function makes a permit.
 */
#include "gate/lease.h"
#include "gate/steps.h"
#include "store/audit/intent.h"
#include "store/upkeep/sweep.h"

/* A shared store that was lost took the locks with it, which lease_confirm() reports. */
static bool confirm_locks(struct call_state *cs, const struct lease *lease)
{
    bool held;

    return locks_are_held(&cs->work, cs->call.store, &cs->plan.locks, cs->stored.id, &held) &&
           (held || !lease_stands(lease) ||
            change_fail_stale(cs, "It needs a lock that was not stored with it."));
}

static bool confirm_approval(struct call_state *cs)
{
    return plans_get(&cs->work, cs->call.store, cs->stored.id, &cs->stored) &&
           (cs->stored.decided_via != VIA_GRANT || cs->is_part || grant_use(cs)) &&
           (approval_stands(cs) ||
            fail(&cs->work, ERR_CONFLICT,
                 "Plan %s is %s, and may not run as it is." NEXT "Ask again for a new plan.", cs->stored.id,
                 plan_state_name(cs->stored.state)));
}

/* The undo data goes to disk with it. NULL on failure. */
static struct permit *record_intent(struct call_state *cs, const struct lease *lease)
{
    SCOPED(transaction_done) struct transaction t = {0};

    if (!transaction_begin(&t, &cs->work, cs->call.store, SYNCED) || !lease_confirm(cs, lease) ||
        !pause_admits(cs) || !confirm_approval(cs))
        return NULL;
    put_text(cs->detail, "approved_by", cs->stored.decided_by);
    put_text(cs->detail, "approved_via", via_name(cs->stored.decided_via));
    put_text(cs->detail, "grant_id", cs->grant);
    put_text(cs->detail, "undo_of", cs->undo_of);
    put_text(cs->detail, "job_id", cs->job_id);
    put(cs->detail, "changes", get(cs->stored.view, "changes"));
    say(&cs->call, "%s", get_text(cs->stored.view, "description"));
    struct record intent = record_of(cs, NULL);
    json_object_del(cs->detail, "changes");
    json_object_del(cs->call.result, "message");
    return call_advance(cs, STAGE_PERMITTED) &&
                   plans_move(&cs->work, cs->call.store, &cs->stored, PLAN_RUNNING) && undo_keep(cs, &cs->work)
               ? intent_commit(&t, intent)
               : NULL;
}

/* The only stretch in which a work has a permit. */
static bool run_permitted(struct call_state *cs, struct lease *lease, struct permit *permit)
{
    /* Half a change is worse than a late one, so from here on only a job that says so can be stopped. */
    if (!cs->job_id || !(cs->action.traits & TOOL_CANCELLABLE))
        cs->work.should_stop = NULL;
    cs->work.permit = call_is_read(cs) ? NULL : permit;
    bool succeeded = lease_run(cs, lease, pipeline_run);

    permit_revoke(permit);
    /* A failure before any change was sent leaves nothing to take back. */
    cs->sent_change = permit_was_used(permit);
    if (!succeeded && !cs->sent_change)
        cs->plan.undo = NULL;
    put_text(cs->call.result, "plan_id", cs->stored.id);
    if (succeeded && !call_is_read(cs) && !get(cs->call.result, "changed"))
        put_bool(cs->call.result, "changed", true);
    if (undo_is_ready(cs))
        put_bool(cs->call.result, "undoable", true);
    if (undo_is_ready(cs) && cs->work.failure.code == ERR_OUTCOME_UNKNOWN && !cs->is_part)
        suggest(&cs->call, "Looks at the target, and takes back what was done.", "plan_undo",
                WORDS("plan_id", cs->stored.id));
    return succeeded;
}

static bool unlock(struct call_state *cs, struct work *w)
{
    return cs->lender ? locks_give_back(w, cs->call.store, cs->stored.id, cs->lender)
                      : locks_release(w, cs->call.store, cs->stored.id);
}

static bool record_outcome_and_unlock(struct call_state *cs, struct work *w, const struct lease *lease)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct store *store = cs->call.store;
    const char *id = cs->stored.id;
    enum error code = cs->work.failure.code;
    enum plan_state end = !code ? PLAN_APPLIED : code == ERR_OUTCOME_UNKNOWN ? PLAN_UNKNOWN : PLAN_FAILED;

    return transaction_begin(&t, w, store, SYNCED) && lease_stands(lease) &&
           record_call(cs, w, record_outcome(cs)) && plans_finish(w, store, id, end, result_envelope(cs)) &&
           (undo_is_ready(cs) ? undo_keep(cs, w) : plans_erase_secrets(w, store, id)) &&
           (end != PLAN_APPLIED || locks_mark_settled(w, store, id)) &&
           (end != PLAN_UNKNOWN || locks_mark_unsettled(w, store, id)) && unlock(cs, w) &&
           transaction_commit(&t);
}

/* `holds` is whether the plan is still what was approved. */
static bool execute(struct call_state *cs, bool holds)
{
    struct work aside = {cs->work.arena};
    struct store *store = cs->call.store;
    struct lease *lease = lease_new(cs);
    bool ready = holds && plan_admits_hosts(cs) && (!cs->kind->lock || cs->kind->lock(cs)) &&
                 (!work_stopped(&cs->work) || work_fail_stopped(&cs->work)) && confirm_locks(cs, lease);
    struct permit *permit = ready ? record_intent(cs, lease) : NULL;
    bool succeeded = permit && run_permitted(cs, lease, permit);

    if (cs->kind->unlock)
        cs->kind->unlock(cs);
    if (!permit) {
        if (!unlock(cs, &aside))
            store_abandon(cs->lock_owner, cs->stored.id);
        return false;
    }
    cs->recorded = true;
    if (!record_outcome_and_unlock(cs, &aside, lease)) {
        store_abandon(cs->lock_owner, cs->stored.id);
        lease_report_unrecorded(cs, lease, &aside.failure);
    }
    if (!cs->is_part)
        store_scrub(store);
    return succeeded;
}

bool execute_locked(struct call_state *cs)
{
    return execute(cs, change_recheck(cs));
}

bool execute_planned(struct call_state *cs)
{
    return execute(cs, true);
}

bool execute_plan(struct call_state *cs)
{
    if (!basis_load(cs))
        return false;
    /* They were stored with the plan, since this process may not have planned yet. */
    struct locks locks =
        cs->stored_basis ? locks_from_json(cs->work.arena, get(cs->stored_basis, "locks")) : cs->plan.locks;
    cs->lock_owner = store_owner(cs->call.store);
    return locks_take(&cs->work, cs->call.store, &locks, cs->stored.id, cs->tool->name) && execute_locked(cs);
}
