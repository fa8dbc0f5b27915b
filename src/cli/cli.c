#include "cli/cli.h"

#include "base/memory.h"
#include "base/system/process.h"
#include "cli/command.h"
#include "cli/render.h"
#include "http/remote.h"
#include "redact/redact.h"
#include "transport/shell/host.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

const struct subcommand *const subcommands[] = {
    &command_init,    &command_serve,      &command_connect,  &command_doctor,
    &command_plans,   &command_approve,    &command_deny,     &command_grants,
    &command_console, &command_pause,      &command_resume,   &command_token,
    &command_log,     &command_store,      &command_tools,    &command_call,
    &command_explain, &command_completion, &command_complete, &command_reference,
    &command_manual,  &command_interface,  &command_run_job,  NULL,
};

bool cli_open_gate(struct cli *cli)
{
    return (cli->gate = gate_open(cli->w, cli->config_file, cli->toolsets)) != NULL;
}

int cli_finish(struct cli *cli, const json_t *envelope)
{
    if (cli->gathered)
        json_object_update(cli->gathered, (json_t *)envelope);
    else if (cli->json)
        render_json(cli->arena, envelope);
    else
        render_envelope(cli->arena, envelope);
    return error_exit_status(envelope_error(envelope));
}

json_t *cli_failure(struct cli *cli)
{
    json_t *envelope = envelope_of_failure(cli->arena, &cli->w->failure);

    redact_json(envelope);
    return envelope;
}

int cli_fail(struct cli *cli)
{
    return cli_finish(cli, cli_failure(cli));
}

json_t *cli_success(struct cli *cli, const char *format, ...)
{
    json_t *envelope = new_object(cli->arena);

    put_bool(envelope, "success", true);
    put_text(envelope, "message", FORMATTED(cli->arena, format));
    return envelope;
}

const struct tool *cli_find_tool(struct cli *cli, const char *const words[], size_t *ret_used)
{
    const struct tool *longest = NULL;
    struct buf name = {cli->arena};

    for (size_t i = 0; i < 6 && words[i] && *words[i] != '-'; i++) {
        buf_printf(&name, "%s%s", i ? "_" : "", text_swap(cli->arena, words[i], " -.", '_'));
        const struct registered_tool *entry = gate_find(cli->catalogue, buf_text(&name));
        if (entry) {
            longest = entry->tool;
            *ret_used = i + 1;
        }
    }
    return longest;
}

const struct subcommand *cli_find_subcommand(const char *name)
{
    for (const struct subcommand *const *one = subcommands; *one; one++)
        if (text_is((*one)->name, name))
            return *one;
    return NULL;
}

static int run_tool(struct cli *cli, const struct tool *tool, const char *const words[])
{
    struct grammar grammar = grammar_of_tool(cli->arena, tool);
    const json_t *arguments = flags_parse(cli, &grammar, words);

    if (!cli->help)
        return arguments ? cli_call(cli, tool->name, arguments) : cli_fail(cli);
    help_tool(cli, tool);
    return 0;
}

static int run_subcommand(struct cli *cli, const struct subcommand *subcommand, const char *const words[])
{
    struct grammar grammar = grammar_of_subcommand(cli, subcommand);
    const json_t *flags = flags_parse(cli, &grammar, words);

    if (!cli->help)
        return flags ? subcommand->run(cli, flags) : cli_fail(cli);
    help_subcommand(cli, subcommand);
    return 0;
}

static int refuse_unknown(struct cli *cli, const char *const words[])
{
    struct words known = {0};
    const char *typed =
        words[1] && *words[1] != '-' ? arena_printf(cli->arena, "%s %s", words[0], words[1]) : words[0];

    if (typed == words[0] && help_family(cli, typed))
        return cli->help ? 0 : 2;
    for (const struct subcommand *const *one = subcommands; *one; one++)
        if ((*one)->summary)
            words_add(cli->arena, &known, (*one)->name);
    const char *nearest = text_nearest(words[0], &known);
    EACH (entry, &cli->catalogue->tools)
        words_add(cli->arena, &known, text_swap(cli->arena, entry->tool->name, "_", ' '));
    nearest = text_nearest(typed, &known) ? text_nearest(typed, &known) : nearest;
    for (; *words; words++)
        cli->json |= text_is(*words, "--json");
    work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL, "There is no command or tool `%s`." NEXT "%s", typed,
              nearest ? arena_printf(cli->arena, "Did you mean `opsgate %s`?", nearest)
                      : "`opsgate --help` lists them.");
    return cli_fail(cli);
}

/* Only the config knows these. A gate elsewhere has its own, which `opsgate call` reaches. */
static int run_runbook(struct cli *cli, const char *const words[])
{
    size_t used = 0;

    for (const char *const *word = words; *word && !text_is(*word, "--"); word++)
        if (flags_take_common(cli, word) < 0)
            return cli_fail(cli);
    if (remote_is_set())
        return refuse_unknown(cli, words);
    if (!cli_open_gate(cli))
        return cli_fail(cli);
    cli->catalogue = cli->gate;
    const struct tool *tool = cli_find_tool(cli, words, &used);
    return tool ? run_tool(cli, tool, words + used) : refuse_unknown(cli, words);
}

static int dispatch(struct cli *cli, const char *const words[])
{
    size_t used = 0;

    for (int taken; *words && (taken = flags_take_common(cli, words)); words += taken)
        if (taken < 0)
            return cli_fail(cli);
    if (text_is(*words, "help")) {
        cli->help = true;
        words++;
    }
    if (!*words) {
        help_overview(cli, cli->help);
        return 0;
    }
    if (text_in(*words, WORDS("--version", "-V", "version")))
        return puts("opsgate " OPSGATE_VERSION) < 0;
    const struct tool *tool = cli_find_tool(cli, words, &used);
    if (tool)
        return run_tool(cli, tool, words + used);
    const struct subcommand *subcommand = cli_find_subcommand(*words);
    return subcommand ? run_subcommand(cli, subcommand, words + 1) : run_runbook(cli, words);
}

/* Else a file or a host's pipe would get such a number, and what is printed. Writes to these still fail. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            abort();
}

/* A reader that has left, as `head` does, has lost nothing that it wanted. */
static bool output_was_lost(void)
{
    return (fflush(stdout) != 0 || ferror(stdout)) && poll(&(struct pollfd){STDOUT_FILENO}, 1, 0) == 0;
}

int cli_main(int argc, char **argv, const struct toolset *const toolsets[])
{
    SCOPED(arena_done) struct arena arena = {0};
    struct work w = {&arena};
    struct cli cli = {&w, &arena, toolsets, gate_catalogue(&arena, toolsets)};

    /* A closed pipe and a file size limit are errors to report, not reasons to die halfway through a change. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    fill_closed_streams();
    process_keep_private();
    memory_set_up();
    int status = dispatch(&cli, (const char *const *)argv + (argc > 0));
    hosts_hang_up(0);
    if (output_was_lost()) {
        fputs("opsgate: the output could not be written. Check where it goes, and the room there.\n", stderr);
        return status ? status : 1;
    }
    return status;
}
