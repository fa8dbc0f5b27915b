/* What the gate would say to a call. Nothing is run or stored. */
#include "gate/describe.h"
#include "gate/steps.h"
#include "store/upkeep/sweep.h"

static bool judge(struct call_state *cs)
{
    if (!pipeline_admit(cs) || !pipeline_resolve(cs))
        return false;
    /* Only planning shows what the parts of a call need. */
    return (!cs->parts && !call_needs_plan(cs)) ||
           (store_sweep(&cs->work, cs->call.store) && pipeline_plan(cs) && pause_admits(cs));
}

json_t *gate_explain(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                     const json_t *arguments)
{
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    cs->explains = true;
    bool passes = judge(cs);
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

enum role gate_role_for(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                        const json_t *arguments)
{
    const struct registered_tool *found = gate_find(gate, tool);
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    if (!found || !found->on)
        return 0;
    cs->tool = found->tool;
    /* Arguments that are wrong are refused later, and leave the role at the tool's own. */
    return arguments_decode(cs) ? MAX(tool_role(cs->tool), cs->action.role) : tool_role(cs->tool);
}
