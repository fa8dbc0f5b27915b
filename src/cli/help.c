#include "cli/command.h"
#include "cli/render.h"

static void print_entry(struct cli *cli, const char *name, const char *text)
{
    render_text(cli->arena, stdout, PAINT_BOLD, arena_printf(cli->arena, "  %-26s", name));
    printf(" %s\n", text);
}

static void print_tool(struct cli *cli, const struct tool *tool)
{
    print_entry(cli, text_swap(cli->arena, tool->name, "_", ' '),
                arena_strndup(cli->arena, tool->summary, strcspn(tool->summary, ".;")));
}

void help_overview(struct cli *cli, bool with_tools)
{
    const struct toolset *toolset = NULL;

    puts("opsgate lets an AI model run your infrastructure without being able to wreck it.\n");
    print_entry(cli, "opsgate health run check", "Check this machine");
    print_entry(cli, "opsgate init", "Add your hosts and your MCP client, by answering questions");
    print_entry(cli, "opsgate connect CLIENT", "Set up Claude Code, Cursor, Codex or another MCP client");
    print_entry(cli, "opsgate approve", "Review the changes that wait for you");
    print_entry(cli, "opsgate plan undo ID", "Take a change back");
    print_entry(cli, "opsgate log", "See everything that was asked and done");
    print_entry(cli, "opsgate doctor", "Check the config and each host");
    if (!with_tools) {
        print_entry(cli, "opsgate --help", "List all commands and tools");
        return;
    }
    puts("\nUsage: opsgate [--config FILE] [--json] [--yes] COMMAND or TOOL [FLAGS]\n\nCommands:");
    for (const struct subcommand *const *one = subcommands; *one; one++)
        if ((*one)->summary)
            print_entry(cli, (*one)->name, (*one)->summary);
    EACH (entry, &cli->catalogue->tools) {
        if (entry->toolset != toolset)
            printf("\nTools (%s):\n", (toolset = entry->toolset)->name);
        print_tool(cli, entry->tool);
    }
    puts("\n--json prints the result as JSON, and --yes approves a change in your name. Each has its own "
         "--help.");
}

bool help_family(struct cli *cli, const char *word)
{
    const char *prefix = arena_printf(cli->arena, "%s_", word);
    bool any = false;

    EACH (entry, &cli->catalogue->tools)
        if (text_starts(entry->tool->name, prefix)) {
            print_tool(cli, entry->tool);
            any = true;
        }
    return any;
}

const char *help_details(struct arena *a, const struct param *param)
{
    struct words choices = words_of(a, param->choices), aliases = words_of(a, param->aliases);
    struct buf text = {a};

    buf_add(&text, param_help(param));
    if (choices.count)
        buf_printf(&text, " One of %s.", words_join(a, &choices, ", "));
    if (param->preset)
        buf_printf(&text, " Default: `%s`.", param->preset);
    if (aliases.count)
        buf_printf(&text, " Also spelt %s.", words_join(a, &aliases, ", "));
    return buf_text(&text);
}

const char *help_usage(struct arena *a, const struct grammar *grammar)
{
    struct buf line = {a};

    buf_printf(&line, "opsgate %s", grammar->name);
    EACH (flag, &grammar->flags)
        if (words_have(&grammar->operands, (*flag)->name))
            buf_printf(&line, (*flag)->required ? " <%s>" : " [%s]", (*flag)->name);
    buf_add(&line, grammar->flags.count > grammar->operands.count ? " [flags]" : "");
    return buf_text(&line);
}

const char *help_flag(struct arena *a, const struct grammar *grammar, const struct param *flag)
{
    const char *value = flag->type == PARAM_BOOL                              ? ""
                        : flag->type == PARAM_INT || flag->type == PARAM_REAL ? " N"
                        : flag->type == PARAM_WORDS                           ? " A,B"
                        : flag->type == PARAM_JSON                            ? " JSON"
                                                                              : " TEXT";

    return !grammar->open && words_have(&grammar->operands, flag->name)
               ? flag->name
               : arena_printf(a, "%s%s", flag_spelling(a, flag), value);
}

static void print_grammar(struct cli *cli, const struct grammar *grammar)
{
    struct arena *a = cli->arena;

    printf("\nUsage: %s\n\n", help_usage(a, grammar));
    EACH (each, &grammar->flags) {
        const struct param *flag = *each;

        print_entry(cli, help_flag(a, grammar, flag), help_details(a, flag));
        if (flag->free_text)
            print_entry(cli, arena_printf(a, "%s-file PATH", flag_spelling(a, flag)),
                        "The same from a file, or with - from standard input.");
    }
}

const char *help_weight(struct arena *a, const struct tool *tool)
{
    struct words parts = {0};

    for (const struct action *one = tool->actions; one && one->name; one++)
        words_addf(a, &parts, "%s is %s (%s)", one->name, tier_name(one->tier),
                   role_name(tool_action(tool, one->name).role));
    return arena_printf(a, "%s.%s%s",
                        parts.count ? arena_printf(a, "Tiers and roles: %s", words_join(a, &parts, ", "))
                                    : arena_printf(a, "Tier %s, role %s", tier_name(tool_tier(tool)),
                                                   role_name(tool_role(tool))),
                        tool_traits(tool) & TOOL_JOB ? " Runs as a job." : "",
                        tool->traits & TOOL_DESTROYS ? " Safe mode refuses it." : "");
}

void help_tool(struct cli *cli, const struct tool *tool)
{
    struct grammar grammar = grammar_of_tool(cli->arena, tool);

    printf("%s\n%s\n", tool->summary, help_weight(cli->arena, tool));
    print_grammar(cli, &grammar);
    printf("\nExample: opsgate call %s %s\n", tool->name, shell_word(cli->arena, tool->example));
}

void help_subcommand(struct cli *cli, const struct subcommand *subcommand)
{
    struct grammar grammar = grammar_of_subcommand(cli, subcommand);

    printf("%s.\n", subcommand->summary ? subcommand->summary : "For opsgate's own use");
    print_grammar(cli, &grammar);
}
