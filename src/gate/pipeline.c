/* The way of every call, from its name to its envelope. A change leaves at change_pass() and comes back. */
#include "gate/pipeline.h"
#include "base/clock.h"
#include "base/memory.h"
#include "gate/describe.h"
#include "gate/group.h"
#include "gate/syslog.h"
#include "store/pins.h"
#include "store/sweep.h"

struct passage *passage_new(struct arena *a, const struct gate *gate, const struct caller *caller,
                            const char *tool, const json_t *arguments)
{
    struct passage *p = NEW(a, struct passage);

    p->work = (struct work){a, caller->should_stop, caller->context};
    p->call = (struct call){&p->work, a, &gate->config, gate->store, gate, caller, new_object(a)};
    p->began_ms = clock_steady_ms();
    p->asked_name = tool;
    p->given = arguments;
    p->verdict.tier = TIER_BLACK;
    p->detail = new_object(a);
    return p;
}

static bool find_tool(struct passage *p)
{
    const struct offer *offer = gate_find(p->call.gate, p->asked_name);
    bool sets_up = offer && (offer->tool->traits & TOOL_SET_UP);
    struct words known = {0};

    if (sets_up && !text_is(p->call.caller->source, "user"))
        return deny(&p->work, "role",
                    "%s is a step of the set-up, which only a person takes." NEXT
                    "Ask the admin to run `opsgate %s`.",
                    offer->tool->name, offer->tool->name);
    if (offer && (offer->on || sets_up)) {
        p->tool = offer->tool;
        p->verdict.tier = tool_tier(p->tool);
        return true;
    }
    if (offer)
        return deny(&p->work, "unknown_tool",
                    "%s belongs to the toolset %s, which is off." NEXT
                    "The admin can configure that toolset, or add it to `toolsets`.",
                    offer->tool->name, offer->toolset->name);
    EACH (other, &p->call.gate->offers)
        if (gate_offers(p->call.gate, other, p->call.caller->role))
            words_add(p->work.arena, &known, other->tool->name);
    const char *nearest = text_nearest(p->asked_name, &known);
    return deny(&p->work, "unknown_tool", "There is no tool %.100s." NEXT "%s", p->asked_name,
                nearest ? arena_printf(p->work.arena, "Did you mean %s?", nearest)
                        : "List the tools to see what there is.");
}

bool passage_admit(struct passage *p)
{
    return find_tool(p) && policy_admits_role(p, tool_role(p->tool)) && arguments_decode(p) &&
           policy_admits_role(p, p->action.role) &&
           (p->group ? group_admit(p) : reach_admits(p) && policy_judge(p) && protect_as_spelt(p));
}

struct entered {
    struct passage *p;
    step *own;
};

static bool call_step(void *context)
{
    const struct entered *e = context;

    return e->own(&e->p->call, e->p->args);
}

/* A step that passes the memory bound is cut off anywhere, so nothing that it left behind is used. */
static bool take_step(struct passage *p, step *own)
{
    struct entered e = {p, own};
    bool exceeded = false;

    if (p->action.traits & TOOL_FORWARDS)
        return call_step(&e);
    /* A change that has begun goes on to its outcome. */
    if (p->began && !passage_only_reads(p))
        return memory_count(&p->work, call_step, &e);
    bool done = memory_bound(&p->work, call_step, &e, &exceeded);
    if (exceeded) {
        json_object_clear(p->call.result);
        plan_begin(p);
    }
    return done;
}

bool passage_resolve(struct passage *p)
{
    plan_begin(p);
    if (p->group)
        return true;
    arguments_fill(p);
    return (!p->tool->resolve || take_step(p, p->tool->resolve)) && reach_admits(p) && policy_judge(p) &&
           protect_as_resolved(p);
}

bool passage_only_reads(const struct passage *p)
{
    return p->action.tier == TIER_GREEN || p->only_reads;
}

static bool plan_by_tool(struct passage *p)
{
    if (!p->tool->verify && !(p->action.traits & TOOL_NEEDS_NO_VERIFY))
        return fail(&p->work, ERR_INTERNAL,
                    "%s has no check of its effect, so it is not run." NEXT
                    "This is a fault in opsgate. Please report it.",
                    p->tool->name);
    return !p->tool->plan || take_step(p, p->tool->plan);
}

