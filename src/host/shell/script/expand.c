/* From the parts of a word to its text. A value that is not known yet reads as it was typed, with its dollar.
 */
#include "base/formats/path.h"
#include "host/shell/script/fields.h"
#include "host/shell/script/shell.h"

#include <fnmatch.h>

#define FIELD_BYTES 160 /* what a word costs beside its text */

static void set_text(struct shell *sh, struct variable *value, const char *text, enum origin origin)
{
    value->values = words_of(sh->arena, WORDS(text));
    value->origin = MAX(value->origin, origin);
}

static void set_number(struct shell *sh, struct variable *value, int64_t number)
{
    set_text(sh, value, arena_printf(sh->arena, "%" PRId64, number), ORIGIN_VARIABLE);
}

static const char *first_of(const struct variable *value)
{
    return value->values.count ? value->values.items[0] : "";
}

static const char *trimmed(struct arena *a, const char *text, const char *modifier, const char *pattern)
{
    char *copy = arena_strdup(a, text);
    size_t length = strlen(text);

    for (size_t tried = 0; tried <= length; tried++) {
        size_t cut = modifier[1] ? length - tried : tried;

        if (*modifier == '%' && !fnmatch(pattern, text + length - cut, 0))
            return arena_strndup(a, text, length - cut);
        copy[cut] = '\0';
        if (*modifier == '#' && !fnmatch(pattern, copy, 0))
            return text + cut;
        copy[cut] = text[cut];
    }
    return text;
}

static bool trim(struct shell *sh, const struct part *part, struct variable *value)
{
    size_t length = strlen(first_of(value));
    struct text pattern;

    if (!expand_pattern(sh, &part->inner, &pattern) ||
        !shell_spend(sh, length * length / 256 * (1 + strlen(pattern.text) / 8)))
        return false;
    set_text(sh, value, trimmed(sh->arena, first_of(value), part->modifier, pattern.text), pattern.origin);
    return true;
}

static bool fall_back(struct shell *sh, const struct part *part, struct variable *value)
{
    bool is_set = *part->modifier == ':' ? *first_of(value) : value->values.count > 0;
    bool is_used = text_ends(part->modifier, "+") == is_set;
    struct text other = {""};

    if ((is_used || sh->foresees) && !expand_text(sh, &part->inner, &other))
        return false;
    if (is_used && text_ends(part->modifier, "?"))
        return shell_error(sh, "%s: %s", part->text, *other.text ? other.text : "parameter not set");
    if (is_used)
        set_text(sh, value, other.text, other.origin);
    return true;
}

static bool look_at(struct shell *sh, const struct part *part, struct variable *ret)
{
    size_t position = isdigit((unsigned char)*part->text) ? (size_t)text_int(part->text) : 0;

    if (text_is(part->text, "?")) {
        *ret = (struct variable){"?", .origin = shell_host_origin(sh)};
        set_number(sh, ret, sh->status);
        return true;
    }
    if (!variable_get(sh, position ? "@" : part->text, ret))
        return false;
    if (position && ret->values.count >= position)
        ret->values = (struct words){ret->values.items + position - 1, 1};
    else if (position)
        ret->values.count = 0;
    return true;
}

static bool value_of_variable(struct shell *sh, const struct part *part, struct variable *ret)
{
    if (!look_at(sh, part, ret))
        return false;
    if (part->modifier && !strchr("#%", *part->modifier))
        return fall_back(sh, part, ret);
    if (!ret->name && !text_is(part->text, "@"))
        return shell_refuse(sh,
                            "`$%s` is not set by the script, and the session's own variables are not shown "
                            "(single quotes keep it as text)",
                            part->text);
    if (!ret->values.count && !part->all && sh->scope->nounset)
        return shell_error(sh, "%s: parameter not set", part->text);
    if (part->counts)
        set_number(sh, ret, (int64_t)(part->all ? ret->values.count : strlen(first_of(ret))));
    return !part->modifier || trim(sh, part, ret);
}

static bool value_of_command(struct shell *sh, const struct part *part, struct variable *ret)
{
    struct buf text = {sh->arena};
    struct bytes printed;

    if (!shell_capture(sh, part->command, &printed))
        return false;
    for (size_t at = 0; at < printed.length; at += strlen(printed.data + at) + 1)
        buf_add(&text, printed.data + at);
    while (text.length && text.data[text.length - 1] == '\n')
        buf_truncate(&text, text.length - 1);
    set_text(sh, ret, sh->foresees ? "$(...)" : buf_text(&text), shell_host_origin(sh));
    return true;
}

static bool value_of_sum(struct shell *sh, const struct part *part, struct variable *ret)
{
    struct buf sum = {sh->arena};
    int64_t number = 0;

    EACH (piece, &part->inner) {
        struct text text;

        if (!expand_text(sh, &(struct token){piece, 1}, &text))
            return false;
        buf_add(&sum, text.origin == ORIGIN_UNKNOWN ? "1" : text.text);
    }
    if (!arithmetic_evaluate(sh, buf_text(&sum), &number))
        return false;
    ret->origin = shell_host_origin(sh);
    set_number(sh, ret, number);
    return true;
}

