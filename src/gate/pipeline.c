/*
 * The way of every call: admit, resolve, plan, run, finish. A read goes from resolve to run. A change leaves
 * for change.c, and only execute.c brings it back to run. No other file enters a tool's steps.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "gate/describe.h"
#include "gate/steps.h"
#include "gate/syslog.h"
#include "store/pins.h"

#define AFTER(stage) (1U << (stage))

static const unsigned stage_follows[] = {
    [STAGE_ADMITTED] = AFTER(STAGE_NEW),
    [STAGE_RESOLVED] = AFTER(STAGE_ADMITTED) | AFTER(STAGE_RESOLVED) | AFTER(STAGE_PLANNED),
    [STAGE_PLANNED] = AFTER(STAGE_RESOLVED),
    [STAGE_PERMITTED] = AFTER(STAGE_PLANNED),
    [STAGE_READING] = AFTER(STAGE_RESOLVED) | AFTER(STAGE_PERMITTED),
    [STAGE_CHANGING] = AFTER(STAGE_PERMITTED),
    [STAGE_DELEGATED] = AFTER(STAGE_ADMITTED) | AFTER(STAGE_RESOLVED) | AFTER(STAGE_PLANNED),
};

bool call_advance(struct call_state *cs, enum stage stage)
{
    if (!(stage_follows[stage] & AFTER(cs->stage)))
        return fail(&cs->work, ERR_INTERNAL, "The call cannot go from stage %d to stage %d." NEXT REPORT_IT,
                    cs->stage, stage);
    cs->stage = stage;
    return true;
}

bool call_has_begun(const struct call_state *cs)
{
    return cs->stage > STAGE_PERMITTED;
}

bool call_is_read(const struct call_state *cs)
{
    return cs->action.tier == TIER_GREEN || cs->only_reads;
}

bool call_needs_plan(const struct call_state *cs)
{
    if (cs->action.traits & TOOL_FORWARDS)
        return false;
    return !call_is_read(cs) || cs->verdict.tier == TIER_RED || cs->stored.id ||
           (cs->only_reads && cs->options.dry_run);
}

bool call_changes_nothing(const struct call *c)
{
    return call_is_read(call_state_of(c));
}

void call_only_reads(struct call *c)
{
    struct call_state *cs = call_state_of(c);

    cs->recorded_as_read = true;
    cs->only_reads = (cs->action.traits & TOOL_MAY_READ) != 0;
}

struct entry {
    struct call_state *cs;
    step *step;
};

static bool enter(void *context)
{
    const struct entry *entry = context;

    return entry->step(&entry->cs->call, entry->cs->args);
}

/* The one place where a tool's code runs. A step that the tool does not have counts as passed. */
static bool take_step(struct call_state *cs, step *own)
{
    struct entry entry = {cs, own};
    bool exceeded = false;

    if (!own || (cs->action.traits & TOOL_FORWARDS))
        return !own || enter(&entry);
    if (cs->stage == STAGE_CHANGING)
        return memory_count(&cs->work, enter, &entry);
    bool done = memory_bound(&cs->work, enter, &entry, &exceeded);
    /* It was cut off anywhere, so nothing that it left behind is used. */
    if (exceeded) {
        json_object_clear(cs->call.result);
        plan_begin(cs);
    }
    return done;
}

static bool admit_tool(struct call_state *cs)
{
    return caller_limits_admit(cs) && policy_judge(cs) && protect_as_spelt(cs);
}

static bool read_by_tool(struct call_state *cs)
{
    return pipeline_resolve(cs) && (call_needs_plan(cs) ? change_request(cs) : pipeline_run(cs));
}

static bool resolve_by_tool(struct call_state *cs)
{
    arguments_fill(cs);
    return take_step(cs, cs->tool->resolve) && caller_limits_admit(cs) && policy_judge(cs) &&
           protect_as_resolved(cs);
}

static bool plan_by_tool(struct call_state *cs)
{
    size_t judged = cs->plan.targets.count;

    if (!call_is_read(cs) && !cs->tool->verify && !(cs->action.traits & TOOL_NEEDS_NO_VERIFY))
        return fail(&cs->work, ERR_INTERNAL, "%s has no check of its effect, so it is not run." NEXT REPORT_IT,
                    cs->tool->name);
    return undo_admits(cs) && (call_is_read(cs) || take_step(cs, cs->tool->plan)) &&
           (cs->plan.targets.count == judged || (caller_limits_admit(cs) && protect_as_resolved(cs))) &&
           plan_complete(cs) && policy_judge(cs);
}

