/* An approver starts an approved plan. It is its asker's plan_apply, with the asker's rights and no more. */
#include "gate/admin/request.h"
#include "store/tokens.h"

static bool refuse(struct admin_request *r, const struct stored_plan *plan, const char *why)
{
    return fail(r->w, ERR_PRECONDITION_FAILED,
                "Plan %s cannot be started for %s: %s." NEXT "Whoever asked runs it with plan_apply.", plan->id,
                plan->principal, why);
}

static bool find_asker(struct admin_request *r, const struct stored_plan *plan, struct caller *ret)
{
    struct token token = {0};
    json_t *call;

    if (!plans_secret(r->w, r->store, plan->id, "call", &call) ||
        (plan->token && !tokens_find_hashed(r->w, r->store, plan->token, &token)))
        return false;
    if (plan->token && !token.name)
        return refuse(r, plan, "that token has expired");
    if (!get(call, "role"))
        return refuse(r, plan, "its role was not stored with the plan");
    *ret = (struct caller){plan->principal,
                           role_named(get_text(call, "role")),
                           plan->source,
                           get_text(call, "transport"),
                           r->caller->context,
                           r->caller->should_stop,
                           .hosts = token.hosts,
                           .token = plan->token,
                           .after_record = token.after_record,
                           .started_by = r->caller->principal};
    /* The config may have lowered that role since. */
    if (text_in(ret->transport, WORDS("stdio", "cli")))
        ret->role = MIN(ret->role, r->gate->config.role);
    return true;
}

bool admin_start(struct admin_request *r)
{
    json_t *arguments = new_object(r->arena);
    struct stored_plan plan;
    struct caller asker;

    if (!admin_admit_approver(r, "start") || !plans_get(r->w, r->store, get_text(r->params, "plan_id"), &plan))
        return false;
    if (plan.state != PLAN_APPROVED)
        return fail(r->w, ERR_CONFLICT, "Plan %s is %s." NEXT "Only an approved plan can be started.", plan.id,
                    plan_state_name(plan.state));
    if (!find_asker(r, &plan, &asker) || !admin_record_act(r, "start", &plan))
        return false;
    put_text(arguments, "plan_id", plan.id);
    put_int(arguments, "wait_seconds", 1);
    r->result = gate_call(r->arena, r->gate, &asker, "plan_apply", arguments);
    return true;
}
