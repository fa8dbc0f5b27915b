/* A change that is asked for again under its idempotency key gets the first result, and does not run. */
#include "gate/steps.h"

bool idempotency_find_run(struct call_state *cs, const char *request, struct stored_plan *ret)
{
    const struct caller *caller = cs->call.caller;
    const char *key = cs->options.idempotency_key, *id = NULL, *its_request = NULL;

    *ret = (struct stored_plan){.id = NULL};
    if (key && !cs->options.dry_run &&
        !plans_key_lookup(&cs->work, cs->call.store, caller->principal, caller->token, key, &id, &its_request))
        return false;
    if (!id || !plans_get(&cs->work, cs->call.store, id, ret))
        return !id;
    bool began = plan_has_run(ret) || ret->state == PLAN_RUNNING;
    if (!text_is(request, its_request) && (began || plan_is_open(ret)))
        return fail(&cs->work, ERR_CONFLICT,
                    "The idempotency_key %s belongs to a different call (%s, plan %s)." NEXT
                    "Use a new key for a new change.",
                    key, ret->tool, id);
    if (!began)
        *ret = (struct stored_plan){.id = NULL};
    return true;
}

bool fail_as_running(struct call_state *cs, const struct stored_plan *plan)
{
    put_text(cs->call.result, "plan_id", plan->id);
    put_text(cs->call.result, "job_id", plan->job_id);
    return fail(&cs->work, ERR_CONFLICT,
                "The same call of %s is running now, as plan %s." NEXT
                "plan_get shows its result when it ends.",
                plan->tool, plan->id);
}

bool idempotency_replay(struct call_state *cs, const struct stored_plan *earlier)
{
    cs->stored = *earlier;
    put_bool(cs->detail, "replayed", true);
    if (!plan_has_run(earlier))
        return earlier->job_id ? job_await(cs, earlier->job_id) : fail_as_running(cs, earlier);
    bool succeeded = result_adopt(cs, earlier->result);
    put_bool(cs->call.result, "replayed", true);
    return succeeded;
}