bool passage_plan(struct passage *p)
{
    size_t judged = p->plan.targets.count;

    if (!undo_admits(p))
        return false;
    if (p->group)
        return group_plan(p);
    if (!passage_only_reads(p) && !plan_by_tool(p))
        return false;
    return (p->plan.targets.count == judged || (reach_admits(p) && protect_as_resolved(p))) &&
           plan_complete(p) && policy_judge(p);
}

bool passage_run(struct passage *p)
{
    p->began = true;
    if (p->group)
        return rollout_run(p);
    if (!take_step(p, p->tool->run))
        return false;
    if (passage_only_reads(p) || !p->tool->verify || take_step(p, p->tool->verify))
        return true;
    struct failure failure = p->work.failure;
    if (failure.code == ERR_FAILED || failure.code == ERR_OUTCOME_UNKNOWN)
        return false;
    return fail(&p->work, ERR_OUTCOME_UNKNOWN,
                "The change was sent, but its effect could not be checked. %s" NEXT
                "Look at the target's state before trying again.",
                failure.message);
}

bool passage_needs_plan(const struct passage *p)
{
    if (p->action.traits & TOOL_FORWARDS)
        return false;
    return p->group || !passage_only_reads(p) || p->verdict.tier == TIER_RED || p->stored.id ||
           (p->only_reads && p->steering.dry_run);
}

static bool pass_admitted(struct passage *p)
{
    bool surely_changes = p->action.tier != TIER_GREEN && !(p->action.traits & (TOOL_MAY_READ | TOOL_FORWARDS));

    if (p->group)
        return group_pass(p);
    if (surely_changes)
        return change_pass(p);
    return passage_resolve(p) && (passage_needs_plan(p) ? change_pass(p) : passage_run(p));
}

json_t *passage_end(struct passage *p)
{
    struct work aside = {p->work.arena};

    if (!p->recorded && !record_call(p, &aside, record_outcome(p)) &&
        !text_is(aside.failure.message, p->work.failure.message))
        note(&p->call, "This call is missing from the record. %s %s", aside.failure.message,
             aside.failure.hint);
    if (p->is_part)
        return result_envelope(p);
    pins_publish(&aside, p->call.store);
    syslog_forward(&aside, p->call.gate);
    return result_envelope(p);
}

bool passage_forward(struct passage *outer, struct passage *inner)
{
    if (passage_admit(inner)) {
        inner->steering = outer->steering;
        pass_admitted(inner);
    }
    outer->began = inner->began;
    outer->host = inner->host;
    outer->verbatim = inner->verbatim;
    outer->stored.id = inner->stored.id;
    return result_adopt(outer, passage_end(inner));
}

json_t *gate_call(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                  const json_t *arguments)
{
    struct passage *p = passage_new(a, gate, caller, tool, arguments);

    if (passage_admit(p))
        pass_admitted(p);
    return passage_end(p);
}

json_t *gate_explain(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                     const json_t *arguments)
{
    struct passage *p = passage_new(a, gate, caller, tool, arguments);

    p->explains = true;
    bool passes =
        passage_admit(p) && passage_resolve(p) &&
        (!passage_needs_plan(p) || (store_sweep(&p->work, gate->store) && passage_plan(p) && pause_admits(p)));
    struct failure failure = p->work.failure;
    json_t *result = p->call.result = new_object(a);

    if (!passes && failure.code != ERR_PERMISSION_DENIED)
        return result_envelope(p);
    work_forgive(&p->work);
    if (passes && p->plan.blockers.words.count)
        failure = (struct failure){ERR_PRECONDITION_FAILED, words_join(a, &p->plan.blockers.words, " "),
                                   .rule = "preflight"};
    bool asks = p->verdict.tier == TIER_RED && !(p->action.traits & TOOL_FORWARDS);
    put_text(result, "decision", failure.code ? "deny" : asks ? "ask" : "allow");
    put_text(result, "tier", tier_name(p->verdict.tier));
    put_text(result, "rule", failure.code ? failure.rule : p->verdict.rule);
    put_text(result, "approval", asks && !failure.code ? approval_name(p->verdict.approval) : NULL);
    put_text(result, "message", failure.code ? failure.message : p->plan.raised_because);
    return result_envelope(p);
}

void call_only_reads(struct call *c)
{
    passage_of(c)->recorded_as_read = true;
    passage_of(c)->only_reads = (passage_of(c)->action.traits & TOOL_MAY_READ) != 0;
}
