/* The commands of the shell itself. None of them reaches a host, but for cd's look at its folder. */
#include "base/formats/path.h"
#include "host/shell/script/fields.h"
#include "host/shell/script/shell.h"

#define PATH_BYTES 4096

struct builtin_call {
    struct shell *shell;
    const struct node *node;
    const char *name;
    struct phrase operands;
};

static bool refuse_word(const struct builtin_call *b, const char *word)
{
    return shell_refuse(b->shell, "`%s %s` is a form that opsgate does not follow", b->name, word);
}

static bool do_nothing(const struct builtin_call *b)
{
    return !b->shell->flow;
}

static bool set_option(struct scope *scope, const char *name, bool on)
{
    if (text_in(name, WORDS("e", "errexit")))
        scope->errexit = on;
    else if (text_in(name, WORDS("u", "nounset")))
        scope->nounset = on;
    else if (text_is(name, "pipefail"))
        scope->pipefail = on;
    else /* It concerns only traps. */
        return text_is(name, "E");
    return true;
}

static bool do_set(const struct builtin_call *b)
{
    for (size_t i = 0; i < b->operands.count; i++) {
        const char *word = b->operands.items[i].text;

        if (!text_matches(word, "[-+]?*"))
            return refuse_word(b, word);
        for (const char *letter = word + 1; *letter; letter++) {
            const char alone[] = {*letter, '\0'};
            const char *name =
                *letter == 'o' && i + 1 < b->operands.count ? b->operands.items[++i].text : alone;

            if (!set_option(b->shell->scope, name, *word == '-'))
                return refuse_word(b, word);
        }
    }
    return b->operands.count || shell_refuse(b->shell, "`set` alone prints the environment");
}

void builtin_shadow(struct shell *sh, struct variables *shadowed, const char *name)
{
    const struct variable *outer = variable_find(&sh->scope->variables, name);

    if (shadowed && !variable_find(shadowed, name))
        *PUSH(sh->arena, shadowed) = outer ? *outer : (struct variable){name, .origin = ORIGIN_VARIABLE};
}

void builtin_restore(struct shell *sh, const struct variables *shadowed)
{
    EACH (outer, shadowed) {
        struct variable *variable = variable_find(&sh->scope->variables, outer->name);

        if (variable)
            *variable = *outer;
    }
}

/* local, export, readonly and unset */
static bool do_declare(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    bool is_local = text_is(b->name, "local"), empties = is_local || text_is(b->name, "unset");
    struct words names = phrase_texts(sh->arena, b->operands.items, b->operands.count);

    EACH (assignment, &b->node->assignments)
        words_add(sh->arena, &names, assignment->name);
    if (!names.count)
        return shell_refuse(sh, "`%s` alone prints the environment", b->name);
    EACH (name, &names)
        builtin_shadow(sh, is_local ? sh->scope->shadowed : NULL, *name);
    EACH (word, &b->operands)
        if (empties && !variable_assign(sh, word->text, (struct words){0}, ORIGIN_VARIABLE))
            return false;
    if (!shell_assign_all(sh, b->node))
        return false;
    EACH (name, &names)
        if (text_is(b->name, "export") && !variable_export(sh, *name))
            return false;
    sh->status = 0;
    return true;
}

/* Sets the status to 1 when no line break ended it. */
static const char *take_line(struct shell *sh, bool is_raw)
{
    struct bytes *in = sh->streams.in;
    struct buf line = {sh->arena};

    for (sh->status = 1; in && in->length && sh->status; in->data++, in->length--) {
        bool is_escaped = !is_raw && *in->data == '\\' && in->length > 1;

        in->data += is_escaped;
        in->length -= is_escaped;
        if (*in->data == '\n')
            sh->status = is_escaped;
        else if (*in->data)
            buf_char(&line, *in->data);
    }
    return buf_text(&line);
}

static bool do_read(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    struct words names = phrase_texts(sh->arena, b->operands.items, b->operands.count);
    bool is_raw = names.count && text_is(names.items[0], "-r");

    if (is_raw)
        names = (struct words){names.items + 1, names.count - 1};
    if (!names.count || *names.items[0] == '-')
        return refuse_word(b, names.count ? names.items[0] : "without a name");
    struct words pieces = fields_of_line(sh->arena, take_line(sh, is_raw), names.count, shell_separators(sh));
    for (size_t i = 0; i < names.count; i++)
        if (!shell_spend(sh, 64) ||
            !variable_assign(sh, names.items[i], (struct words){pieces.items + i, 1}, shell_host_origin(sh)))
            return false;
    return true;
}

