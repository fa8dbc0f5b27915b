#include "toolsets/linux/system/prometheus.h"

#include <math.h>

static size_t name_length(const char *at)
{
    size_t length = 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_' || at[length] == ':')
        length++;
    return length;
}

/* From just after the opening brace. Returns what follows the closing one, or NULL. */
static const char *parse_labels(struct arena *a, const char *at, json_t *labels)
{
    while (*(at += strspn(at, ", ")) != '}') {
        size_t length = name_length(at);
        const char *name = arena_strndup(a, at, length);
        struct buf value = {a};

        if (!length || !(at = text_after(at + length, "=\"")))
            return NULL;
        for (; *at && *at != '"'; at++) {
            bool escaped = *at == '\\' && at[1];

            at += escaped;
            buf_append(&value, escaped && *at == 'n' ? "\n" : at, 1);
        }
        if (!*at++)
            return NULL;
        put_text(labels, name, buf_text(&value));
    }
    return at + 1;
}

static bool parse_sample(struct arena *a, const char *line, json_t *sample)
{
    size_t length = name_length(line);
    const char *rest = line + length;
    int64_t whole;
    double real;

    put_bytes(sample, "name", (struct bytes){line, length});
    put_object(sample, "labels");
    if (*rest == '{')
        rest = parse_labels(a, rest + 1, get(sample, "labels"));
    struct words fields = text_split(a, rest, " \t");
    if (!length || !fields.count || fields.count > 2)
        return false;
    if (text_to_real(fields.items[0], &real))
        put(sample, "value",
            keep(a, fabs(real) < 9e15 && real == (double)(int64_t)real ? json_integer((json_int_t)real)
                                                                       : json_real(real)));
    else if (text_in(fields.items[0], WORDS("NaN", "+Inf", "-Inf", "Inf")))
        put_null(sample, "value");
    else
        return false;
    if (fields.count == 2 && text_to_int(fields.items[1], &whole))
        put_int(sample, "timestamp", whole);
    return true;
}

size_t prometheus_parse(struct arena *a, const char *text, json_t *samples)
{
    struct words lines = text_split(a, text, "\r\n");
    size_t bad = 0;

    EACH (line, &lines) {
        json_t *sample = **line == '#' ? NULL : new_object(a);

        if (sample && parse_sample(a, *line, sample))
            json_array_append(samples, sample);
        else
            bad += sample != NULL;
    }
    return bad;
}
