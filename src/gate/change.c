/*
 * From a call that changes something to its stored plan, and on to approval and execution.
 *
 * The same request, from the same principal, always leads to the same open plan. A plan is made when somebody
 * is to be asked, and once more under its lock.
 */
#include "base/clock.h"
#include "base/digest.h"
#include "gate/admin/pause.h"
#include "gate/steps.h"
#include "store/upkeep/sweep.h"

static bool fail_blocked(struct call_state *cs)
{
    put(cs->call.result, "plan", plan_view(cs, false));
    return fail(&cs->work, ERR_PRECONDITION_FAILED,
                "%s" NEXT "Nothing was changed. Remove what blocks the plan, then ask again.",
                words_join(cs->work.arena, &cs->plan.blockers.words, " "));
}

bool change_fail_stale(struct call_state *cs, const char *how)
{
    plans_retire(&cs->work, cs->call.store, &cs->stored);
    put_text(cs->call.result, "plan_id", cs->stored.id);
    return fail(&cs->work, ERR_CONFLICT,
                "Things have changed since plan %s was made, so nothing was run.%s%s" NEXT
                "Look at the target, then ask again for a new plan.",
                cs->stored.id, how ? " " : "", how ? how : "");
}

bool change_fail_denied(struct call_state *cs, const struct stored_plan *plan)
{
    return plans_mark_told(&cs->work, cs->call.store, plan->id) &&
           deny(&cs->work, "denied",
                "%s denied plan %s%s%s" NEXT "Do not ask for the same again unless the user wants it.",
                plan->decided_by, plan->id, plan->reason ? ": " : ".",
                plan->reason ? verbatim(&cs->call, plan->reason) : "");
}

bool change_recheck(struct call_state *cs)
{
    if (!basis_load(cs))
        return false;
    if (pipeline_resolve(cs) && pipeline_plan(cs)) {
        if (cs->plan.nothing_to_do)
            return change_fail_stale(cs, cs->plan.nothing_to_do);
        if (!text_is(cs->plan.fingerprint, cs->stored.fingerprint))
            return change_fail_stale(cs, basis_difference(cs));
        if (cs->verdict.approvers > MAX(cs->stored.approvers, 1))
            return change_fail_stale(cs, "The policy now asks for two approvers.");
        return !cs->plan.blockers.words.count || fail_blocked(cs);
    }
    enum error code = cs->work.failure.code;
    bool moved = code == ERR_NOT_FOUND || code == ERR_PRECONDITION_FAILED || code == ERR_INVALID_ARGUMENT;
    return moved && change_fail_stale(cs, cs->work.failure.message);
}

static bool add_plan(struct call_state *cs, const char *request)
{
    struct work *w = &cs->work;
    struct store *store = cs->call.store;
    int64_t now = clock_now_ms(), expires = now + cs->call.config->approval.ttl_ms;
    json_t *exact = new_object(w->arena);

    cs->stored = (struct stored_plan){
        .id = random_hex(w->arena, 6),
        .state = PLAN_DRAFT,
        .principal = cs->call.caller->principal,
        .token = cs->call.caller->token,
        .source = cs->call.caller->source,
        .tool = cs->tool->name,
        .host = cs->host ? cs->host->name : NULL,
        .hosts = cs->plan.hosts.words,
        .tier = tier_name(cs->verdict.tier),
        .request = request,
        .fingerprint = cs->plan.fingerprint,
        .view = plan_view(cs, false),
        .created_ms = now,
        .expires_ms = expires,
        .undo_of = cs->undo_of,
        .undoable = cs->plan.undo != NULL,
        .has_parts = cs->parts != NULL,
        .approvers = cs->verdict.approvers,
    };
    result_shrink(w->arena, cs->stored.view, 256 * KIB);
    if (cs->plan.on_this_machine)
        plan_bind(store, &cs->stored);
    put(exact, "arguments", keep(w->arena, json_copy(cs->arguments)));
    put_text(get(exact, "arguments"), "reason", cs->options.reason);
    put_text(exact, "role", role_name(cs->call.caller->role));
    put_text(exact, "transport", cs->call.caller->transport);
    put(exact, "restore", cs->call.restore);
    put_bool(exact, "unfinished", cs->call.restores_unfinished);
    put_bool(exact, "offers_preview", cs->plan.offers_preview);
    return plans_add(w, store, &cs->stored) &&
           plans_keep_secret(w, store, cs->stored.id, "call", exact, expires) &&
           plans_keep_secret(w, store, cs->stored.id, "basis", basis_of(cs), expires) &&
           plans_keep_secret(w, store, cs->stored.id, "view", plan_view(cs, true), expires);
}

struct call_state *call_for_plan(struct work *w, const struct gate *gate, const struct caller *caller,
                                 const struct stored_plan *plan)
{
    json_t *exact;

    if (!plan_is_ours(w, gate->store, plan) || !plans_secret(w, gate->store, plan->id, "call", &exact))
        return NULL;
    if (!exact) {
        plan_fail_spent(w, plan->id, plan_is_open(plan) ? PLAN_EXPIRED : plan->state);
        return NULL;
    }
    struct call_state *cs = call_new(w->arena, gate, caller, plan->tool, get(exact, "arguments"));
    cs->call.restore = get(exact, "restore");
    cs->call.restores_unfinished = get_bool(exact, "unfinished");
    cs->plan.offers_preview = get_bool(exact, "offers_preview");
    cs->undo_of = plan->undo_of;
    cs->stored = *plan;
    return cs;
}

