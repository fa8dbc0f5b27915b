#include "base/formats/utf8.h"
#include "host/shell/run/running.h"
#include "toolsets/linux/free_form.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/typed_calls.h"

/* Enough to tell which command a result belongs to. */
#define ECHO_LIMIT 40

struct execute_args {
    const struct host *host;
    const char *command;
    int64_t timeout;
    struct judged_command judged;
    struct free_form free_form;
};

static void suggest_typed_calls(struct call *c, const char *command)
{
    const json_t *calls = typed_calls_for(c->arena, command);
    size_t count = json_array_size(calls), number = 0;

    EACH_ITEM (one, calls)
        if (!call_is_offered(c, get_text(one, "tool")))
            return;
    EACH_ITEM (one, calls)
        suggest_call(c,
                     count == 1 ? "Does the same, with a plan and a check."
                                : arena_printf(c->arena, "Step %zu of %zu.", ++number, count),
                     get_text(one, "tool"), get(one, "arguments"));
    if (count && c->w->failure.code)
        c->w->failure.hint = arena_printf(c->arena, "Send the call%s in suggested_actions instead. %s",
                                          count == 1 ? "" : "s", c->w->failure.hint);
}

static bool execute_resolve(struct call *c, void *args)
{
    struct execute_args *a = args;

    a->free_form = (struct free_form){a->host, a->command, a->timeout};
    if (c->restore) {
        target_add(c, RESOURCE_HOST, a->host, a->host->name);
        return true;
    }
    plan_describe(c, "Run on %s: %s", a->host->name, a->command);
    bool judged = command_judge(c, a->host, a->command, &a->judged);
    if (judged ? a->judged.blocklisted : text_is(c->w->failure.rule, "commands.unlisted"))
        suggest_typed_calls(c, a->command);
    return judged;
}

static bool is_free_form(const struct execute_args *a)
{
    return a->judged.unlisted && !a->host->root;
}

static bool execute_plan(struct call *c, void *args)
{
    struct execute_args *a = args;

    if (c->restore)
        return free_form_plan_undo(c, &a->free_form);
    json_t *change = plan_change(c, "modify", "host", a->host->name);
    put_text(change, "command", a->command);
    command_plan(c, &a->judged);
    return !is_free_form(a) || free_form_plan(c, &a->free_form, change);
}

static bool execute_run(struct call *c, void *args)
{
    struct execute_args *a = args;

    if (c->restore)
        return free_form_undo(c, &a->free_form);
    put_text(c->result, "node", a->host->name);
    size_t echoed = utf8_fit(bytes_of(a->command), ECHO_LIMIT);
    put_printf(c->result, "command", "%.*s%s", (int)echoed, a->command, a->command[echoed] ? "..." : "");
    return is_free_form(a) ? free_form_run(c, &a->free_form, &a->judged)
                           : command_run(c, &(struct place){a->host}, &a->judged, a->timeout);
}

const struct tool tool_execute_ssh = {
    .name = "execute_ssh",
    .summary = "Run a shell command or script. Reads run at once, with pipes, $(...), if and for; the rest is "
               "refused or asks.",
    .example = "{\"host\":\"local\",\"command\":\"df -h | sort -k5 -rn | head\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_MAY_READ | TOOL_FREE_FORM,
    PARAMS(struct execute_args, {HOST_FIELD(struct execute_args)},
           {FIELD(struct execute_args, command), .aliases = WORDS("cmd"), .required = true, .free_text = true,
            .help = "For sh."},
           {FIELD(struct execute_args, timeout), .preset = "30000", .min = 100, .max = 600000,
            .help = "In ms, 100 to 600000."}),
    .resolve = execute_resolve,
    .plan = execute_plan,
    .run = execute_run,
    .fields = WORDS("exitCode", "stdout", "stderr"),
};
