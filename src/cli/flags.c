/* Words of a command line, turned into the same JSON that any other front sends. */
#include "base/formats/utf8.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "gate/tool/interview.h"

struct grammar grammar_of_tool(struct arena *a, const struct tool *tool)
{
    struct grammar grammar = {text_swap(a, tool->name, "_", ' '), tool_params(a, tool), .open = true};

    EACH (flag, &grammar.flags)
        if ((*flag)->required || (*flag)->operand)
            words_add(a, &grammar.operands, (*flag)->name);
    return grammar;
}

struct grammar grammar_of_subcommand(const struct cli *cli, const struct subcommand *subcommand)
{
    struct arena *a = cli->arena;
    struct grammar grammar = {subcommand->name, .operands = words_of(a, subcommand->operands)};

    for (const struct param *flag = subcommand->flags; flag && flag->name; flag++)
        *PUSH(a, &grammar.flags) = flag;
    for (const struct toolset *const *set = cli->toolsets; subcommand->interviews && *set; set++)
        for (const struct param *flag = (*set)->interviewer ? (*set)->interviewer->flags : NULL;
             flag && flag->name; flag++)
            *PUSH(a, &grammar.flags) = flag;
    return grammar;
}

const char *flag_spelling(struct arena *a, const struct param *param)
{
    return arena_printf(a, "--%s", text_swap(a, param->name, "_", '-'));
}

int flags_take_common(struct cli *cli, const char *const words[])
{
    bool *toggle = text_is(*words, "--json")                ? &cli->json
                   : text_in(*words, WORDS("--yes", "-y"))  ? &cli->yes
                   : text_in(*words, WORDS("--help", "-h")) ? &cli->help
                                                            : NULL;

    if (toggle)
        return *toggle = true;
    if (!text_is(*words, "--config") && !text_starts(*words, "--config="))
        return 0;
    cli->config_file = strchr(*words, '=') ? strchr(*words, '=') + 1 : words[1];
    if (cli->config_file && *cli->config_file)
        return strchr(*words, '=') ? 1 : 2;
    work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL, "--config needs a file." NEXT "Write --config FILE.");
    return -1;
}

struct parse {
    struct cli *cli;
    const struct grammar *grammar;
    json_t *flags;
    const char *const *words;
};

static const struct param *flag_named(const struct grammar *grammar, const char *name)
{
    EACH (flag, &grammar->flags)
        if (text_is((*flag)->name, name) || text_in(name, (*flag)->aliases))
            return *flag;
    return NULL;
}

static bool refuse(struct parse *p, const char *problem)
{
    return fail(p->cli->w, ERR_INVALID_ARGUMENT, "%s" NEXT "See `opsgate %s --help`.", problem,
                p->grammar->name);
}

static bool set(struct parse *p, const struct param *flag, const char *name, struct bytes value)
{
    struct arena *a = p->cli->arena;
    bool yes;

    name = flag ? flag->name : name;
    if (!utf8_valid(value))
        return refuse(p, arena_printf(a, "The value of %s is not UTF-8 text.", name));
    bool adds = flag && (flag->type == PARAM_WORDS || flag->list) && *value.data != '[';
    if (get(p->flags, name) && !(adds && json_is_array(get(p->flags, name))))
        return refuse(p, arena_printf(a, "%s is given twice.", name));
    if (adds) {
        json_t *list = put_array(p->flags, name);
        struct words items =
            flag->list || flag->free_text ? words_of(a, WORDS(value.data)) : text_split(a, value.data, ",");

        EACH (item, &items)
            push_text(list, *item);
        return true;
    }
    if (flag && flag->type == PARAM_BOOL && text_to_bool(value.data, &yes))
        put_bool(p->flags, name, yes);
    else if (flag && !p->grammar->open &&
             (flag->type == PARAM_BOOL || (flag->choices && !text_in(value.data, flag->choices))))
        return fail(p->cli->w, ERR_INVALID_ARGUMENT, "%s cannot be %s." NEXT "%s", name, value.data,
                    text_suggest(
                        a, value.data,
                        (struct words[]){words_of(a, flag->choices ? flag->choices : WORDS("true", "false"))}));
    else if (flag && !p->grammar->open && flag->syntax && flag->syntax(value.data))
        return refuse(p, arena_printf(a, "%s must be %s.", name, flag->syntax(value.data)));
    else
        put_bytes(p->flags, name, value);
    return true;
}

