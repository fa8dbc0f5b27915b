/* The way of every call, from its name to its envelope. A change leaves at change_pass() and comes back. */
#include "gate/state.h"
#include "base/clock.h"
#include "base/memory.h"
#include "gate/describe.h"
#include "gate/parts/parts.h"
#include "gate/syslog.h"
#include "store/pins.h"
#include "store/sweep.h"

struct call_state *call_new(struct arena *a, const struct gate *gate, const struct caller *caller,
                            const char *tool, const json_t *arguments)
{
    struct call_state *cs = NEW(a, struct call_state);

    cs->work = (struct work){a, caller->should_stop, caller->context};
    cs->call = (struct call){&cs->work, a, &gate->config, gate->store, gate, caller, new_object(a)};
    cs->began_ms = clock_steady_ms();
    cs->asked_name = tool;
    cs->given = arguments;
    cs->verdict.tier = TIER_BLACK;
    cs->detail = new_object(a);
    return cs;
}

static bool find_tool(struct call_state *cs)
{
    const struct registered_tool *offer = gate_find(cs->call.gate, cs->asked_name);
    bool sets_up = offer && (offer->tool->traits & TOOL_SET_UP);
    struct words known = {0};

    if (sets_up && !text_is(cs->call.caller->source, "user"))
        return deny(&cs->work, "role",
                    "%s is a step of the set-up, which only a person takes." NEXT
                    "Ask the admin to run `opsgate %s`.",
                    offer->tool->name, offer->tool->name);
    if (offer && (offer->on || sets_up)) {
        cs->tool = offer->tool;
        cs->verdict.tier = tool_tier(cs->tool);
        return true;
    }
    if (offer)
        return deny(&cs->work, "unknown_tool",
                    "%s belongs to the toolset %s, which is off." NEXT
                    "The admin can configure that toolset, or add it to `toolsets`.",
                    offer->tool->name, offer->toolset->name);
    EACH (other, &cs->call.gate->offers)
        if (gate_offers(cs->call.gate, other, cs->call.caller->role))
            words_add(cs->work.arena, &known, other->tool->name);
    const char *nearest = text_nearest(cs->asked_name, &known);
    return deny(&cs->work, "unknown_tool", "There is no tool %.100s." NEXT "%s", cs->asked_name,
                nearest ? arena_printf(cs->work.arena, "Did you mean %s?", nearest)
                        : "List the tools to see what there is.");
}

bool pipeline_admit(struct call_state *cs)
{
    return find_tool(cs) && policy_admits_role(cs, tool_role(cs->tool)) && arguments_decode(cs) &&
           policy_admits_role(cs, cs->action.role) &&
           (cs->group ? group_admit(cs) : caller_limits_admit(cs) && policy_judge(cs) && protect_as_spelt(cs));
}

struct entered {
    struct call_state *cs;
    step *own;
};

static bool call_step(void *context)
{
    const struct entered *e = context;

    return e->own(&e->cs->call, e->cs->args);
}

/* A step that passes the memory bound is cut off anywhere, so nothing that it left behind is used. */
static bool take_step(struct call_state *cs, step *own)
{
    struct entered e = {cs, own};
    bool exceeded = false;

    if (cs->action.traits & TOOL_FORWARDS)
        return call_step(&e);
    /* A change that has begun goes on to its outcome. */
    if (cs->began && !call_is_read(cs))
        return memory_count(&cs->work, call_step, &e);
    bool done = memory_bound(&cs->work, call_step, &e, &exceeded);
    if (exceeded) {
        json_object_clear(cs->call.result);
        plan_begin(cs);
    }
    return done;
}

bool pipeline_resolve(struct call_state *cs)
{
    plan_begin(cs);
    if (cs->group)
        return true;
    arguments_fill(cs);
    return (!cs->tool->resolve || take_step(cs, cs->tool->resolve)) && caller_limits_admit(cs) && policy_judge(cs) &&
           protect_as_resolved(cs);
}

bool call_is_read(const struct call_state *cs)
{
    return cs->action.tier == TIER_GREEN || cs->only_reads;
}

static bool plan_by_tool(struct call_state *cs)
{
    if (!cs->tool->verify && !(cs->action.traits & TOOL_NEEDS_NO_VERIFY))
        return fail(&cs->work, ERR_INTERNAL,
                    "%s has no check of its effect, so it is not run." NEXT
                    "This is a fault in opsgate. Please report it.",
                    cs->tool->name);
    return !cs->tool->plan || take_step(cs, cs->tool->plan);
}

