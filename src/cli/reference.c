/* The Markdown of docs/tools/, from the same structs as --help. */
#include "cli/command.h"

static void print_argument_row(struct arena *a, const char *prefix, const struct param *param)
{
    printf("| `%s%s` | %s%s | %s |\n", prefix, param->name, param_type_name(param),
           param->required ? ", required" : "", help_details(a, param));
    for (const struct param *member = param->members; member && member->name; member++)
        print_argument_row(a, arena_printf(a, "%s%s%s.", prefix, param->name, param->list ? "[]" : ""), member);
}

static void print_reference(struct arena *a, const struct tool *tool)
{
    struct params params = tool_params(a, tool);

    printf("\n## %s\n\n%s\n\n%s Example: `%s`\n", tool->name, tool->summary, help_weight(a, tool),
           tool->example);
    if (tool->params)
        puts("\n| Argument | Type | Meaning |\n|---|---|---|");
    EACH (param, &params)
        if (!param_is_option(tool, *param) || text_is((*param)->name, tool->mode_param))
            print_argument_row(a, "", *param);
}

static int reference(struct cli *cli, const json_t *flags)
{
    const char *name = get_text(flags, "toolset");

    if (!name) {
        for (const struct toolset *const *toolset = cli->catalogue->toolsets; *toolset; toolset++)
            puts((*toolset)->name);
        return 0;
    }
    printf(
        "# Tools: %s\n\n<!-- Made by scripts/reference from the tools' structs. -->\n\n"
        "Every change also takes the [arguments that steer the gate](../gate.md#arguments-of-every-change).\n",
        name);
    EACH (entry, &cli->catalogue->tools)
        if (text_is(entry->toolset->name, name))
            print_reference(cli->arena, entry->tool);
    return 0;
}

const struct subcommand command_reference = {
    "reference", NULL, WORDS("toolset"), FLAGS({"toolset", PARAM_TEXT, .help = "Without one, their names."}),
    reference};
