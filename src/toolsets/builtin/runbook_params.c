/* A runbook's parameters: where they may stand, and how they get there as data. */
#include "base/formats/path.h"
#include "toolsets/builtin/runbooks.h"

#include <regex.h>

/* What no shell, and no shell's quoting, gives a meaning to. */
#define INERT "_./:@%+=,-"

static const char *const commands[] = {"run", "check", "undo", NULL};
static const char *const interpreters[] = {"sh",      "*ash",    "*ksh",  "zsh",     "su",
                                           "runuser", "python*", "perl",  "ruby",    "node",
                                           "php*",    "psql",    "mysql", "mariadb", NULL};

struct placeholder {
    const char *start, *end, *name;
};

/* Only a plain name counts, so that {{.State}} reaches Docker as it is. */
static bool find_placeholder(struct arena *a, const char *text, struct placeholder *ret)
{
    for (const char *start = text; (start = strstr(start, "{{")); start++) {
        const char *name = start + 2 + strspn(start + 2, " "), *after = name + text_name_length(name);
        const char *end = after + strspn(after, " ");

        if (after > name && text_starts(end, "}}")) {
            *ret = (struct placeholder){start, end + 2, arena_strndup(a, name, (size_t)(after - name))};
            return true;
        }
    }
    return false;
}

/* -1 when the pattern is none. */
static int pattern_matches(const char *pattern, const char *text)
{
    regex_t compiled;
    regmatch_t found;

    if (regcomp(&compiled, pattern, REG_EXTENDED))
        return -1;
    bool whole = !regexec(&compiled, text, 1, &found, 0) && found.rm_so == 0 && !text[found.rm_eo];
    regfree(&compiled);
    return whole;
}

const char *runbook_pattern_problem(struct arena *a, const char *pattern, const char *preset)
{
    int matches = pattern_matches(pattern, preset ? preset : "");

    if (strstr(pattern, "\\d"))
        return "has \\d in a pattern, which POSIX patterns lack: write [0-9]";
    if (matches < 0)
        return arena_printf(a, "has the pattern %s, which is no POSIX extended regular expression", pattern);
    return preset && !matches ? arena_printf(a, "has the default %s, which its pattern refuses", preset) : NULL;
}

static const char *unknown_placeholder(struct arena *a, const json_t *value, const json_t *params)
{
    const char *unknown = NULL;
    struct placeholder found;

    for (const char *text = json_string_value(value); text && find_placeholder(a, text, &found);
         text = found.end)
        if (!get(params, found.name))
            return found.name;
    EACH_ITEM (item, value)
        unknown = unknown ? unknown : unknown_placeholder(a, item, params);
    EACH_MEMBER (key, member, value)
        unknown = unknown ? unknown : unknown_placeholder(a, member, params);
    return unknown;
}

static const char *placeholder_as_code(struct arena *a, const json_t *argv)
{
    bool interprets = false, is_remote = false;
    const char *before = "";
    struct placeholder found;

    EACH_ITEM (item, argv) {
        const char *word = json_as_text(a, item);
        bool is_code =
            item_at == 0 || is_remote ||
            (interprets && text_matches_any(before, WORDS("-*[cer]", "--command", "--eval", "--execute")));

        if (is_code && find_placeholder(a, word, &found))
            return found.name;
        interprets |= text_matches_any(path_name(word), interpreters);
        is_remote |= text_is(path_name(word), "ssh");
        before = word;
    }
    return NULL;
}

const char *runbook_placeholder_problem(struct arena *a, const json_t *definition)
{
    const char *name = NULL;
    struct placeholder found;

    for (const char *const *key = WORDS("run", "check", "undo", "steps"); *key && !name; key++)
        name = unknown_placeholder(a, get(definition, *key), get(definition, "params"));
    if (name)
        return arena_printf(a, "uses {{%s}}, which is none of its params", name);
    for (const char *const *key = commands; *key && !name; key++)
        name = placeholder_as_code(a, get(definition, *key));
    EACH_ITEM (one, get(definition, "steps"))
        if (find_placeholder(a, get_text(one, "tool"), &found))
            name = found.name;
    return name ? arena_printf(a,
                               "would run {{%s}} as a program or a script. Pass it as an argument, as in "
                               "[sh, -c, 'deploy \"$1\"', sh, \"{{%s}}\"]",
                               name, name)
                : NULL;
}

/* Where a text goes decides what a value in it may be. */
enum context { IN_DATA, IN_ARGV, IN_SHELL };

static bool admit_value(struct call *c, const struct placeholder *at, const char *value, enum context context,
                        bool starts_word)
{
    /* The admin has written each choice, and so may mean an option. */
    if (get(get(get(call_tool(c)->definition, "params"), at->name), "choices") && context != IN_SHELL)
        return true;
    if (context != IN_DATA && starts_word && *value == '-')
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s would be taken for an option." NEXT "Give a value that does not start with -.",
                    at->name);
    return context != IN_SHELL || text_made_of(value, INERT) ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "%s goes into a command line, where it must be one plain word." NEXT
                "Use only letters, digits and %s",
                at->name, INERT);
}

static json_t *fill_text(struct call *c, const char *text, enum context context)
{
    struct buf filled = {c->arena};
    struct placeholder found;

    for (const char *all = text; find_placeholder(c->arena, text, &found); text = found.end) {
        json_t *value = get(call_arguments(c), found.name);
        bool starts_word = found.start == all || (context == IN_SHELL && strchr(" \t\n'\"", found.start[-1]));

        if (!admit_value(c, &found, json_as_text(c->arena, value), context, starts_word))
            return NULL;
        if (found.start == all && !*found.end)
            return value;
        buf_append(&filled, text, (size_t)(found.start - text));
        buf_add(&filled, json_as_text(c->arena, value));
    }
    buf_add(&filled, text);
    return keep(c->arena, json_text(buf_text(&filled)));
}

static json_t *fill(struct call *c, json_t *value, enum context context)
{
    json_t *filled = json_is_object(value) ? new_object(c->arena) : new_array(c->arena), *part;

    if (json_is_string(value))
        return fill_text(c, json_string_value(value), context);
    if (!json_is_object(value) && !json_is_array(value))
        return value;
    EACH_ITEM (item, value) {
        if (!(part = fill(c, item, context)))
            return NULL;
        json_array_append(filled, part);
    }
    EACH_MEMBER (key, member, value) {
        if (!(part = fill(c, member, text_in(key, WORDS("command", "cmd")) ? IN_SHELL : context)))
            return NULL;
        put(filled, key, part);
    }
    return filled;
}

const json_t *runbook_filled(struct call *c)
{
    json_t *filled = keep(c->arena, json_deep_copy(call_tool(c)->definition));

    EACH_MEMBER (name, param, get(filled, "params")) {
        const char *pattern = get_text(param, "pattern");

        if (pattern && pattern_matches(pattern, json_as_text(c->arena, get(call_arguments(c), name))) != 1) {
            work_fail(c->w, ERR_INVALID_ARGUMENT, NULL, "%s must match %s." NEXT "Give a value of that form.",
                      name, pattern);
            return NULL;
        }
    }
    for (const char *const *key = WORDS("run", "check", "undo", "steps"); *key; key++) {
        const json_t *spelt = get(filled, *key),
                     *part =
                         spelt ? fill(c, get(filled, *key), text_in(*key, commands) ? IN_ARGV : IN_DATA) : NULL;

        if (spelt && !part)
            return NULL;
        put(filled, *key, part);
    }
    return filled;
}