static bool value_of_home(struct shell *sh, const struct part *part, struct variable *ret)
{
    const char *spelt = arena_printf(sh->arena, "~%s", part->text);

    if (!variable_get(sh, *part->text ? spelt : "HOME", ret))
        return false;
    if (!ret->values.count)
        set_text(sh, ret, spelt, ORIGIN_HOST);
    return true;
}

static bool value_of(struct shell *sh, const struct part *part, struct variable *ret)
{
    *ret = (struct variable){0};
    if (part->kind == PART_TEXT)
        set_text(sh, ret, part->text, ORIGIN_TYPED);
    else if (!(part->kind == PART_VARIABLE  ? value_of_variable(sh, part, ret)
               : part->kind == PART_COMMAND ? value_of_command(sh, part, ret)
               : part->kind == PART_HOME    ? value_of_home(sh, part, ret)
                                            : value_of_sum(sh, part, ret)))
        return false;
    if (ret->origin == ORIGIN_UNKNOWN && !strchr(first_of(ret), '$'))
        set_text(sh, ret, part->text ? arena_printf(sh->arena, "$%s", part->text) : "$((...))", ORIGIN_UNKNOWN);
    if (part->all != '@')
        set_text(sh, ret, part->all ? words_join(sh->arena, &ret->values, " ") : first_of(ret), ret->origin);
    sh->computed |= ret->origin >= ORIGIN_HOST;
    EACH (item, &ret->values)
        if (!shell_spend(sh, strlen(*item) + 1))
            return false;
    return true;
}

static bool join_parts(struct shell *sh, const struct token *token, bool is_pattern, struct text *ret)
{
    struct buf text = {sh->arena};

    *ret = (struct text){""};
    EACH (part, token) {
        struct variable value;

        if (!value_of(sh, part, &value))
            return false;
        const char *piece = words_join(sh->arena, &value.values, " ");
        buf_add(&text, is_pattern && part->quoted ? path_as_glob(sh->arena, piece) : piece);
        ret->origin = MAX(ret->origin, value.origin);
    }
    ret->text = buf_text(&text);
    return true;
}

bool expand_text(struct shell *sh, const struct token *token, struct text *ret)
{
    return join_parts(sh, token, false, ret);
}

bool expand_pattern(struct shell *sh, const struct token *token, struct text *ret)
{
    return join_parts(sh, token, true, ret);
}

static bool add_part(struct shell *sh, const struct part *part, struct fields *f)
{
    struct variable value;

    if (!value_of(sh, part, &value))
        return false;
    EACH (item, &value.values) {
        bool splits = part->kind != PART_TEXT && !part->quoted && value.origin != ORIGIN_UNKNOWN;
        size_t fields = 1;

        for (const char *at = *item; splits && (at = strpbrk(at, shell_separators(sh))); at++)
            fields++;
        if (!shell_spend(sh, fields * FIELD_BYTES))
            return false;
        if (item > value.values.items)
            fields_end(f);
        if (splits)
            fields_add_split(f, *item, value.origin, shell_separators(sh));
        else
            fields_add(f, *item, part->quoted, value.origin);
    }
    return true;
}

bool expand_words(struct shell *sh, const struct tokens *tokens, struct phrase *ret)
{
    struct fields f = {sh->arena};

    EACH (token, tokens) {
        EACH (part, token)
            if (!add_part(sh, part, &f))
                return false;
        fields_end(&f);
    }
    *ret = f.done;
    return !f.fault || shell_refuse(sh, "%s", f.fault);
}

static bool add_matches(struct shell *sh, const struct word *word, struct phrase *to)
{
    struct words names = {0};

    if (sh->foresees) {
        const char *ending = word->text + strlen(word->text);

        while (ending > word->text && !strchr("*?]", ending[-1]))
            ending--;
        words_addf(sh->arena, &names, "%.*s$(...)%s", (int)strcspn(word->text, "*?["), word->text, ending);
    } else if (!sh->host->match(sh->host->context, shell_folder(sh), word->glob, &names)) {
        sh->flow = FLOW_STOP;
        return false;
    }
    if (!names.count)
        words_add(sh->arena, &names, word->text);
    EACH (name, &names) {
        if (!shell_spend(sh, strlen(*name) + FIELD_BYTES))
            return false;
        *PUSH(sh->arena, to) = (struct word){*name, .origin = shell_host_origin(sh)};
    }
    return true;
}

bool expand_list(struct shell *sh, const struct tokens *tokens, struct phrase *ret)
{
    struct phrase words;

    *ret = (struct phrase){0};
    if (!expand_words(sh, tokens, &words))
        return false;
    EACH (word, &words)
        if (!word->glob)
            *PUSH(sh->arena, ret) = *word;
        else if (!add_matches(sh, word, ret))
            return false;
    return true;
}
