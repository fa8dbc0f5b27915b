/* The shell's script only passes the line back to `opsgate complete`, so it never goes out of date. */
#include "cli/command.h"
#include "gate/tool/inventory.h"

static int completion(struct cli *cli, const json_t *flags)
{
    const char *shell = get_text(flags, "shell");

    (void)cli;
    if (text_is(shell, "fish"))
        return puts("complete -c opsgate -a '(opsgate complete -- (commandline -cp))'") < 0;
    if (text_is(shell, "zsh"))
        /* It works both sourced and as a file in $fpath, where it is the function's own body. */
        return puts("#compdef opsgate\n"
                    "_opsgate() { compadd -- ${(f)\"$(opsgate complete -- \"${words[1,CURRENT-1]} $PREFIX\" "
                    "2>/dev/null)\"} || _files }\n"
                    "if [[ $funcstack[1] == _opsgate ]]; then _opsgate; else\n"
                    "  (( $+functions[compdef] )) || { autoload -U compinit && compinit }\n"
                    "  compdef _opsgate opsgate\n"
                    "fi") < 0;
    return puts("_opsgate() { COMPREPLY=($(opsgate complete -- \"${COMP_LINE:0:COMP_POINT}\" 2>/dev/null)); }\n"
                "complete -o default -F _opsgate opsgate") < 0;
}

const struct subcommand command_completion = {
    "completion", "Print the completion script for a shell", WORDS("shell"),
    FLAGS(
        {"shell", PARAM_TEXT, .required = true, .choices = WORDS("bash", "zsh", "fish"), .help = "The shell."}),
    completion};

static struct words next_name_words(struct cli *cli, const struct words *typed)
{
    const char *prefix =
        typed->count ? arena_printf(cli->arena, "%s_", words_join(cli->arena, typed, "_")) : "";
    struct words words = {0};

    for (const struct subcommand *const *one = subcommands; !typed->count && *one; one++)
        if ((*one)->summary)
            words_add(cli->arena, &words, (*one)->name);
    EACH (entry, &cli->catalogue->tools) {
        const char *rest = text_after(entry->tool->name, prefix);

        if (rest)
            words_add_once(cli->arena, &words, arena_strndup(cli->arena, rest, strcspn(rest, "_")));
    }
    return words;
}

static struct words values_of(struct cli *cli, const struct param *flag)
{
    struct words values = words_of(cli->arena, flag->choices);

    if (text_in(flag->name, WORDS("host", "server")) && cli_open_gate(cli)) {
        struct inventory all = inventory_list(cli->w, cli->gate, INVENTORY_KNOWN);

        EACH (host, &all.hosts)
            if (text_is(flag->name, "host") || host->aliases.count)
                words_add(cli->arena, &values, host->name);
    }
    if (text_is(flag->name, "tool"))
        EACH (entry, &cli->catalogue->tools)
            words_add(cli->arena, &values, entry->tool->name);
    return values;
}

static struct words candidates(struct cli *cli, const struct words *typed, const char *partial)
{
    struct arena *a = cli->arena;
    struct words found = next_name_words(cli, typed);
    size_t used;
    const struct tool *tool = cli_find_tool(cli, words_argv(a, typed), &used);
    const struct subcommand *subcommand = typed->count ? cli_find_subcommand(typed->items[0]) : NULL;

    if (!tool && !subcommand)
        return found;
    struct grammar grammar = tool ? grammar_of_tool(a, tool) : grammar_of_subcommand(cli, subcommand);
    EACH (flag, &grammar.flags) {
        bool is_operand = words_have(&grammar.operands, (*flag)->name);

        if ((*flag)->type != PARAM_BOOL && text_is(typed->items[typed->count - 1], flag_spelling(a, *flag)))
            return values_of(cli, *flag);
        if (is_operand && *partial != '-')
            words_extend(a, &found, (struct words[]){values_of(cli, *flag)});
        else if (*partial == '-' && (tool || !is_operand))
            words_add(a, &found, flag_spelling(a, *flag));
    }
    if (*partial == '-')
        words_add_all(a, &found, WORDS("--json", "--yes", "--config", "--help"));
    return found;
}

static int complete(struct cli *cli, const json_t *flags)
{
    const char *line = get_text(flags, "line");
    struct words typed = text_split(cli->arena, strchr(line, ' '), " ");
    const char *partial = typed.count && !text_ends(line, " ") ? typed.items[--typed.count] : "";
    struct words found = candidates(cli, &typed, partial);

    EACH (word, &found)
        if (text_starts(*word, partial))
            puts(*word);
    return 0;
}

const struct subcommand command_complete = {
    "complete", NULL, WORDS("line"), FLAGS({"line", PARAM_TEXT, .required = true, .help = "Up to the cursor."}),
    complete};