/* In one transaction, so that two who ask at once get one plan. `*ret_earlier` is set if the key has run. */
static bool find_or_add_plan(struct call_state *cs, const char *request, struct stored_plan *ret_earlier)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct stored_plan found;

    if (!transaction_begin(&t, &cs->work, cs->call.store, WRITTEN) ||
        !idempotency_find_run(cs, request, ret_earlier))
        return false;
    if (ret_earlier->id)
        return true;
    if (!plans_for_request(&cs->work, cs->call.store, request, cs->call.caller->token, &found))
        return false;
    if (found.state == PLAN_RUNNING)
        return fail_as_running(cs, &found);
    bool open = plan_is_open(&found);
    /* Nobody has seen a dry run, so the call that follows it may still bring the reason. */
    bool lacks_reason = found.state == PLAN_DRAFT && cs->options.reason && !get(found.view, "reason");
    if (open && !lacks_reason && found.approvers == cs->verdict.approvers &&
        text_is(found.fingerprint, cs->plan.fingerprint) && text_is(found.tier, tier_name(cs->verdict.tier)))
        cs->stored = found;
    else if ((open && !plans_retire(&cs->work, cs->call.store, &found)) || !add_plan(cs, request))
        return false;
    return transaction_commit(&t);
}

/* A plan that somebody has decided on answers for its request. Any other is planned anew. */
static bool take_up_decided_plan(struct call_state *cs, const char *request)
{
    struct stored_plan found = cs->stored;

    if (!found.id && !cs->options.dry_run &&
        !plans_for_request(&cs->work, cs->call.store, request, cs->call.caller->token, &found))
        return false;
    if (found.state == PLAN_DENIED) {
        put_text(cs->call.result, "plan_id", found.id);
        return change_fail_denied(cs, &found);
    }
    if (found.state == PLAN_RUNNING)
        return fail_as_running(cs, &found);
    if (found.state == PLAN_APPROVED && found.decided_by)
        cs->stored = found;
    return !cs->stored.id ||
           (plan_is_open(&cs->stored) ? basis_load(cs)
                                      : plan_fail_spent(&cs->work, cs->stored.id, cs->stored.state));
}

static bool answer_dry_run(struct call_state *cs)
{
    say(&cs->call, "Dry run: nothing was changed. %s", get_text(cs->stored.view, "description"));
    put_bool(cs->call.result, "dry_run", true);
    put_text(cs->call.result, "plan_id", cs->stored.id);
    put(cs->call.result, "plan", plan_view(cs, false));
    put_bool(cs->call.result, "needs_approval", cs->verdict.tier == TIER_RED && !approval_stands(cs));
    put_bool(cs->detail, "dry_run", true);
    return true;
}

bool change_answer_nothing_to_do(struct call_state *cs)
{
    say(&cs->call, "%s", cs->plan.nothing_to_do);
    put_bool(cs->call.result, "changed", false);
    put_bool(cs->detail, "changed", false);
    if (cs->options.dry_run) {
        put_bool(cs->call.result, "dry_run", true);
        put(cs->call.result, "plan", plan_view(cs, false));
    }
    return true;
}

static bool bind_key(struct call_state *cs)
{
    const char *key = cs->options.idempotency_key;

    return !key || plans_key_bind(&cs->work, cs->call.store, key, &cs->stored);
}

static bool start(struct call_state *cs)
{
    const char *by = cs->call.caller->started_by;

    /* Also to clear the name of an approver whose start came to nothing. */
    if ((by || cs->stored.started_by) && !plans_note_starter(&cs->work, cs->call.store, cs->stored.id, by))
        return false;
    return cs->action.traits & TOOL_JOB ? job_start(cs) : execute_plan(cs);
}

static bool ask_and_start(struct call_state *cs)
{
    if (cs->options.dry_run)
        return answer_dry_run(cs);
    return plan_admits_hosts(cs) && bind_key(cs) && pause_admits(cs) && approval_obtain(cs) && start(cs);
}

/* Then it goes straight to its locks, under which all is checked again. */
static bool nobody_is_left_to_ask(struct call_state *cs)
{
    return approved_by_person(&cs->stored) && cs->stored_basis && !cs->options.dry_run &&
           !cs->call.config->approval.hook && !pause_may_hold(cs->work.arena, cs->call.store);
}

bool change_request(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const char *request =
        DIGEST_OF(a, cs->call.caller->principal, cs->tool->name, json_canonical(a, cs->arguments), cs->undo_of);
    struct stored_plan earlier;

    if (!store_sweep(&cs->work, cs->call.store) || !idempotency_find_run(cs, request, &earlier))
        return false;
    if (earlier.id)
        return idempotency_replay(cs, &earlier);
    if (!take_up_decided_plan(cs, request))
        return false;
    if (nobody_is_left_to_ask(cs))
        return bind_key(cs) && start(cs);
    if (cs->stored.id)
        return change_recheck(cs) && ask_and_start(cs);
    if ((cs->stage < STAGE_RESOLVED && !pipeline_resolve(cs)) || !pipeline_plan(cs))
        return false;
    if (cs->plan.blockers.words.count)
        return fail_blocked(cs);
    if (cs->plan.nothing_to_do)
        return change_answer_nothing_to_do(cs);
    if (!find_or_add_plan(cs, request, &earlier))
        return false;
    return earlier.id ? idempotency_replay(cs, &earlier) : ask_and_start(cs);
}
