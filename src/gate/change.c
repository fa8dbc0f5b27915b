/* From a call that changes something to its stored plan, and on to approval and execution. */
#include "base/clock.h"
#include "base/digest.h"
#include "gate/parts/parts.h"
#include "store/machine.h"
#include "store/sweep.h"

bool change_has_ended(const struct stored_plan *plan)
{
    return text_in(plan->state, WORDS("applied", "failed", "unknown"));
}

/* `*ret` gets an id when the idempotency key belongs to a plan that has begun to run. */
static bool find_earlier_run(struct call_state *cs, const char *request, struct stored_plan *ret)
{
    const char *key = cs->options.idempotency_key, *id = NULL, *its_request = NULL;

    *ret = (struct stored_plan){0};
    if (key && !cs->options.dry_run &&
        !plans_key_lookup(&cs->work, cs->call.store, cs->call.caller->principal, cs->call.caller->token, key, &id,
                          &its_request))
        return false;
    if (!id || !plans_get(&cs->work, cs->call.store, id, ret))
        return !id;
    bool began = change_has_ended(ret) || text_is(ret->state, "running");
    if (!text_is(request, its_request) && (began || plan_is_open(ret)))
        return fail(&cs->work, ERR_CONFLICT,
                    "The idempotency_key %s belongs to a different call (%s, plan %s)." NEXT
                    "Use a new key for a new change.",
                    key, ret->tool, id);
    if (!began)
        *ret = (struct stored_plan){0};
    return true;
}

static bool fail_running(struct call_state *cs, const struct stored_plan *plan)
{
    put_text(cs->call.result, "plan_id", plan->id);
    put_text(cs->call.result, "job_id", plan->job_id);
    return fail(&cs->work, ERR_CONFLICT,
                "The same call of %s is running now, as plan %s." NEXT
                "plan_get shows its result when it ends.",
                plan->tool, plan->id);
}

static bool repeat_result(struct call_state *cs, const struct stored_plan *earlier)
{
    cs->stored = *earlier;
    put_bool(cs->detail, "replayed", true);
    if (!change_has_ended(earlier))
        return earlier->job_id ? job_await(cs, earlier->job_id) : fail_running(cs, earlier);
    bool succeeded = result_adopt(cs, earlier->result);
    put_bool(cs->call.result, "replayed", true);
    return succeeded;
}

static bool fail_blocked(struct call_state *cs)
{
    put(cs->call.result, "plan", plan_view(cs, false));
    return fail(&cs->work, ERR_PRECONDITION_FAILED,
                "%s" NEXT "Nothing was changed. Remove what blocks the plan, then ask again.",
                words_join(cs->work.arena, &cs->plan.blockers.words, " "));
}

bool change_retire(struct work *w, struct store *store, struct stored_plan *plan)
{
    return plans_move(w, store, plan, "stale") && plans_erase_secrets(w, store, plan->id);
}

bool change_fail_stale(struct call_state *cs, const char *how)
{
    change_retire(&cs->work, cs->call.store, &cs->stored);
    put_text(cs->call.result, "plan_id", cs->stored.id);
    return fail(&cs->work, ERR_CONFLICT,
                "Things have changed since plan %s was made, so nothing was run.%s%s" NEXT
                "Look at the target, then ask again for a new plan.",
                cs->stored.id, how ? " " : "", how ? how : "");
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
        return !cs->plan.blockers.words.count || fail_blocked(cs);
    }
    enum error code = cs->work.failure.code;
    bool moved = code == ERR_NOT_FOUND || code == ERR_PRECONDITION_FAILED || code == ERR_INVALID_ARGUMENT;
    return moved && change_fail_stale(cs, cs->work.failure.message);
}

static bool member_is_this_machine(const struct member *member)
{
    EACH_ITEM (lock, member_locks(member))
        if (machine_owns_scope(get_text(lock, "scope")))
            return true;
    return !member->host->ssh;
}

static bool concerns_this_machine(const struct call_state *cs)
{
    for (size_t i = 0; cs->group && i < cs->group->members.count; i++)
        if (member_is_this_machine(cs->group->members.items[i]))
            return true;
    EACH (lock, &cs->plan.locks)
        if (machine_owns_scope(lock->scope))
            return true;
    EACH (target, &cs->plan.targets)
        if ((*target)->host && !(*target)->host->ssh && !(*target)->affected_only)
            return true;
    return cs->host && !cs->host->ssh;
}

static bool add_plan(struct call_state *cs, const char *request)
{
    struct arena *a = cs->work.arena;
    const struct caller *caller = cs->call.caller;
    int64_t now = clock_now_ms(), expires = now + cs->call.config->approval.ttl_ms;
    json_t *exact = new_object(a), *view = plan_view(cs, false);

    result_shrink(a, view, 256 * KIB);
    cs->stored = (struct stored_plan){random_hex(a, 6),
                                     "draft",
                                     caller->principal,
                                     caller->source,
                                     cs->tool->name,
                                     cs->host ? cs->host->name : NULL,
                                     tier_name(cs->verdict.tier),
                                     request,
                                     cs->plan.fingerprint,
                                     view,
                                     now,
                                     expires,
                                     cs->undo_of,
                                     .token = caller->token};
    if (concerns_this_machine(cs))
        plan_bind(cs->call.store, &cs->stored);
    put(exact, "arguments", cs->arguments);
    put(exact, "restore", cs->call.restore);
    put_bool(exact, "unfinished", cs->call.restores_unfinished);
    return plans_add(&cs->work, cs->call.store, &cs->stored) &&
           plans_keep_secret(&cs->work, cs->call.store, cs->stored.id, "call", exact, expires) &&
           plans_keep_secret(&cs->work, cs->call.store, cs->stored.id, "basis", basis_of(cs), expires) &&
           plans_keep_secret(&cs->work, cs->call.store, cs->stored.id, "view", plan_view(cs, true), expires);
}

