#include "base/formats/ranges.h"

#define PATTERN_BYTES 300

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

struct range {
    int64_t first, last, stride;
    int width;
    bool of_letters;
};

static bool is_number(const char *text)
{
    return text_is_digits(text) && strlen(text) < 10;
}

static bool is_letter(const char *text)
{
    return strlen(text) == 1 && strchr(letters, *text);
}

static const char *read_range(struct arena *a, struct bytes text, struct range *ret)
{
    struct words parts = bytes_split(a, text, ':');

    if (parts.count < 2 || parts.count > 3 || (parts.count == 3 && !is_number(parts.items[2])))
        return "a range is [first:last] or [first:last:step]";
    const char *first = *parts.items[0] ? parts.items[0] : "0", *last = parts.items[1];
    *ret = (struct range){text_int(first), text_int(last), parts.count == 3 ? text_int(parts.items[2]) : 1,
                          *first == '0' && first[1] ? (int)strlen(first) : 0};
    if (is_letter(first) && is_letter(last))
        *ret = (struct range){strchr(letters, *first) - letters, strchr(letters, *last) - letters, ret->stride,
                              .of_letters = true};
    else if (!is_number(first) || !is_number(last))
        return "a range goes from a number to a number, or from a letter to a letter";
    if (ret->width && strlen(last) != strlen(first))
        return "both ends of a range with leading zeros must be of one length";
    return ret->first > ret->last || !ret->stride ? "a range must go upwards" : NULL;
}

const char *ranges_expand(struct arena *a, const char *pattern, size_t limit, struct words *names)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    struct range range;

    if (strlen(pattern) > PATTERN_BYTES)
        return "it is too long for a name";
    if (names->count >= limit)
        return arena_printf(a, "that makes more than %zu names", limit);
    if (!open) {
        words_add(a, names, pattern);
        return NULL;
    }
    if (!close)
        return "a range lacks its ]";
    const char *problem =
        read_range(a, bytes_of(arena_strndup(a, open + 1, (size_t)(close - open - 1))), &range);
    for (int64_t at = problem ? 0 : range.first; !problem && at <= range.last; at += range.stride) {
        const char *part = range.of_letters ? arena_strndup(a, letters + at, 1)
                                            : arena_printf(a, "%0*" PRId64, range.width, at);

        problem = ranges_expand(a, arena_printf(a, "%.*s%s%s", (int)(open - pattern), pattern, part, close + 1),
                                limit, names);
    }
    return problem;
}

/* Where the number starts in which two names differ. */
static size_t number_at(const char *name, const char *next)
{
    size_t at = 0;

    while (name[at] && name[at] == next[at])
        at++;
    while (at && isdigit((unsigned char)name[at - 1]))
        at--;
    return at;
}

/* How many names the first item of the result stands for. */
static size_t take_run(struct arena *a, const char *const *names, size_t count, const char **ret)
{
    const char *name = *ret = *names;
    size_t at = count > 2 ? number_at(name, names[1]) : 0, digits = strspn(name + at, DIGITS), run = 1;

    if (count < 3 || !digits || digits > 8)
        return 1;
    int width = name[at] == '0' ? (int)digits : 0;
    int64_t first = strtoll(name + at, NULL, 10);
    while (run < count && (width < 2 || strlen(names[run]) == strlen(name)) &&
           text_is(names[run], arena_printf(a, "%.*s%0*" PRId64 "%s", (int)at, name, width,
                                            first + (int64_t)run, name + at + digits)))
        run++;
    if (run < 3)
        return 1;
    *ret = arena_printf(a, "%.*s[%0*" PRId64 ":%0*" PRId64 "]%s", (int)at, name, width, first, width,
                        first + (int64_t)run - 1, name + at + digits);
    return run;
}

struct words ranges_of(struct arena *a, const struct words *names)
{
    struct words ranges = {0};

    for (size_t at = 0; at < names->count;)
        at += take_run(a, names->items + at, names->count - at, PUSH(a, &ranges));
    return ranges;
}

const char *ranges_text(struct arena *a, const struct words *names)
{
    struct words ranges = ranges_of(a, names);

    return words_join(a, &ranges, ", ");
}
