#include "gate/tool/caller.h"
#include "gate/tool/plan_steps.h"
#include "gate/tool/stored.h"
#include "store/upkeep/sweep.h"
#include "toolsets/builtin/builtin.h"

struct plan_args {
    const char *plan_id;
};

#define PLAN_PARAMS \
    PARAMS(struct plan_args, {FIELD(struct plan_args, plan_id), .required = true, .help = "Its id."})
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
    say(c, "Plan %s is %s.", plan.id, plan_state_name(plan.state));
    json_object_update(c->result, plan_summary(c->arena, &plan));
    verbatim(c, plan.reason);
    json_object_del(c->result, "description");
    put(c->result, "plan", plan.view);
    put(c->result, "result", plan.result);
    if (plan.state == PLAN_UNKNOWN && plan.has_parts && !plan_recall_parts(c, &plan))
        return false;
    if (plan.state == PLAN_PENDING) {
        put_text(c->result, "approve_command", plan_approve_command(c, plan.id));
        put_text(c->result, "approve_url", plan_approve_url(c->arena, c->store, plan.id));
    }
    if (plan.state == PLAN_APPROVED)
        suggest(c, "Runs the plan.", "plan_apply", WORDS("plan_id", plan.id));
    if (plan.state == PLAN_UNKNOWN && !plans_can_undo(c->w, c->store, plan.id, &can_undo))
        return false;
    if (can_undo)
        suggest(c, "Looks at the target, and takes back what was done.", "plan_undo",
                WORDS("plan_id", plan.id));
    return true;
}

const struct tool tool_plan_get = {
    .name = "plan_get",
    .summary = "Show a plan, its state and its result.",
    .example = EXAMPLE,
    .tier = TIER_GREEN,
    PLAN_PARAMS,
    .run = get_run,
};

static bool apply_run(struct call *c, void *args)
{
    struct stored_plan plan;

    return load(c, args, &plan) && plan_forward_apply(c, &plan);
}

const struct tool tool_plan_apply = {
    .name = "plan_apply",
    .summary = "Run an approved plan, once.",
    .example = EXAMPLE,
    .tier = TIER_YELLOW,
    .traits = TOOL_FORWARDS,
    PLAN_PARAMS,
    .run = apply_run,
};

static bool undo_run(struct call *c, void *args)
{
    struct stored_plan plan;

    return load(c, args, &plan) && plan_is_ours(c->w, c->store, &plan) && plan_forward_undo(c, &plan);
}

const struct tool tool_plan_undo = {
    .name = "plan_undo",
    .summary = "Take back a plan that ran, with a new approval.",
    .example = EXAMPLE,
    .tier = TIER_YELLOW,
    .traits = TOOL_FORWARDS,
    PLAN_PARAMS,
    .run = undo_run,
};

static const json_t *call_steps(struct call *c)
{
    return call_arguments(c);
}

struct create_args {
    const json_t *steps;
    const char *host, *on_failure;
};

const struct tool tool_plan_create = {
    .name = "plan_create",
    .summary = "Run up to 20 calls in order, under one approval. A read is a check. If a step fails, all are "
               "rolled back.",
    .example = "{\"reason\":\"The port is wrong.\",\"host\":\"local\",\"steps\":["
               "{\"tool\":\"file_write\",\"arguments\":{\"path\":\"/etc/"
               "app.conf\",\"old\":\"eighty\",\"new\":\"80\"}},"
               "{\"tool\":\"restart_service\",\"arguments\":{\"service\":\"app\"}},"
               "{\"tool\":\"execute_ssh\",\"arguments\":{\"command\":\"ss -ltn\"},"
               "\"expect\":{\"stdout\":{\"contains\":\":80 \"}},\"within\":10}]}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_NEEDS_REASON,
    PARAMS(struct create_args,
           {FIELD(struct create_args, steps), .required = true, .list = true, .min = 1, .max = STEPS_LIMIT,
            .help = "The calls.",
            .members =
                (const struct param[]){
                    {"tool", PARAM_TEXT, .required = true, .help = "Its name."},
                    {"arguments", PARAM_JSON, .aliases = WORDS("args"), .help = "As for that tool."},
                    {"expect", PARAM_JSON, .help = "Result field: a value, or {\"contains\": text}."},
                    {"within", PARAM_INT, .max = WITHIN_LIMIT, .help = "Seconds for a check to come true."},
                    {0}}},
           {FIELD(struct create_args, host), .help = "For steps that name none. In a group, one goes first."},
           {FIELD(struct create_args, on_failure), .choices = WORDS("rollback", "stop"), .preset = "rollback",
            .help = "stop leaves what was done."}),
    .steps = call_steps,
};
