/* From a call that changes something to its stored plan, and on to approval and execution. */
#include "base/clock.h"
#include "base/digest.h"
#include "gate/group.h"
#include "store/machine.h"
#include "store/sweep.h"

bool change_has_ended(const struct stored_plan *plan)
{
    return text_in(plan->state, WORDS("applied", "failed", "unknown"));
}

/* `*ret` gets an id when the idempotency key belongs to a plan that has begun to run. */
static bool find_earlier_run(struct passage *p, const char *request, struct stored_plan *ret)
{
    const char *key = p->steering.idempotency_key, *id = NULL, *its_request = NULL;

    *ret = (struct stored_plan){0};
    if (key && !p->steering.dry_run &&
        !plans_key_lookup(&p->work, p->call.store, p->call.caller->principal, p->call.caller->token, key, &id,
                          &its_request))
        return false;
    if (!id || !plans_get(&p->work, p->call.store, id, ret))
        return !id;
    bool began = change_has_ended(ret) || text_is(ret->state, "running");
    if (!text_is(request, its_request) && (began || plan_is_open(ret)))
        return fail(&p->work, ERR_CONFLICT,
                    "The idempotency_key %s belongs to a different call (%s, plan %s)." NEXT
                    "Use a new key for a new change.",
                    key, ret->tool, id);
    if (!began)
        *ret = (struct stored_plan){0};
    return true;
}

static bool fail_running(struct passage *p, const struct stored_plan *plan)
{
    put_text(p->call.result, "plan_id", plan->id);
    put_text(p->call.result, "job_id", plan->job_id);
    return fail(&p->work, ERR_CONFLICT,
                "The same call of %s is running now, as plan %s." NEXT
                "plan_get shows its result when it ends.",
                plan->tool, plan->id);
}

static bool repeat_result(struct passage *p, const struct stored_plan *earlier)
{
    p->stored = *earlier;
    put_bool(p->detail, "replayed", true);
    if (!change_has_ended(earlier))
        return earlier->job_id ? job_await(p, earlier->job_id) : fail_running(p, earlier);
    bool succeeded = result_adopt(p, earlier->result);
    put_bool(p->call.result, "replayed", true);
    return succeeded;
}

static bool fail_blocked(struct passage *p)
{
    put(p->call.result, "plan", plan_view(p, false));
    return fail(&p->work, ERR_PRECONDITION_FAILED,
                "%s" NEXT "Nothing was changed. Remove what blocks the plan, then ask again.",
                words_join(p->work.arena, &p->plan.blockers.words, " "));
}

bool change_retire(struct work *w, struct store *store, struct stored_plan *plan)
{
    return plans_move(w, store, plan, "stale") && plans_erase_secrets(w, store, plan->id);
}

bool change_fail_stale(struct passage *p, const char *how)
{
    change_retire(&p->work, p->call.store, &p->stored);
    put_text(p->call.result, "plan_id", p->stored.id);
    return fail(&p->work, ERR_CONFLICT,
                "Things have changed since plan %s was made, so nothing was run.%s%s" NEXT
                "Look at the target, then ask again for a new plan.",
                p->stored.id, how ? " " : "", how ? how : "");
}

bool change_recheck(struct passage *p)
{
    if (!basis_load(p))
        return false;
    if (passage_resolve(p) && passage_plan(p)) {
        if (p->plan.nothing_to_do)
            return change_fail_stale(p, p->plan.nothing_to_do);
        if (!text_is(p->plan.fingerprint, p->stored.fingerprint))
            return change_fail_stale(p, basis_difference(p));
        return !p->plan.blockers.words.count || fail_blocked(p);
    }
    enum error code = p->work.failure.code;
    bool moved = code == ERR_NOT_FOUND || code == ERR_PRECONDITION_FAILED || code == ERR_INVALID_ARGUMENT;
    return moved && change_fail_stale(p, p->work.failure.message);
}

