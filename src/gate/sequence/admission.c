/* From the steps as they were written to parts, with all the checks that need no host. */
#include "base/formats/ranges.h"
#include "gate/describe.h"
#include "gate/parts/rollout.h"
#include "gate/sequence/state.h"
#include "gate/tool/inventory.h"
#include "gate/tool/plan_steps.h"

#define PARTS_LIMIT 10000

const char *step_problem(struct arena *a, const struct gate *gate, const json_t *spelt)
{
    const struct registered_tool *entry = gate_find(gate, get_text(spelt, "tool"));

    if (entry && (entry->tool->steps || (entry->tool->traits & (TOOL_FORWARDS | TOOL_SET_UP))))
        return arena_printf(a, "%s cannot be a step: plans are not nested.", entry->tool->name);
    return expect_problem(a, get(spelt, "expect"));
}

static bool gives(const struct param *param, const json_t *arguments)
{
    EACH_MEMBER (key, value, arguments)
        if ((text_is(key, param->name) || text_in(key, param->aliases)) && !json_is_null(value))
            return true;
    return false;
}

const char *step_misspelling(struct arena *a, const struct gate *gate, const json_t *spelt)
{
    const char *name = get_text(spelt, "tool");
    const struct registered_tool *entry = gate_find(gate, name);
    struct words known = {0};

    EACH (other, &gate->tools)
        words_add(a, &known, other->tool->name);
    if (!entry)
        return arena_printf(a, "There is no tool %s. %s", name, text_suggest(a, name, &known));
    struct params params = tool_params(a, entry->tool);
    known = (struct words){0};
    EACH (param, &params) {
        if ((*param)->required && !gives(*param, get(spelt, "arguments")))
            return arena_printf(a, "%s needs %s.", name, (*param)->name);
        words_add(a, &known, (*param)->name);
        words_add_all(a, &known, (*param)->aliases);
    }
    EACH_MEMBER (key, value, get(spelt, "arguments"))
        if (!words_have(&known, key))
            return arena_printf(a, "%s has no argument %s. %s", name, key, text_suggest(a, key, &known));
    return NULL;
}

struct sequence_step *sequence_add_step(struct arena *a, struct sequence_steps *steps, size_t number)
{
    struct sequence_step *added = *PUSH(a, steps) = NEW(a, struct sequence_step);

    added->number = number;
    return added;
}

struct part *sequence_add_part(struct call_state *cs, struct sequence_step *of, const char *host,
                               const char *tool, const json_t *arguments)
{
    struct arena *a = cs->work.arena;
    struct part *part = parts_add(cs, host ? host : arena_printf(a, "step %zu", of->number), tool, arguments);

    *(part->step = NEW(a, struct step_part)) = (struct step_part){of, host};
    return *PUSH(a, &of->parts) = part;
}

const char *step_label(struct arena *a, const struct part *part)
{
    const struct sequence_step *of = part->step->of;

    return arena_printf(a, "Step %zu%s%s", of->number, of->group ? " on " : "", of->group ? part->name : "");
}

bool sequence_fail_at(struct call_state *cs, const char *label, const struct failure *failure)
{
    work_adopt(&cs->work, failure);
    /* Else a front would report the whole as a tool that does not exist. */
    if (text_is(failure->rule, "unknown_tool"))
        cs->work.failure.rule = "unknown_step";
    cs->work.failure.message = arena_printf(cs->work.arena, "%s: %s", label, cs->work.failure.message);
    return false;
}

static json_t *arguments_on_host(struct arena *a, const struct registered_tool *entry, const json_t *given,
                                 const json_t *host)
{
    json_t *arguments = given ? keep(a, json_copy((json_t *)given)) : new_object(a);

    for (const struct param *param = entry ? entry->tool->params : NULL; param && param->name; param++)
        if (param->type == PARAM_HOST && text_is(param->name, "host") && !gives(param, arguments))
            put(arguments, "host", host);
    return arguments;
}

/* A tool whose mode is `plan` by default is applied as a step, but one that is told not to run must not. */
static bool asks_for_dry_run(const struct call_state *call, const json_t *arguments)
{
    const char *mode = call->tool->mode_param;

    return call->options.dry_run && (!mode || get(arguments, mode) || get_bool(arguments, "dry_run"));
}

