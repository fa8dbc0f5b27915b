#include "gate/parts/fold_values.h"

#define EXTREMES 3

bool fold_is_time(const char *text)
{
    return text && strlen(text) <= 24 && text_matches(text, "[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]T*:*Z");
}

static size_t number_length(const char *text)
{
    size_t whole = strspn(text, DIGITS),
           part = whole && text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

    return whole + (part ? part + 1 : 0);
}

/* A number, a run of blanks, or one byte. */
static size_t token_length(const char *text)
{
    return *text == ' ' ? strspn(text, " ") : MAX(number_length(text), 1);
}

const char *fold_skeleton(struct arena *a, const char *text)
{
    struct buf skeleton = {a};

    for (; *text; text += token_length(text))
        buf_char(&skeleton, isdigit((unsigned char)*text) ? '0' : *text);
    return buf_text(&skeleton);
}

static int by_value(const void *a, const void *b)
{
    const struct reading *one = a, *other = b;
    double x = json_number_value(one->value), y = json_number_value(other->value);
    int order = json_is_string(one->value)
                    ? strcmp(json_string_value(one->value), json_string_value(other->value))
                    : (x > y) - (x < y);

    return order ? order : strverscmp(one->host, other->host);
}

static void put_some(json_t *into, const struct reading *from, size_t count, ptrdiff_t stride)
{
    for (size_t i = 0; i < count; i++)
        put(into, from[(ptrdiff_t)i * stride].host, from[(ptrdiff_t)i * stride].value);
}

struct extreme {
    double value;
    const char *text, *host;
};

/* Takes the number that each cursor is at, and writes it, or else its bounds. */
static void add_number(struct buf *pattern, const struct readings *readings, const char **cursors)
{
    struct extreme low = {0}, high = {0};
    size_t length = number_length(*cursors);
    bool alike = true;

    for (size_t i = 0; i < readings->count; i++) {
        char digits[64];

        snprintf(digits, sizeof digits, "%.*s", (int)number_length(cursors[i]), cursors[i]);
        struct extreme one = {strtod(digits, NULL), cursors[i], readings->items[i].host};
        alike &= number_length(cursors[i]) == length && !strncmp(cursors[i], *cursors, length);
        low = !i || one.value < low.value ? one : low;
        high = !i || one.value > high.value ? one : high;
    }
    if (alike)
        buf_append(pattern, *cursors, length);
    else
        buf_printf(pattern, "{%.*s on %s .. %.*s on %s}", (int)number_length(low.text), low.text, low.host,
                   (int)number_length(high.text), high.text, high.host);
}

/* For texts that differ only in their numbers; else NULL. */
static const char *pattern_of(struct arena *a, const struct readings *readings)
{
    const char **cursors = (const char **)arena_alloc(a, readings->count * sizeof *cursors);
    const char *skeleton = fold_skeleton(a, json_string_value(readings->items[0].value));
    struct buf pattern = {a};

    for (size_t i = 0; i < readings->count; i++)
        if (!text_is(skeleton, fold_skeleton(a, cursors[i] = json_string_value(readings->items[i].value))))
            return NULL;
    for (; *skeleton; skeleton++) {
        if (*skeleton == '0')
            add_number(&pattern, readings, cursors);
        else
            buf_char(&pattern, *skeleton);
        for (size_t i = 0; i < readings->count; i++)
            cursors[i] += token_length(cursors[i]);
    }
    return buf_text(&pattern);
}

static void summarise_texts(struct arena *a, const struct readings *sorted, json_t *summary)
{
    const char *pattern = pattern_of(a, sorted);
    int64_t distinct = 1;

    for (size_t i = 1; i < sorted->count; i++)
        distinct += !json_equal(sorted->items[i - 1].value, sorted->items[i].value);
    put_int(summary, "distinct", distinct);
    put_text(summary, "pattern", pattern);
    if (!pattern)
        put_some(put_object(summary, "examples"), sorted->items, 2, (ptrdiff_t)sorted->count - 1);
}

json_t *fold_readings(struct arena *a, struct readings *readings, enum detail detail)
{
    json_t *shown = new_object(a);
    size_t count = readings->count;
    bool numbers = json_is_number(readings->items[0].value), times = true;

    EACH (reading, readings)
        times &= fold_is_time(json_string_value(reading->value));
    if (detail == DETAIL_ALL ||
        (!times && (numbers ? count <= (size_t)2 * EXTREMES : detail == DETAIL_TEXTS))) {
        put_some(put_object(shown, "by_host"), readings->items, count, 1);
        return shown;
    }
    qsort(readings->items, count, sizeof *readings->items, by_value);
    if (times) {
        put_some(put_object(shown, "earliest"), readings->items, 1, 1);
        put_some(put_object(shown, "latest"), readings->items + count - 1, 1, 1);
    } else if (numbers) {
        put_some(put_object(shown, "lowest"), readings->items, EXTREMES, 1);
        put(shown, "median", readings->items[count / 2].value);
        put_some(put_object(shown, "highest"), readings->items + count - 1, EXTREMES, -1);
    } else {
        summarise_texts(a, readings, shown);
    }
    return shown;
}
