/* Subcommands that hand a call to the gate. */
#include "base/system/fs.h"
#include "cli/command.h"
#include "cli/render.h"
#include "http/remote.h"

#include <signal.h>

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

static bool was_interrupted(void *context)
{
    (void)context;
    return interrupted;
}

static void show_progress(void *context, int percent, const char *message)
{
    static char last[256];
    SCOPED(arena_done) struct arena scratch = {0};
    const char *line = percent < 0 ? message : arena_printf(&scratch, "%s (%d%%)", message, percent);

    (void)context;
    if (strncmp(line, last, sizeof last - 1) == 0)
        return;
    snprintf(last, sizeof last, "%s", line);
    render_text(&scratch, stderr, PAINT_DIM,
                arena_printf(&scratch, "... %s\n", text_swap(&scratch, line, "\n", ' ')));
}

struct caller cli_callbacks(struct cli *cli)
{
    return (struct caller){
        .context = cli, was_interrupted, show_progress, cli->yes || isatty(STDIN_FILENO) ? cli_ask : NULL};
}

struct caller cli_caller(struct cli *cli)
{
    struct caller caller = cli_callbacks(cli);

    caller.principal = fs_user(cli->arena);
    caller.role = cli->gate->config.role;
    caller.source = "user";
    caller.transport = "cli";
    caller.approver = true;
    return caller;
}

static json_t *call_params(struct cli *cli, const char *tool, const json_t *arguments)
{
    json_t *params = new_object(cli->arena);

    put_text(params, "tool", tool);
    put(params, "arguments", arguments);
    return params;
}

/* A gate elsewhere cannot ask during the call, so the question comes between two. The second runs the plan. */
static json_t *ask_and_repeat(struct cli *cli, const json_t *params, json_t *pending)
{
    if (!cli->yes && !get_bool(cli_admin(cli, "status", NULL), "approver"))
        return pending;
    json_t *decision = cli_review(cli, get_text(pending, "plan_id"), false, NULL);
    if (!envelope_error(decision))
        return cli_admin(cli, "call", params);
    put(decision, "plan_id", get(pending, "plan_id"));
    return envelope_error(decision) == ERR_APPROVAL_REQUIRED ? pending : decision;
}

int cli_call(struct cli *cli, const char *tool, const json_t *arguments)
{
    /* The first signal ends a read or a wait cleanly, and lets a change finish. A second one kills. */
    struct sigaction once = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    const json_t *params = call_params(cli, tool, arguments);

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    sigaction(SIGHUP, &once, NULL);
    json_t *envelope = cli_admin(cli, "call", params);
    if (remote_is_set() && envelope_error(envelope) == ERR_APPROVAL_REQUIRED && cli_callbacks(cli).ask)
        envelope = ask_and_repeat(cli, params, envelope);
    return cli_finish(cli, envelope);
}

static const json_t *given_arguments(struct cli *cli, const json_t *flags)
{
    struct bytes text = bytes_of(get(flags, "arguments") ? get_text(flags, "arguments") : "{}");
    const char *why = "they are larger than 4 MiB or cannot be read";
    const json_t *arguments = NULL;

    if (!text_is(text.data, "-") || fs_read_fd(cli->arena, STDIN_FILENO, 4 * MIB, &text) == 0)
        arguments = json_parse(cli->arena, text, &why);
    if (!arguments)
        work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
                  "The arguments are not acceptable JSON: %s." NEXT
                  "Write them like '{\"host\":\"local\"}', in single quotes.",
                  why);
    return arguments;
}

static const char *given_tool(struct cli *cli, const json_t *flags)
{
    return text_swap(cli->arena, get_text(flags, "tool"), " -", '_');
}

static int call(struct cli *cli, const json_t *flags)
{
    const json_t *arguments = given_arguments(cli, flags);

    return arguments ? cli_call(cli, given_tool(cli, flags), arguments) : cli_fail(cli);
}

static const struct param call_flags[] = {
    {"tool", PARAM_TEXT, .required = true, .help = "Its name."},
    {"arguments", PARAM_TEXT, .help = "A JSON object, or - to read it from standard input."},
    {0},
};

const struct subcommand command_call = {"call", "Run any tool with JSON arguments", WORDS("tool", "arguments"),
                                        call_flags, call};

static int explain(struct cli *cli, const json_t *flags)
{
    const json_t *arguments = given_arguments(cli, flags);

    if (!arguments)
        return cli_fail(cli);
    json_t *envelope = cli_admin(cli, "explain", call_params(cli, given_tool(cli, flags), arguments));
    const json_t *config = envelope_error(envelope) ? NULL : cli_admin(cli, "config", NULL);
    EACH_ITEM (gate, get(config, "outdated"))
        push_text(put_array(envelope, "notes"),
                  arena_printf(cli->arena, "%s %s", get_text(gate, "problem"), get_text(gate, "fix")));
    return cli_finish(cli, envelope);
}

const struct subcommand command_explain = {
    "explain", "Say whether a call would run, ask or be refused, without running it",
    WORDS("tool", "arguments"), call_flags, explain};

static int tools(struct cli *cli, const json_t *flags)
{
    return cli_finish(cli, cli_admin(cli, "tools", flags));
}

const struct subcommand command_tools = {"tools", "List the tools that are switched on, with tier and role",
                                         .run = tools};