static bool member_is_this_machine(const struct member *member)
{
    EACH_ITEM (lock, member_locks(member))
        if (machine_owns_scope(get_text(lock, "scope")))
            return true;
    return !member->host->ssh;
}

static bool concerns_this_machine(const struct passage *p)
{
    for (size_t i = 0; p->group && i < p->group->members.count; i++)
        if (member_is_this_machine(p->group->members.items[i]))
            return true;
    EACH (lock, &p->plan.locks)
        if (machine_owns_scope(lock->scope))
            return true;
    EACH (target, &p->plan.targets)
        if ((*target)->host && !(*target)->host->ssh && !(*target)->bystander)
            return true;
    return p->host && !p->host->ssh;
}

static bool add_plan(struct passage *p, const char *request)
{
    struct arena *a = p->work.arena;
    const struct caller *caller = p->call.caller;
    int64_t now = clock_now_ms(), expires = now + p->call.config->approval.ttl_ms;
    json_t *exact = new_object(a), *view = plan_view(p, false);

    result_shrink(a, view, 256 * KIB);
    p->stored = (struct stored_plan){random_hex(a, 6),
                                     "draft",
                                     caller->principal,
                                     caller->source,
                                     p->tool->name,
                                     p->host ? p->host->name : NULL,
                                     tier_name(p->verdict.tier),
                                     request,
                                     p->plan.fingerprint,
                                     view,
                                     now,
                                     expires,
                                     p->undo_of,
                                     .token = caller->token};
    if (concerns_this_machine(p))
        plan_bind(p->call.store, &p->stored);
    put(exact, "arguments", p->arguments);
    put(exact, "restore", p->call.restore);
    put_bool(exact, "unfinished", p->call.restores_unfinished);
    return plans_add(&p->work, p->call.store, &p->stored) &&
           plans_keep_secret(&p->work, p->call.store, p->stored.id, "call", exact, expires) &&
           plans_keep_secret(&p->work, p->call.store, p->stored.id, "basis", basis_of(p), expires) &&
           plans_keep_secret(&p->work, p->call.store, p->stored.id, "view", plan_view(p, true), expires);
}

/* In one transaction, so that two who ask at once get one plan. `*ret_earlier` is set when the key ran
 * meanwhile. */
static bool find_or_add_plan(struct passage *p, const char *request, struct stored_plan *ret_earlier)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct stored_plan found;

    if (!transaction_begin(&t, &p->work, p->call.store, WRITTEN) || !find_earlier_run(p, request, ret_earlier))
        return false;
    if (ret_earlier->id)
        return true;
    if (!plans_for_request(&p->work, p->call.store, request, p->call.caller->token, &found))
        return false;
    if (text_is(found.state, "running"))
        return fail_running(p, &found);
    bool usable = found.id && plan_is_open(&found);
    bool holds = usable && text_is(found.fingerprint, p->plan.fingerprint) &&
                 text_is(found.tier, tier_name(p->verdict.tier));
    if (holds)
        p->stored = found;
    else if ((usable && !change_retire(&p->work, p->call.store, &found)) || !add_plan(p, request))
        return false;
    return transaction_commit(&t);
}

bool change_fail_denied(struct passage *p, const struct stored_plan *plan)
{
    return plans_mark_told(&p->work, p->call.store, plan->id) &&
           deny(&p->work, "denied",
                "%s denied plan %s%s%s" NEXT "Do not ask for the same again unless the user wants it.",
                plan->decided_by, plan->id, plan->reason ? ": " : ".",
                plan->reason ? verbatim(&p->call, plan->reason) : "");
}

/* A plan that a person has decided on answers for its request. Any other is planned anew. */
static bool take_up_decided_plan(struct passage *p, const char *request)
{
    struct stored_plan found = p->stored;

    if (!found.id && !p->steering.dry_run &&
        !plans_for_request(&p->work, p->call.store, request, p->call.caller->token, &found))
        return false;
    if (text_is(found.state, "denied")) {
        put_text(p->call.result, "plan_id", found.id);
        return change_fail_denied(p, &found);
    }
    if (text_is(found.state, "running"))
        return fail_running(p, &found);
    if (text_is(found.state, "approved") && found.decided_by)
        p->stored = found;
    return true;
}

