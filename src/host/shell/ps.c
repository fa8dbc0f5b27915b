/*
 * BSD's option `e` prints environments. When ps cannot parse its arguments it tries again with all of them as
 * BSD options, so `ps -ef -o args` and `ps -u eww` print them too.
 */
#include "host/shell/ps.h"

#include "host/shell/computed.h"

#define BSD_FLAGS "HLMSTVXZacfghjlmnrsuvwx"
#define BSD_VALUED "OUkopqt"
#define UNIX_FLAGS "AFHLMNPTVZacdefjlmwxy"
#define UNIX_VALUED "CGOUgopqstu"

static const char *const long_flags[] = {
    "--forest",    "--headers",  "--no-headers", "--no-header",   "--no-heading", "--noheaders", "--noheader",
    "--noheading", "--deselect", "--cumulative", "--no-headings", "--context",    NULL};
static const char *const long_valued[] = {
    "--sort",  "--format", "--pid",     "--ppid",  "--sid",  "--tty",   "--user",      "--User", "--group",
    "--Group", "--cols",   "--columns", "--width", "--rows", "--lines", "--quick-pid", NULL};

static bool passes_for_bsd_e(const char *value)
{
    size_t flags = strspn(value, BSD_FLAGS "e");
    const char *rest = value + flags;

    if (!memchr(value, 'e', flags))
        return false;
    return !*rest || (strchr(BSD_VALUED, *rest) && !(strchr("pq", *rest) && isalpha((unsigned char)rest[1])));
}

static bool value_is_safe(char option, const char *value)
{
    return !strcasestr(value, "environ") && !(strchr("gsu", option) && passes_for_bsd_e(value));
}

/* Each gives how many words it took, or 0. */
static size_t take_long(struct arena *a, const char *word, const char *next)
{
    const char *name = arena_strndup(a, word, strcspn(word, "=")), *value = strchr(word, '=');

    if (text_in(word, long_flags))
        return 1;
    if (!text_in(name, long_valued) || !value_is_safe('o', value ? value : next))
        return 0;
    return value ? 1 : 2;
}

static size_t take_cluster(struct arena *a, struct word *word, const char *next)
{
    bool dashed = *word->text == '-';
    char *text = arena_strdup(a, word->text), *letters = text + dashed;
    size_t flags = strspn(letters, dashed ? UNIX_FLAGS : BSD_FLAGS);
    const char *rest = letters + flags;

    if (memchr(letters, 'e', flags) && memchr(letters, 'x', flags))
        return 0;
    /* -A means the same as -e, and is no BSD option. */
    for (char *e; (e = memchr(letters, 'e', flags));)
        *e = 'A';
    word->text = text;
    if (!*rest || (!flags && text_made_of(rest, ",") && isdigit((unsigned char)*rest)))
        return strchr(rest, 'e') ? 0 : 1;
    if (!strchr(dashed ? UNIX_VALUED : BSD_VALUED, *rest))
        return 0;
    /* After these the next word may be an option in its own right. */
    if (!rest[1] && *next == '-' && !strchr("kO", *rest))
        return 1;
    return !value_is_safe(*rest, rest[1] ? rest + 1 : next) ? 0 : rest[1] ? 1 : 2;
}

/* In the place of an option, only process numbers and the value of a long one may be computed. */
static bool is_option_typed(const struct word *word)
{
    const char *rest = word->text + word->typed;

    return !word->origin || strcspn(word->text, "=") < word->typed || word->origin == ORIGIN_UNKNOWN ||
           !rest[strspn(rest, DIGITS ",")];
}

const char *ps_fault(struct arena *a, struct word *words, size_t count)
{
    for (size_t i = 0, taken; i < count; i += taken) {
        const char *word = words[i].text, *next = i + 1 < count ? words[i + 1].text : "";

        if (!is_option_typed(&words[i]))
            return computed_as(a, &words[i], "an option");
        if (words[i].origin == ORIGIN_UNKNOWN)
            taken = 1;
        else
            taken = text_starts(word, "--") ? take_long(a, word, next) : take_cluster(a, &words[i], next);
        if (!taken)
            return arena_printf(a, "`%s` is unknown to ps, or can make it print the processes' environments",
                                word);
    }
    return NULL;
}