static bool do_cd(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    const struct word *to = b->operands.items;
    const struct variable *here = variable_find(&sh->scope->variables, "PWD");
    struct phrase check = {0};

    if (b->operands.count != 1 || *to->text == '-' || strlen(to->text) > PATH_BYTES)
        return shell_refuse(sh, "`cd` is listed only with one folder");
    bool is_absolute = *to->text == '/';
    enum origin origin = is_absolute ? to->origin : MAX(to->origin, here->origin);
    const char *folder =
        is_absolute ? to->text : path_join(sh->arena, shell_folder(sh) ? shell_folder(sh) : "/", to->text);
    *PUSH(sh->arena, &check) = (struct word){"pwd"};
    if (!shell_spend(sh, strlen(folder)) || !shell_try(sh, folder, check))
        return false;
    if (!sh->status)
        variable_put(sh, "PWD", words_of(sh->arena, WORDS(folder)), origin);
    return true;
}

static bool take_count(const struct builtin_call *b, int64_t *ret)
{
    const struct word *word = b->operands.items;

    return !b->operands.count || word->origin == ORIGIN_UNKNOWN ||
           (b->operands.count == 1 && text_to_int(word->text, ret) && *ret >= 0) || refuse_word(b, word->text);
}

static bool do_shift(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    const struct variable *all = variable_find(&sh->scope->variables, "@");
    int64_t count = 1;

    if (!take_count(b, &count))
        return false;
    sh->status = !all || (size_t)count > all->values.count;
    if (!sh->status && count)
        variable_put(sh, "@", (struct words){all->values.items + count, all->values.count - (size_t)count},
                     all->origin);
    return true;
}

/* exit and return */
static bool do_leave(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    int64_t status = sh->status;

    if (!take_count(b, &status))
        return false;
    sh->status = (int)(status % 256);
    if (!sh->foresees)
        sh->flow = text_is(b->name, "exit") ? FLOW_EXIT : FLOW_RETURN;
    return !sh->flow;
}

/* break and continue */
static bool do_jump(const struct builtin_call *b)
{
    struct shell *sh = b->shell;
    int64_t count = 1;

    if (!take_count(b, &count))
        return false;
    sh->loops_to_leave = MIN(count, sh->scope->loops);
    if (!sh->foresees && sh->loops_to_leave)
        sh->flow = text_is(b->name, "break") ? FLOW_BREAK : FLOW_CONTINUE;
    return !sh->flow;
}

static const struct builtin {
    const char *name;
    bool (*run)(const struct builtin_call *b);
    bool takes_values; /* else its words must be typed */
} builtins[] = {
    {":", do_nothing, true},  {"set", do_set},          {"local", do_declare},      {"export", do_declare},
    {"readonly", do_declare}, {"unset", do_declare},    {"read", do_read},          {"cd", do_cd, true},
    {"shift", do_shift},      {"exit", do_leave, true}, {"return", do_leave, true}, {"break", do_jump},
    {"continue", do_jump},
};

static const struct builtin *builtin_named(const char *name)
{
    for (size_t i = 0; i < COUNT(builtins); i++)
        if (text_is(name, builtins[i].name))
            return &builtins[i];
    return NULL;
}

bool is_builtin(const char *name)
{
    return builtin_named(name);
}

bool builtin_run(struct shell *sh, const struct node *node, const struct phrase *words)
{
    const struct builtin *builtin = builtin_named(node->name);
    struct builtin_call b = {sh, node, node->name, {words->items + 1, words->count - 1}};
    struct variables shadowed = {0};

    EACH (word, &b.operands)
        if (word->origin && !builtin->takes_values)
            return shell_refuse(sh, "`%s` is computed, and the words of %s must be typed", word->text, b.name);
    if (builtin->run == do_declare)
        return do_declare(&b);
    /* As in IFS=: read, they hold for this command alone. */
    EACH (assignment, &node->assignments)
        builtin_shadow(sh, &shadowed, assignment->name);
    if (builtin->run != do_leave)
        sh->status = 0;
    bool goes_on = shell_assign_all(sh, node) && builtin->run(&b);
    builtin_restore(sh, &shadowed);
    return goes_on;
}