static bool refuse_folder_hosts(struct passage *p)
{
    EACH (target, &p->plan.targets)
        if ((*target)->host && (*target)->host->root)
            return fail(&p->work, ERR_UNSUPPORTED,
                        "%s is a folder of files, where nothing is changed." NEXT
                        "Use dry_run there, or reach the host with ssh.",
                        (*target)->host->name);
    return true;
}

static bool answer_dry_run(struct passage *p)
{
    say(&p->call, "Dry run: nothing was changed. %s", get_text(p->stored.view, "description"));
    put_bool(p->call.result, "dry_run", true);
    put_text(p->call.result, "plan_id", p->stored.id);
    put(p->call.result, "plan", plan_view(p, false));
    put_bool(p->call.result, "needs_approval", p->verdict.tier == TIER_RED && !approval_stands(p));
    put_bool(p->detail, "dry_run", true);
    return true;
}

static bool answer_nothing_to_do(struct passage *p)
{
    say(&p->call, "%s", p->plan.nothing_to_do);
    put_bool(p->call.result, "changed", false);
    put_bool(p->detail, "changed", false);
    if (p->steering.dry_run) {
        put_bool(p->call.result, "dry_run", true);
        put(p->call.result, "plan", plan_view(p, false));
    }
    return true;
}

static bool carry_out(struct passage *p)
{
    if (p->steering.dry_run)
        return answer_dry_run(p);
    if (!refuse_folder_hosts(p) ||
        (p->steering.idempotency_key &&
         !plans_key_bind(&p->work, p->call.store, p->steering.idempotency_key, &p->stored)) ||
        !approval_obtain(p))
        return false;
    return p->action.traits & TOOL_JOB ? job_start(p) : execute_plan(p);
}

bool change_pass(struct passage *p)
{
    struct arena *a = p->work.arena;
    const char *request =
        DIGEST_OF(a, p->call.caller->principal, p->tool->name, json_canonical(a, p->arguments), p->undo_of);
    struct stored_plan earlier;

    if (!store_sweep(&p->work, p->call.store) || !find_earlier_run(p, request, &earlier))
        return false;
    if (earlier.id)
        return repeat_result(p, &earlier);
    if (!take_up_decided_plan(p, request))
        return false;
    if (p->stored.id && !plan_is_open(&p->stored))
        return plan_fail_spent(&p->work, p->stored.id, p->stored.state);
    job_prepare(p);
    if (p->stored.id)
        return change_recheck(p) && carry_out(p);
    if ((!p->args && !passage_resolve(p)) || !passage_plan(p))
        return false;
    if (p->plan.blockers.words.count)
        return fail_blocked(p);
    if (p->plan.nothing_to_do)
        return answer_nothing_to_do(p);
    if (!find_or_add_plan(p, request, &earlier))
        return false;
    return earlier.id ? repeat_result(p, &earlier) : carry_out(p);
}

struct passage *passage_for_plan(struct work *w, const struct gate *gate, const struct caller *caller,
                                 const struct stored_plan *plan)
{
    json_t *exact;

    if (!plan_is_ours(w, gate->store, plan) || !plans_secret(w, gate->store, plan->id, "call", &exact))
        return NULL;
    if (!exact) {
        plan_fail_spent(w, plan->id, plan_is_open(plan) ? "expired" : plan->state);
        return NULL;
    }
    struct passage *p = passage_new(w->arena, gate, caller, plan->tool, get(exact, "arguments"));
    p->call.restore = get(exact, "restore");
    p->call.restores_unfinished = get_bool(exact, "unfinished");
    p->undo_of = plan->undo_of;
    p->stored = *plan;
    return p;
}