bool pipeline_plan(struct call_state *cs)
{
    size_t judged = cs->plan.targets.count;

    if (!undo_admits(cs))
        return false;
    if (cs->group)
        return group_plan(cs);
    if (!call_is_read(cs) && !plan_by_tool(cs))
        return false;
    return (cs->plan.targets.count == judged || (caller_limits_admit(cs) && protect_as_resolved(cs))) &&
           plan_complete(cs) && policy_judge(cs);
}

bool pipeline_run(struct call_state *cs)
{
    cs->began = true;
    if (cs->group)
        return rollout_run(cs);
    if (!take_step(cs, cs->tool->run))
        return false;
    if (call_is_read(cs) || !cs->tool->verify || take_step(cs, cs->tool->verify))
        return true;
    struct failure failure = cs->work.failure;
    if (failure.code == ERR_FAILED || failure.code == ERR_OUTCOME_UNKNOWN)
        return false;
    return fail(&cs->work, ERR_OUTCOME_UNKNOWN,
                "The change was sent, but its effect could not be checked. %s" NEXT
                "Look at the target's state before trying again.",
                failure.message);
}

bool call_needs_plan(const struct call_state *cs)
{
    if (cs->action.traits & TOOL_FORWARDS)
        return false;
    return cs->group || !call_is_read(cs) || cs->verdict.tier == TIER_RED || cs->stored.id ||
           (cs->only_reads && cs->options.dry_run);
}

static bool pass_admitted(struct call_state *cs)
{
    bool surely_changes = cs->action.tier != TIER_GREEN && !(cs->action.traits & (TOOL_MAY_READ | TOOL_FORWARDS));

    if (cs->group)
        return group_pass(cs);
    if (surely_changes)
        return change_pass(cs);
    return pipeline_resolve(cs) && (call_needs_plan(cs) ? change_pass(cs) : pipeline_run(cs));
}

json_t *pipeline_finish(struct call_state *cs)
{
    struct work aside = {cs->work.arena};

    if (!cs->recorded && !record_call(cs, &aside, record_outcome(cs)) &&
        !text_is(aside.failure.message, cs->work.failure.message))
        note(&cs->call, "This call is missing from the record. %s %s", aside.failure.message,
             aside.failure.hint);
    if (cs->is_part)
        return result_envelope(cs);
    pins_publish(&aside, cs->call.store);
    syslog_forward(&aside, cs->call.gate);
    return result_envelope(cs);
}

bool pipeline_forward(struct call_state *outer, struct call_state *inner)
{
    if (pipeline_admit(inner)) {
        inner->options = outer->options;
        pass_admitted(inner);
    }
    outer->began = inner->began;
    outer->host = inner->host;
    outer->verbatim = inner->verbatim;
    outer->stored.id = inner->stored.id;
    return result_adopt(outer, pipeline_finish(inner));
}

json_t *gate_call(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                  const json_t *arguments)
{
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    if (pipeline_admit(cs))
        pass_admitted(cs);
    return pipeline_finish(cs);
}

json_t *gate_explain(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                     const json_t *arguments)
{
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    cs->explains = true;
    bool passes =
        pipeline_admit(cs) && pipeline_resolve(cs) &&
        (!call_needs_plan(cs) || (store_sweep(&cs->work, gate->store) && pipeline_plan(cs) && pause_admits(cs)));
    struct failure failure = cs->work.failure;
    json_t *result = cs->call.result = new_object(a);

    if (!passes && failure.code != ERR_PERMISSION_DENIED)
        return result_envelope(cs);
    work_clear_error(&cs->work);
    if (passes && cs->plan.blockers.words.count)
        failure = (struct failure){ERR_PRECONDITION_FAILED, words_join(a, &cs->plan.blockers.words, " "),
                                   .rule = "preflight"};
    bool asks = cs->verdict.tier == TIER_RED && !(cs->action.traits & TOOL_FORWARDS);
    put_text(result, "decision", failure.code ? "deny" : asks ? "ask" : "allow");
    put_text(result, "tier", tier_name(cs->verdict.tier));
    put_text(result, "rule", failure.code ? failure.rule : cs->verdict.rule);
    put_text(result, "approval", asks && !failure.code ? approval_name(cs->verdict.approval) : NULL);
    put_text(result, "message", failure.code ? failure.message : cs->plan.raised_because);
    return result_envelope(cs);
}

void call_only_reads(struct call *c)
{
    call_state_of(c)->recorded_as_read = true;
    call_state_of(c)->only_reads = (call_state_of(c)->action.traits & TOOL_MAY_READ) != 0;
}
