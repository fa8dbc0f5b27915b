#include "store/engine/dialect.h"

#include "base/formats/utf8.h"

static const struct {
    const char *theirs, *ours;
} spellings[] = {
    {"INTEGER", "BIGINT"}, {"TEXT", "TEXT COLLATE \"C\""}, {"WITHOUT", ""}, {"ROWID", ""}, {"GLOB", "~"},
    {"instr", "strpos"},
};

static const char *add_word(struct buf *out, const char *at)
{
    size_t length = text_name_length(at);
    const char *word = arena_strndup(out->arena, at, length);

    for (size_t i = 0; i < COUNT(spellings); i++)
        if (text_is(word, spellings[i].theirs))
            word = spellings[i].ours;
    buf_add(out, word);
    return at + length;
}

/* A bare ? is the one after the highest so far. */
static const char *add_parameter(struct buf *out, const char *at, const struct value *values, long *highest)
{
    char *end = NULL;
    long number = isdigit((unsigned char)at[1]) ? strtol(at + 1, &end, 10) : *highest + 1;

    *highest = MAX(*highest, number);
    buf_printf(out, values[number - 1].kind == VALUE_INT ? "$%ld" : "($%ld COLLATE \"C\")", number);
    return end ? end : at + 1;
}

const char *dialect_statement(struct arena *a, const char *sql, const struct value *values)
{
    struct buf out = {a};
    bool quoted = false;
    long highest = 0;

    while (*sql) {
        quoted ^= *sql == '\'';
        if (!quoted && *sql == '?' && values)
            sql = add_parameter(&out, sql, values, &highest);
        else if (!quoted && isalpha((unsigned char)*sql))
            sql = add_word(&out, sql);
        else
            buf_char(&out, *sql++);
    }
    return buf_text(&out);
}

static void add_literal(struct buf *out, char byte)
{
    if (ispunct((unsigned char)byte))
        buf_char(out, '\\');
    buf_char(out, byte);
}

/* From after its [. Returns its ], or NULL when it has none. */
static const char *add_class(struct buf *out, const char *at)
{
    bool negated = *at == '^';
    const char *first = at + negated, *end = *first ? strchr(first + 1, ']') : NULL;

    buf_add(out, negated ? "[^" : "[");
    for (at = first; end && at < end; at++) {
        add_literal(out, *at);
        if (at[1] != '-' || at + 2 >= end)
            continue;
        /* A range that runs backwards holds only its start. */
        if ((unsigned char)at[0] <= (unsigned char)at[2]) {
            buf_char(out, '-');
            add_literal(out, at[2]);
        }
        at += 2;
    }
    buf_char(out, ']');
    return end;
}

static const char *expression_of(struct arena *a, const char *glob)
{
    struct buf out = {a};

    for (const char *at = glob; *at; at++) {
        if (*at == '*' || *at == '?')
            buf_add(&out, *at == '*' ? ".*" : ".");
        else if (*at == '[')
            at = add_class(&out, at + 1);
        else
            add_literal(&out, *at);
        if (!at)
            return "$."; /* matches nothing */
    }
    return arena_printf(a, "^%s$", buf_text(&out));
}

const char *dialect_value(struct arena *a, const struct value *value)
{
    if (value->kind == VALUE_INT)
        return arena_printf(a, "%" PRId64, value->number);
    if (!value->text)
        return NULL;
    const char *valid = utf8_repair(a, bytes_of(value->text)).data;
    return value->kind == VALUE_GLOB ? expression_of(a, valid) : valid;
}