/* In one transaction, so that two who ask at once get one plan. `*ret_earlier` is set when the key ran
 * meanwhile. */
static bool find_or_add_plan(struct call_state *cs, const char *request, struct stored_plan *ret_earlier)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct stored_plan found;

    if (!transaction_begin(&t, &cs->work, cs->call.store, WRITTEN) || !find_earlier_run(cs, request, ret_earlier))
        return false;
    if (ret_earlier->id)
        return true;
    if (!plans_for_request(&cs->work, cs->call.store, request, cs->call.caller->token, &found))
        return false;
    if (text_is(found.state, "running"))
        return fail_running(cs, &found);
    bool usable = found.id && plan_is_open(&found);
    bool holds = usable && text_is(found.fingerprint, cs->plan.fingerprint) &&
                 text_is(found.tier, tier_name(cs->verdict.tier));
    if (holds)
        cs->stored = found;
    else if ((usable && !change_retire(&cs->work, cs->call.store, &found)) || !add_plan(cs, request))
        return false;
    return transaction_commit(&t);
}

bool change_fail_denied(struct call_state *cs, const struct stored_plan *plan)
{
    return plans_mark_told(&cs->work, cs->call.store, plan->id) &&
           deny(&cs->work, "denied",
                "%s denied plan %s%s%s" NEXT "Do not ask for the same again unless the user wants it.",
                plan->decided_by, plan->id, plan->reason ? ": " : ".",
                plan->reason ? verbatim(&cs->call, plan->reason) : "");
}

/* A plan that a person has decided on answers for its request. Any other is planned anew. */
static bool take_up_decided_plan(struct call_state *cs, const char *request)
{
    struct stored_plan found = cs->stored;

    if (!found.id && !cs->options.dry_run &&
        !plans_for_request(&cs->work, cs->call.store, request, cs->call.caller->token, &found))
        return false;
    if (text_is(found.state, "denied")) {
        put_text(cs->call.result, "plan_id", found.id);
        return change_fail_denied(cs, &found);
    }
    if (text_is(found.state, "running"))
        return fail_running(cs, &found);
    if (text_is(found.state, "approved") && found.decided_by)
        cs->stored = found;
    return true;
}

static bool refuse_folder_hosts(struct call_state *cs)
{
    EACH (target, &cs->plan.targets)
        if ((*target)->host && (*target)->host->root)
            return fail(&cs->work, ERR_UNSUPPORTED,
                        "%s is a folder of files, where nothing is changed." NEXT
                        "Use dry_run there, or reach the host with ssh.",
                        (*target)->host->name);
    return true;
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

static bool answer_nothing_to_do(struct call_state *cs)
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

static bool carry_out(struct call_state *cs)
{
    if (cs->options.dry_run)
        return answer_dry_run(cs);
    if (!refuse_folder_hosts(cs) ||
        (cs->options.idempotency_key &&
         !plans_key_bind(&cs->work, cs->call.store, cs->options.idempotency_key, &cs->stored)) ||
        !approval_obtain(cs))
        return false;
    return cs->action.traits & TOOL_JOB ? job_start(cs) : execute_plan(cs);
}

bool change_pass(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const char *request =
        DIGEST_OF(a, cs->call.caller->principal, cs->tool->name, json_canonical(a, cs->arguments), cs->undo_of);
    struct stored_plan earlier;

    if (!store_sweep(&cs->work, cs->call.store) || !find_earlier_run(cs, request, &earlier))
        return false;
    if (earlier.id)
        return repeat_result(cs, &earlier);
    if (!take_up_decided_plan(cs, request))
        return false;
    if (cs->stored.id && !plan_is_open(&cs->stored))
        return plan_fail_spent(&cs->work, cs->stored.id, cs->stored.state);
    job_prepare(cs);
    if (cs->stored.id)
        return change_recheck(cs) && carry_out(cs);
    if ((!cs->args && !pipeline_resolve(cs)) || !pipeline_plan(cs))
        return false;
    if (cs->plan.blockers.words.count)
        return fail_blocked(cs);
    if (cs->plan.nothing_to_do)
        return answer_nothing_to_do(cs);
    if (!find_or_add_plan(cs, request, &earlier))
        return false;
    return earlier.id ? repeat_result(cs, &earlier) : carry_out(cs);
}

struct call_state *call_for_plan(struct work *w, const struct gate *gate, const struct caller *caller,
                                 const struct stored_plan *plan)
{
    json_t *exact;

    if (!plan_is_ours(w, gate->store, plan) || !plans_secret(w, gate->store, plan->id, "call", &exact))
        return NULL;
    if (!exact) {
        plan_fail_spent(w, plan->id, plan_is_open(plan) ? "expired" : plan->state);
        return NULL;
    }
    struct call_state *cs = call_new(w->arena, gate, caller, plan->tool, get(exact, "arguments"));
    cs->call.restore = get(exact, "restore");
    cs->call.restores_unfinished = get_bool(exact, "unfinished");
    cs->undo_of = plan->undo_of;
    cs->stored = *plan;
    return cs;
}