static void add_hosts(struct call_state *cs, struct sequence_step *added, const struct call_state *call)
{
    struct arena *a = cs->work.arena;
    struct words names = {0};

    inventory_adopt_all(&cs->call, &((const struct rollout *)call->parts)->hosts);
    words_extend(a, &cs->parts->gaps, &call->parts->gaps);
    if (call->parts->beyond_reach)
        cs->parts->beyond_reach = call->parts->beyond_reach;
    EACH (part, &call->parts->all) {
        sequence_add_part(cs, added, (*part)->name, (*part)->tool, (*part)->arguments);
        words_add(a, &names, (*part)->name);
    }
    added->group = ranges_text(a, &names);
}

/* It is admitted as a call of its own would be, which also tells what hosts it means. */
static bool add_step(struct call_state *cs, const json_t *spelt, const json_t *host)
{
    struct arena *a = cs->work.arena;
    struct sequence_steps *steps = &sequence_of(cs)->steps;
    struct sequence_step *added = sequence_add_step(a, steps, steps->count + 1);
    const char *tool = get_text(spelt, "tool"), *problem = step_problem(a, cs->call.gate, spelt);
    const json_t *arguments =
        arguments_on_host(a, gate_find(cs->call.gate, tool), get(spelt, "arguments"), host);
    struct call_state *call = call_new(a, cs->call.gate, cs->call.caller, tool, arguments);

    if (problem)
        work_fail(&call->work, ERR_INVALID_ARGUMENT, NULL, "%s" NEXT "Correct that step. Nothing was run.",
                  problem);
    else if (pipeline_admit(call) && asks_for_dry_run(call, arguments))
        work_fail(&call->work, ERR_INVALID_ARGUMENT, NULL,
                  "A step cannot be a dry run." NEXT "Give dry_run to the whole plan.");
    if (call->work.failure.code) {
        cs->verdict.tier = MAX(cs->verdict.tier, call->work.failure.rule ? call->verdict.tier : 0);
        return sequence_fail_at(cs, arena_printf(a, "Step %zu", added->number), &call->work.failure);
    }
    added->expect = json_object_size(get(spelt, "expect")) ? get(spelt, "expect") : NULL;
    added->within_seconds = get_int(spelt, "within");
    added->traits = call->action.traits;
    if (call->parts) {
        add_hosts(cs, added, call);
        return true;
    }
    if (call->host && !config_host(cs->call.config, call->host->name))
        inventory_adopt(&cs->call, call->host);
    sequence_add_part(cs, added, call->host ? call->host->name : NULL, call->tool->name, call->arguments);
    return true;
}

static bool add_steps(struct call_state *cs)
{
    const json_t *spelt = cs->tool->steps(&cs->call);

    sequence_of(cs)->rolls_back_on_failure = !text_is(get_text(spelt, "on_failure"), "stop");
    EACH_ITEM (one, get(spelt, "steps"))
        if (!add_step(cs, one, get(spelt, "host")))
            return false;
    return spelt != NULL;
}

bool sequence_admit(struct call_state *cs)
{
    if (!policy_judge(cs))
        return false;
    if (cs->undo_of)
        undo_steps_add(cs, get(cs->call.restore, "steps"), &sequence_of(cs)->steps, false);
    else if (!add_steps(cs))
        return false;
    if (cs->parts->beyond_reach)
        return deny(&cs->work, "hosts", "%s" NEXT "Name the hosts, or ask the admin for a wider token.",
                    cs->parts->beyond_reach);
    protect_prepare(cs);
    return cs->undo_of || cs->parts->all.count <= PARTS_LIMIT ||
           fail(&cs->work, ERR_INVALID_ARGUMENT,
                "These steps come to %zu calls over their hosts, and a plan holds at most 10,000." NEXT
                "Make a plan for each part of the group.",
                cs->parts->all.count);
}

/* It has no targets of its own. */
static bool resolve(struct call_state *cs)
{
    (void)cs;
    return true;
}

static const struct call_kind sequence_kind = {
    .admit = sequence_admit,
    .read = change_request,
    .resolve = resolve,
    .plan = sequence_plan,
    .run = sequence_run,
    .ask_hook = parts_ask_hook,
};

void sequence_adopt(struct call_state *cs)
{
    cs->parts = &NEW(cs->work.arena, struct sequence)->parts;
    cs->kind = &sequence_kind;
}

bool plan_is_sequence(const struct stored_plan *plan)
{
    return plan->has_parts && get(plan->view, "steps");
}
