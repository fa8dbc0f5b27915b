/* The admin's program `approval.hook`. Whatever goes wrong with it is a block. */
#include "base/system/process.h"
#include "gate/steps.h"

static const char *const decisions[] = {
    [HOOK_APPROVES] = "approve", [HOOK_ASKS] = "ask", [HOOK_BLOCKS] = "block"};

static struct hook_answer read_answer(struct arena *a, const struct finished *done)
{
    const json_t *said = json_parse(a, done->output, NULL);

    if (done->timed_out)
        return (struct hook_answer){HOOK_BLOCKS, "it did not answer in time"};
    if (done->status != 0)
        return (struct hook_answer){HOOK_BLOCKS, arena_printf(a, "it ended with status %d", done->status)};
    for (enum hook_verdict verdict = HOOK_APPROVES; verdict <= HOOK_BLOCKS; verdict++)
        if (text_is(get_text(said, "decision"), decisions[verdict]))
            return (struct hook_answer){verdict, get_text(said, "reason")};
    return (struct hook_answer){HOOK_BLOCKS, "it printed no decision of approve, block or ask"};
}

json_t *hook_input(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    json_t *input = new_object(a);

    put_text(input, "tool_name", cs->tool->name);
    put(input, "tool_input",
        cs->action.traits & TOOL_HOOK_TEXT ? keep(a, json_text(json_compact(a, cs->arguments)))
                                           : cs->arguments);
    put(input, "plan", plan_view(cs, true));
    return input;
}

struct hook_answer hook_ask(struct work *w, const struct config *config, const struct stored_plan *plan,
                            json_t *input)
{
    struct arena *a = w->arena;
    struct finished done;

    put_text(get(input, "plan"), "id", plan->id);
    put_text(get(input, "plan"), "principal", plan->principal);
    if (!process_run(w, &(struct launch){WORDS(config->approval.hook), .keep_terminal = true},
                     bytes_of(arena_printf(a, "%s\n", json_compact(a, input))),
                     config_number(config, "approval", "hook_timeout", 45000), &done))
        return (struct hook_answer){HOOK_BLOCKS, work_clear_error(w), new_object(a)};
    struct hook_answer answer = read_answer(a, &done);
    answer.for_record = new_object(a);
    put_text(answer.for_record, "decision", decisions[answer.verdict]);
    put_text(answer.for_record, "reason", answer.reason);
    if (done.errors.length)
        put_bytes(answer.for_record, "stderr", done.errors);
    return answer;
}