static bool run_tool(struct call_state *cs)
{
    if (!take_step(cs, cs->tool->run))
        return false;
    if (call_is_read(cs) || take_step(cs, cs->tool->verify))
        return true;
    struct failure failure = cs->work.failure;
    return failure.code != ERR_FAILED && failure.code != ERR_OUTCOME_UNKNOWN &&
           fail(&cs->work, ERR_OUTCOME_UNKNOWN,
                "The change was sent, but its effect could not be checked. %s" NEXT
                "Look at the target's state before trying again.",
                failure.message);
}

static const struct call_kind one_tool = {
    .admit = admit_tool,
    .read = read_by_tool,
    .resolve = resolve_by_tool,
    .plan = plan_by_tool,
    .run = run_tool,
};

struct call_state *call_new(struct arena *a, const struct gate *gate, const struct caller *caller,
                            const char *tool, const json_t *arguments)
{
    struct call_state *cs = NEW(a, struct call_state);

    *cs = (struct call_state){
        .call = {&cs->work, a, &gate->config, gate->store, gate, caller, .result = new_object(a)},
        .work = {a, .should_stop = caller->should_stop, .stop_context = caller->context},
        .kind = &one_tool,
        .began_ms = clock_steady_ms(),
        .asked_name = tool,
        .given = arguments,
        .verdict.tier = TIER_BLACK,
        .detail = new_object(a),
    };
    return cs;
}

bool pipeline_admit(struct call_state *cs)
{
    return registry_find_tool(cs) && policy_admits_role(cs, tool_role(cs->tool)) && arguments_decode(cs) &&
           policy_admits_role(cs, cs->action.role) && cs->kind->admit(cs) && call_advance(cs, STAGE_ADMITTED);
}

bool pipeline_resolve(struct call_state *cs)
{
    plan_begin(cs);
    return call_advance(cs, STAGE_RESOLVED) && cs->kind->resolve(cs);
}

bool pipeline_plan(struct call_state *cs)
{
    return cs->kind->plan(cs) && call_advance(cs, STAGE_PLANNED);
}

/* A tool that forwards does nothing itself and gets no permit. The call it makes has its own stages. */
bool pipeline_run(struct call_state *cs)
{
    return ((cs->action.traits & TOOL_FORWARDS) ||
            call_advance(cs, call_is_read(cs) ? STAGE_READING : STAGE_CHANGING)) &&
           cs->kind->run(cs);
}

json_t *pipeline_finish(struct call_state *cs)
{
    struct work aside = {cs->work.arena};

    if (!cs->recorded && !record_call(cs, &aside, record_outcome(cs)) &&
        !text_is(aside.failure.message, cs->work.failure.message))
        note(&cs->call, "This call is missing from the record. %s %s", aside.failure.message,
             aside.failure.hint);
    if (!cs->is_part) {
        pins_publish(&aside, cs->call.store);
        syslog_forward(&aside, cs->call.gate);
    }
    return result_envelope(cs);
}

static bool dispatch(struct call_state *cs)
{
    bool may_read = cs->action.tier == TIER_GREEN || (cs->action.traits & (TOOL_MAY_READ | TOOL_FORWARDS));

    return may_read && !cs->stored.id && !cs->undo_of ? cs->kind->read(cs) : change_request(cs);
}

bool pipeline_forward(struct call_state *outer, struct call_state *inner)
{
    if (pipeline_admit(inner)) {
        const char *reason = inner->stored.id ? inner->options.reason : outer->options.reason;

        inner->options = outer->options;
        inner->options.reason = reason;
        dispatch(inner);
    }
    outer->host = inner->host;
    outer->verbatim = inner->verbatim;
    outer->stored.id = inner->stored.id;
    const json_t *envelope = pipeline_finish(inner);
    return (!call_has_begun(inner) || call_advance(outer, STAGE_DELEGATED)) && result_adopt(outer, envelope);
}

json_t *gate_call(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                  const json_t *arguments)
{
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    if (pipeline_admit(cs))
        dispatch(cs);
    return pipeline_finish(cs);
}
