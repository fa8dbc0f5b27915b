#include "config/patterns.h"

#include "base/formats/path.h"
#include "base/formats/ranges.h"

#define ENTRY_BYTES 4096
#define PATTERNS_LIMIT 1000

static const char as_one[] = "as one name: write a list in [brackets], or one entry on each line";

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing(const char *open)
{
    int depth = 0;

    for (const char *at = open; *at; at += *at == '\\' && at[1] ? 2 : 1)
        if ((depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']')) == 0)
            return at;
    return NULL;
}

/* Splits at the commas that are in no inner bracket. */
static struct words alternatives(struct arena *a, const char *text)
{
    struct words parts = {0};

    for (const char *start = text, *at = text;; at++) {
        const char *close = *at == '{' || *at == '[' ? closing(at) : NULL;

        if (close)
            at = close;
        if (*at && *at != ',')
            continue;
        words_add(a, &parts, text_trim(a, arena_strndup(a, start, (size_t)(at - start))));
        if (!*at)
            return parts;
        start = at + 1;
    }
}

/* "[1:20]" for Ansible's 1:20, the shell's 1..20 and Slurm's 1-20; else NULL. A lone [0-9] is a glob. */
static const char *as_range(struct arena *a, const char *text, char bracket, bool alone)
{
    size_t first = strspn(text, DIGITS);
    bool dashed =
        first && text[first] == '-' && text_is_digits(text + first + 1) && !(alone && strlen(text) == 3);

    if (!text_made_of(text, ":.-") || !isalnum((unsigned char)*text) ||
        !(strstr(text, "..") || (bracket == '[' && (dashed || strchr(text, ':')))))
        return NULL;
    struct words ends = text_split(a, text, ":.-");
    return arena_printf(a, "[%s]", words_join(a, &ends, ":"));
}

/* What stands between two brackets. It adds nothing when they are plain text or part of a glob. */
static const char *choices_in(struct arena *a, const char *open, const char *close, struct words *ret)
{
    struct words parts = alternatives(a, arena_strndup(a, open + 1, (size_t)(close - open - 1)));

    EACH (part, &parts) {
        const char *range = as_range(a, *part, *open, parts.count == 1),
                   *problem = range ? ranges_expand(a, range, PATTERNS_LIMIT, ret) : NULL;

        if (problem)
            return problem;
        if (!range && parts.count > 1)
            words_add(a, ret, *part);
    }
    return NULL;
}

static const char *expand(struct arena *a, const char *pattern, size_t from, struct words *ret)
{
    for (const char *at = pattern + from; *at; at += *at == '\\' && at[1] ? 2 : 1) {
        const char *close = *at == '{' || *at == '[' ? closing(at) : NULL;
        struct words choices = {0};
        const char *problem = close ? choices_in(a, at, close, &choices) : NULL;
        int done = (int)(at - pattern);

        for (size_t i = 0; !problem && i < choices.count; i++)
            problem = expand(a, arena_printf(a, "%.*s%s%s", done, pattern, choices.items[i], close + 1),
                             (size_t)done, ret);
        if (problem || choices.count)
            return problem;
    }
    if (ret->count >= PATTERNS_LIMIT)
        return "that makes more than 1000 names; use a glob";
    words_add(a, ret, pattern);
    return NULL;
}

static bool has_variable(const char *entry)
{
    for (const char *at = entry; *at; at += *at == '\\' && at[1] ? 2 : 1)
        if (*at == '$' && (at[1] == '{' || at[1] == '(' || at[1] == '_' || isalpha((unsigned char)at[1])))
            return true;
    return strstr(entry, "{{") || text_matches_any(entry, WORDS("%[A-Za-z]*", "*/%[A-Za-z]/*", "*/%[A-Z]*%*"));
}

static const char *patterns_of(struct arena *a, const char *entry, struct words *ret)
{
    if (strlen(entry) > ENTRY_BYTES)
        return "holds an entry of more than 4,096 bytes";
    if (has_variable(entry))
        return arena_printf(a, "holds `%s`, but variables are not filled in: write the value out", entry);
    if (*entry == '!')
        return arena_printf(a, "holds `%s`, but an entry cannot make an exception: list what is meant", entry);
    if (text_matches_any(entry, WORDS("^*", "*$", "*(*|*)*")))
        return arena_printf(a, "holds the regular expression `%s`: write a glob, with * and {a,b}", entry);
    if (text_matches_any(entry, WORDS("*\u201c*", "*\u201d*", "\u2018*", "`*")))
        return arena_printf(a, "holds `%s` with quotes that YAML does not know: use \" or '", entry);
    const char *problem = expand(a, entry, 0, ret);
    return problem ? arena_printf(a, "holds `%s`, but %s", entry, problem) : NULL;
}

