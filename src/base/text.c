#include "base/text.h"

#include <fnmatch.h>
#include <math.h>

bool text_is(const char *text, const char *other)
{
    return text && other ? strcmp(text, other) == 0 : text == other;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

const char *text_after_bom(const char *text)
{
    return text_starts(text, BOM) ? text + strlen(BOM) : text;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);

    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_in(const char *text, const char *const list[])
{
    for (; list && *list; list++)
        if (text_is(text, *list))
            return true;
    return false;
}

bool text_matches(const char *text, const char *glob)
{
    return text && fnmatch(glob, text, 0) == 0;
}

bool text_matches_any(const char *text, const char *const globs[])
{
    for (; globs && *globs; globs++)
        if (text_matches(text, *globs))
            return true;
    return false;
}

bool text_made_of(const char *text, const char *others)
{
    for (; *text; text++)
        if (!isalnum((unsigned char)*text) && !strchr(others, *text))
            return false;
    return true;
}

bool text_is_digits(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

size_t text_name_length(const char *at)
{
    size_t length = 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

char *text_trim(struct arena *a, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(a, text, length);
}

char *text_lower(struct arena *a, const char *text)
{
    char *copy = arena_strndup(a, text, strlen(text));

    for (char *p = copy; *p; p++)
        *p = (char)tolower((unsigned char)*p);
    return copy;
}

char *text_swap(struct arena *a, const char *text, const char *from, char to)
{
    char *copy = arena_strndup(a, text, strlen(text));

    for (char *p = copy; *p; p++)
        if (strchr(from, *p))
            *p = to;
    return copy;
}

const char *text_last_line(struct arena *a, const char *text)
{
    const char *trimmed = text_trim(a, text), *newline = strrchr(trimmed, '\n');

    return newline ? newline + 1 : trimmed;
}

bool text_to_int(const char *text, int64_t *ret)
{
    char *end;

    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || *end)
        return false;
    *ret = value;
    return true;
}

bool text_to_real(const char *text, double *ret)
{
    char *end;

    if (!text || !*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    double value = strtod(text, &end);
    if (*end || !isfinite(value))
        return false;
    *ret = value;
    return true;
}

bool text_to_bool(const char *text, bool *ret)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT(spellings); i++)
        if (strcasecmp(text, spellings[i]) == 0) {
            *ret = i % 2;
            return true;
        }
    return false;
}

int64_t text_int(const char *text)
{
    return text ? strtoll(text, NULL, 10) : 0;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_size(struct arena *a, int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;

    if (bytes < 1024)
        return arena_printf(a, "%" PRId64 " B", bytes);
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return arena_printf(a, "%.1f %s", size, units[unit]);
}

const char *text_value(struct arena *a, const char *text, const char *key, char separator)
{
    for (const char *line = text; line && *line;) {
        const char *end = strchrnul(line, '\n'), *rest = text_after(line, key);

        if (rest && separator != ' ')
            rest += strspn(rest, " \t");
        if (rest && rest < end && *rest == separator)
            return text_trim(a, arena_strndup(a, rest + 1, (size_t)(end - rest - 1)));
        line = *end ? end + 1 : end;
    }
    return NULL;
}

void words_add(struct arena *a, struct words *list, const char *word)
{
    *PUSH(a, list) = word;
}

void words_add_all(struct arena *a, struct words *list, const char *const more[])
{
    for (; more && *more; more++)
        words_add(a, list, *more);
}

void words_addf(struct arena *a, struct words *list, const char *format, ...)
{
    words_add(a, list, FORMATTED(a, format));
}

void words_extend(struct arena *a, struct words *list, const struct words *more)
{
    EACH (word, more)
        words_add(a, list, *word);
}

void words_add_once(struct arena *a, struct words *list, const char *word)
{
    if (!words_have(list, word))
        words_add(a, list, word);
}

bool words_have(const struct words *list, const char *word)
{
    return ANY(item, list, text_is(*item, word));
}

static int by_spelling(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void words_sort(struct words *list)
{
    SORT(list, by_spelling);
}

const char *words_join(struct arena *a, const struct words *list, const char *between)
{
    struct buf joined = {a};

    EACH (item, list) {
        if (item != list->items)
            buf_add(&joined, between);
        buf_add(&joined, *item);
    }
    return buf_text(&joined);
}

const char *const *words_argv(struct arena *a, const struct words *list)
{
    const char **argv = arena_alloc(a, (list->count + 1) * sizeof *argv);

    return list->count ? memcpy(argv, list->items, list->count * sizeof *argv) : argv;
}

struct words words_of(struct arena *a, const char *const list[])
{
    struct words all = {0};

    words_add_all(a, &all, list);
    return all;
}

struct words text_split(struct arena *a, const char *text, const char *separators)
{
    struct words parts = {0};

    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);

        words_add(a, &parts, arena_strndup(a, text, length));
        text += length;
    }
    return parts;
}

struct words bytes_split(struct arena *a, struct bytes text, char separator)
{
    struct words parts = {0};
    char *at = arena_strndup(a, text.data, text.length), *end = at + text.length;

    while (at < end) {
        char *stop = memchr(at, separator, (size_t)(end - at));

        words_add(a, &parts, at);
        if (!stop)
            break;
        *stop = '\0';
        at = stop + 1;
    }
    return parts;
}

#define LONGEST_NAME 64

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Two neighbours that are swapped count as one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t d[LONGEST_NAME + 1][LONGEST_NAME + 1], rows = strlen(a), columns = strlen(b);

    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return SIZE_MAX;
    for (size_t j = 0; j <= columns; j++)
        d[0][j] = j;
    for (size_t i = 1; i <= rows; i++) {
        d[i][0] = i;
        for (size_t j = 1; j <= columns; j++) {
            d[i][j] =
                MIN(d[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]), MIN(d[i - 1][j], d[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[rows][columns];
}

/* As service_restart is to restart_service. */
static bool is_turned_around(const char *typed, const char *name)
{
    const char *second = strchr(typed, '_');

    if (!second || strlen(typed) != strlen(name) || !text_starts(name, second + 1))
        return false;
    const char *rest = name + strlen(second + 1);
    return *rest == '_' && text_starts(typed, rest + 1);
}

const char *text_nearest(const char *typed, const struct words *candidates)
{
    const char *best = NULL;
    size_t allowed = MAX(2, strlen(typed) / 3), least = allowed + 1;

    EACH (candidate, candidates) {
        size_t distance = is_turned_around(typed, *candidate) ? 1 : edit_distance(typed, *candidate);

        if (distance > allowed && strlen(typed) > 2 && (strstr(*candidate, typed) || strstr(typed, *candidate)))
            distance = allowed;
        if (distance < least) {
            least = distance;
            best = *candidate;
        }
    }
    return best;
}

const char *text_suggest(struct arena *a, const char *typed, const struct words *candidates)
{
    const char *nearest = text_nearest(typed, candidates);
    struct words shown = {candidates->items, MIN(candidates->count, 24)};

    if (nearest)
        return arena_printf(a, "Did you mean %s?", nearest);
    if (!shown.count)
        return "There are none.";
    return arena_printf(a, "Known: %s%s.", words_join(a, &shown, ", "),
                        shown.count < candidates->count ? " and more" : "");
}

const char *shell_word(struct arena *a, const char *word)
{
    struct buf quoted = {a};

    if (*word && text_made_of(word, "_-./:@,+"))
        return word;
    buf_char(&quoted, '\'');
    for (; *word; word++)
        if (*word == '\'')
            buf_add(&quoted, "'\\''");
        else
            buf_char(&quoted, *word);
    buf_char(&quoted, '\'');
    return quoted.data;
}

const char *shell_line(struct arena *a, const char *const argv[])
{
    struct words quoted = {0};

    for (; *argv; argv++)
        words_add(a, &quoted, shell_word(a, *argv));
    return words_join(a, &quoted, " ");
}

const char *shell_call(struct arena *a, const char *script, const char *const argv[])
{
    return arena_printf(a, "sh -c %s sh %s", shell_word(a, script), shell_line(a, argv));
}
