#include "gate/parts/parts.h"
#include "gate/admin/review.h"
#include "store/sweep.h"

struct plan_args {
    const char *plan_id;
};

#define PLAN_PARAMS \
    PARAMS(struct plan_args, \
           {FIELD(struct plan_args, plan_id), .required = true, .help = "From a change or a dry run."})
#define EXAMPLE "{\"plan_id\":\"3f9a1c07b2e4\"}"

static bool load(struct call *c, const struct plan_args *a, struct stored_plan *ret)
{
    if (!store_sweep(c->w, c->store) || !plans_get(c->w, c->store, a->plan_id, ret))
        return false;
    return caller_sees(c->caller, ret->principal, ret->token) ||
           fail(c->w, ERR_NOT_FOUND, "There is no plan %s of yours." NEXT "A viewer sees only its own plans.",
                a->plan_id);
}

static bool get_run(struct call *c, void *args)
{
    struct stored_plan plan;
    bool can_undo = false;

    if (!load(c, args, &plan))
        return false;
    say(c, "Plan %s is %s.", plan.id, plan.state);
    json_object_update(c->result, plan_summary(c->arena, &plan));
    verbatim(c, plan.reason);
    json_object_del(c->result, "description");
    put(c->result, "plan", plan.view);
    put(c->result, "result", plan.result);
    if (text_is(plan.state, "unknown") && get(plan.view, "host_count") && !get(plan.result, "host_count") &&
        !rollout_recall_fates(c, &plan))
        return false;
    if (text_is(plan.state, "pending")) {
        put_text(c->result, "approve_command", plan_approve_command(c, plan.id));
        put_text(c->result, "approve_url", plan_approve_url(c->arena, c->store, plan.id));
    }
    if (text_is(plan.state, "approved"))
        suggest(c, "Runs the plan.", "plan_apply", WORDS("plan_id", plan.id));
    if (text_is(plan.state, "unknown") && !plans_can_undo(c->w, c->store, plan.id, &can_undo))
        return false;
    if (can_undo)
        suggest(c, "Looks at the target, and takes back what was done.", "plan_undo",
                WORDS("plan_id", plan.id));
    return true;
}

const struct tool tool_plan_get = {
    .name = "plan_get",
    .summary = "Show a plan, whether it is approved, and its result.",
    .example = EXAMPLE,
    .tier = TIER_GREEN,
    PLAN_PARAMS,
    .run = get_run,
};

static bool is_repeat(struct call *c, const struct stored_plan *plan, bool *ret)
{
    const char *key = call_state_of(c)->options.idempotency_key, *id = NULL, *request;

    if (key && !plans_key_lookup(c->w, c->store, plan->principal, plan->token, key, &id, &request))
        return false;
    *ret = plan->result && text_is(id, plan->id);
    return true;
}

static bool apply_run(struct call *c, void *args)
{
    struct call_state *outer = call_state_of(c), *inner;
    struct stored_plan plan;
    bool repeat;

    outer->began = false;
    if (!load(c, args, &plan) || !is_repeat(c, &plan, &repeat))
        return false;
    outer->stored.id = plan.id;
    if (!caller_owns(c->caller, plan.principal, plan.token))
        return deny(c->w, "owner",
                    "Plan %s belongs to %s%s." NEXT "Make the call yourself, for a plan of your own.", plan.id,
                    text_is(plan.principal, c->caller->principal) ? "another holder of the name " : "",
                    plan.principal);
    if (text_is(plan.state, "denied"))
        return change_fail_denied(outer, &plan);
    if (repeat) {
        put_bool(c->result, "replayed", true);
        return result_adopt(outer, plan.result);
    }
    return (inner = call_for_plan(c->w, c->gate, c->caller, &plan)) && pipeline_forward(outer, inner);
}

const struct tool tool_plan_apply = {
    .name = "plan_apply",
    .summary = "Run a plan once it is approved. It runs once, and only if the facts it rests on still hold.",
    .example = EXAMPLE,
    .tier = TIER_YELLOW,
    .traits = TOOL_FORWARDS,
    PLAN_PARAMS,
    .run = apply_run,
};

static bool undo_run(struct call *c, void *args)
{
    struct stored_plan plan;

    call_state_of(c)->began = false;
    return load(c, args, &plan) && plan_is_ours(c->w, c->store, &plan) && undo_forward(c, &plan);
}

const struct tool tool_plan_undo = {
    .name = "plan_undo",
    .summary = "Take back a plan that ran, or failed part-way, as a new plan with its own approval.",
    .example = EXAMPLE,
    .tier = TIER_YELLOW,
    .traits = TOOL_FORWARDS,
    PLAN_PARAMS,
    .run = undo_run,
};