static const char *names_without(struct arena *a, const char *entry, const char *separators, struct words *ret)
{
    const char *problem = patterns_of(a, entry, ret);

    EACH (name, ret)
        if (!problem && strpbrk(*name, separators))
            return arena_printf(a, "holds `%s` %s", entry, as_one);
        else if (!problem && (!**name || strpbrk(*name, "{}") || !strchr(*name, '[') != !strchr(*name, ']')))
            return arena_printf(a, "holds `%s`, whose brackets make no sense: write {a,b} or [01:20]", entry);
    return problem;
}

const char *patterns_of_names(struct arena *a, const char *entry, struct words *ret)
{
    return names_without(a, entry, ", ;|", ret);
}

const char *patterns_of_hosts(struct arena *a, const char *entry, struct words *ret)
{
    return names_without(a, entry, ",", ret);
}

const char *patterns_of_services(struct arena *a, const char *entry, struct words *ret)
{
    return strchr(entry, '/') ? arena_printf(a, "holds the path `%s`: give the unit's name", entry)
                              : patterns_of_names(a, entry, ret);
}

const char *patterns_of_guests(struct arena *a, const char *entry, struct words *ret)
{
    if (!entry[strspn(entry, DIGITS "-.:")] && !text_is_digits(entry))
        return arena_printf(a, "holds `%s`, which is no VMID: write a range as \"[100:110]\"", entry);
    if (strchr(entry, '/') || (strchr(entry, ':') && !strchr(entry, '[')))
        return arena_printf(a, "holds `%s`: give a VMID or a name alone", entry);
    return patterns_of_names(a, entry, ret);
}

const char *pattern_host_problem(struct arena *a, const char *pattern)
{
    const char *colon = strchr(pattern, ':');

    if (strpbrk(pattern, " ;|"))
        return arena_printf(a, "holds `%s` %s", pattern, as_one);
    if (text_matches(pattern, "[0-9a-f]*/[0-9]*"))
        return arena_printf(a, "holds the network `%s`: write a glob, such as 10.0.1.*", pattern);
    if (strpbrk(pattern, "@/&()\\") || strstr(pattern, ":!") || (colon && colon == strrchr(pattern, ':')))
        return arena_printf(a, "holds `%s`: give one name, group or address alone, without a user or a port",
                            pattern);
    return NULL;
}

/* A name may hold a comma or a blank, but hardly before a slash. */
static bool is_several_paths(const char *path)
{
    return text_matches_any(path, WORDS("*[,; :|]/*", "*[,;] *", "*[,;]", "* ~/*", "*{*,*"));
}

/* To a glob, a slash, two stars and a slash need a folder between the slashes. To the writer they do not. */
static void add_path(struct arena *a, const char *path, struct words *ret)
{
    const char *stars = strstr(path, "/**/");

    words_add(a, ret, stars ? arena_printf(a, "%.*s/*%s", (int)(stars - path), path, stars + 3) : path);
    if (stars && ret->count < PATTERNS_LIMIT) {
        add_path(a, ret->items[--ret->count], ret);
        add_path(a, arena_printf(a, "%.*s%s", (int)(stars - path), path, stars + 3), ret);
    }
}

static const char *add_anywhere(struct arena *a, const char *entry, const char *path, struct words *ret)
{
    if (text_matches_any(path, WORDS(".", "..", "./*", "../*", "*/../*", "~", "~[!/]*/*")))
        return arena_printf(a,
                            "holds `%s`, and it is not known where that starts on a host: give the absolute "
                            "path, or a name alone for any folder",
                            entry);
    if (text_matches_any(path, WORDS("*,*", "*;*", "*[.*/]* *[.*/]*")))
        return arena_printf(a, "holds `%s` %s", entry, as_one);
    for (const char *rest; (rest = text_after(path, "~/")) || (rest = text_after(path, "**/"));)
        path = rest;
    add_path(a, arena_printf(a, "*%s", path_clean(a, path)), ret);
    return NULL;
}

static const char *paths_of(struct arena *a, const char *entry, bool may_be_relative, struct words *ret)
{
    struct words paths = {0};
    const char *problem = patterns_of(a, entry, &paths);

    for (size_t i = 0; !problem && i < paths.count; i++) {
        const char *path = paths.items[i];

        if (is_several_paths(path))
            problem = arena_printf(a, "holds `%s` %s", entry, as_one);
        else if (*path == '/')
            add_path(a, path_clean(a, path), ret);
        else if (may_be_relative)
            problem = add_anywhere(a, entry, path, ret);
        else
            problem = arena_printf(a, "must hold absolute paths, and %s does not start with /", path);
    }
    /* A folder may really be named [2019-2020]. */
    if (!problem && *entry == '/' && paths.count > 1 && !strchr(entry, '{'))
        words_add(a, ret, path_clean(a, entry));
    return problem;
}

const char *patterns_of_paths(struct arena *a, const char *entry, struct words *ret)
{
    return paths_of(a, entry, false, ret);
}

const char *patterns_of_secrets(struct arena *a, const char *entry, struct words *ret)
{
    return paths_of(a, entry, true, ret);
}