/* --content-file PATH keeps long or secret text out of the argument list. */
static bool set_from_file(struct parse *p, const struct param *flag, const char *path)
{
    struct arena *a = p->cli->arena;
    struct bytes text;
    int status =
        text_is(path, "-") ? fs_read_fd(a, STDIN_FILENO, 4 * MIB, &text) : fs_read(a, path, 4 * MIB, &text);

    return status < 0 ? refuse(p, arena_printf(a, "Cannot read %s: %s.", path, strerror(-status)))
                      : set(p, flag, NULL, text);
}

static bool refuse_flag(struct parse *p, const char *word)
{
    struct words known = {0};

    EACH (flag, &p->grammar->flags)
        if (!words_have(&p->grammar->operands, (*flag)->name))
            words_add(p->cli->arena, &known, flag_spelling(p->cli->arena, *flag));
    words_add_all(p->cli->arena, &known, WORDS("--json", "--config", "--yes", "--help"));
    return fail(p->cli->w, ERR_INVALID_ARGUMENT, "opsgate %s has no flag %s." NEXT "%s", p->grammar->name, word,
                text_suggest(p->cli->arena, word, &known));
}

static bool take_flag(struct parse *p)
{
    struct arena *a = p->cli->arena;
    const char *word = *p->words++, *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    const char *name = text_swap(a, arena_strndup(a, word + 2, strcspn(word + 2, "=")), "-", '_');
    const struct param *flag = flag_named(p->grammar, name),
                       *negated = flag_named(p->grammar, text_after(name, "no_"));
    const struct param *filed = !flag && text_ends(name, "_file")
                                    ? flag_named(p->grammar, arena_strndup(a, name, strlen(name) - 5))
                                    : NULL;

    if (!flag && !value && negated && negated->type == PARAM_BOOL)
        return set(p, negated, NULL, bytes_of("false"));
    if (!flag && !filed && !p->grammar->open)
        return refuse_flag(p, word);
    /* A switch takes only a following true or false, so that it never swallows an operand. */
    bool is_switch = flag ? flag->type == PARAM_BOOL : !filed && (!*p->words || text_starts(*p->words, "--"));
    if (!value && is_switch && !text_in(*p->words, WORDS("true", "false")))
        value = "true";
    if (!value && !*p->words)
        return refuse(p, arena_printf(a, "%s needs a value.", word));
    value = value ? value : *p->words++;
    return filed ? set_from_file(p, filed, value) : set(p, flag, name, bytes_of(value));
}

static bool take_operands(struct parse *p, const struct words *operands)
{
    size_t next = 0;

    EACH (name, &p->grammar->operands)
        if (!get(p->flags, *name) && next < operands->count &&
            !set(p, flag_named(p->grammar, *name), NULL, bytes_of(operands->items[next++])))
            return false;
    if (next < operands->count)
        return refuse(p, arena_printf(p->cli->arena, "`%s` is one word too many.", operands->items[next]));
    EACH (flag, &p->grammar->flags)
        if (!p->grammar->open && (*flag)->required && !get(p->flags, (*flag)->name))
            return refuse(
                p, arena_printf(p->cli->arena, "opsgate %s needs its %s.", p->grammar->name, (*flag)->name));
    return true;
}

json_t *flags_parse(struct cli *cli, const struct grammar *grammar, const char *const words[])
{
    struct parse p = {cli, grammar, new_object(cli->arena), words};
    struct words operands = {0};
    bool valid = true;

    while (valid && *p.words && !text_is(*p.words, "--")) {
        int taken = flags_take_common(cli, p.words);

        if (taken)
            valid = taken > 0 && (p.words += taken);
        else if (text_starts(*p.words, "--"))
            valid = take_flag(&p);
        else if (**p.words == '-' && (*p.words)[1])
            valid = refuse_flag(&p, *p.words);
        else
            words_add(cli->arena, &operands, *p.words++);
    }
    for (const char *const *rest = p.words; !valid && *rest; rest++)
        cli->json |= text_is(*rest, "--json");
    if (valid && *p.words)
        words_add_all(cli->arena, &operands, p.words + 1);
    return valid && take_operands(&p, &operands) ? p.flags : NULL;
}

const char *syntax_count(const char *text)
{
    int64_t count;

    return text_to_int(text, &count) && count >= 0 ? NULL : "a whole number from 0 up";
}
