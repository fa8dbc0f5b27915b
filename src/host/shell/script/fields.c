#include "host/shell/script/fields.h"

#define BLANKS " \t\n"

static void add_byte(struct field *field, char byte, bool quoted)
{
    buf_char(&field->text, byte);
    field->odd_glob |= byte == '\\' || (quoted && field->in_bracket);
    /* Shells disagree on backslashes in a pattern, so a bracket quotes. */
    if (quoted && strchr("*?[", byte))
        buf_printf(&field->glob, "[%c]", byte);
    else
        buf_char(&field->glob, byte);
    if (quoted)
        return;
    field->wild |= byte == '*' || byte == '?' || (byte == ']' && field->in_bracket);
    field->in_bracket = byte == '[' || (field->in_bracket && byte != ']');
}

static void add_bytes(struct fields *f, struct bytes text, bool quoted, enum origin origin)
{
    struct field *field = &f->open;

    field->text.arena = field->glob.arena = f->arena;
    field->origin = MAX(field->origin, origin);
    field->exists |= quoted || text.length;
    for (size_t i = 0; i < text.length; i++)
        add_byte(field, text.data[i], quoted || origin >= ORIGIN_HOST);
    if (!field->origin)
        field->typed = field->text.length;
}

void fields_add(struct fields *f, const char *text, bool quoted, enum origin origin)
{
    add_bytes(f, bytes_of(text), quoted, origin);
}

void fields_end(struct fields *f)
{
    const struct field *field = &f->open;

    if (field->wild && field->odd_glob)
        f->fault =
            arena_printf(f->arena, "`%s` is a glob that shells read in different ways", buf_text(&field->text));
    if (field->exists)
        *PUSH(f->arena, &f->done) =
            (struct word){buf_text(&field->text), field->wild ? buf_text(&field->glob) : NULL,
                          .origin = field->origin, .typed = field->typed};
    f->open = (struct field){0};
    f->follows_blank = false;
}

void fields_add_split(struct fields *f, const char *text, enum origin origin, const char *separators)
{
    for (;; text++) {
        size_t length = strcspn(text, separators);

        add_bytes(f, (struct bytes){text, length}, false, origin);
        if (!*(text += length))
            return;
        bool is_blank = strchr(BLANKS, *text), had_field = f->open.exists || f->follows_blank;
        f->open.exists |= !is_blank && !f->follows_blank;
        fields_end(f);
        f->follows_blank = is_blank && had_field;
    }
}

static bool is_parting_blank(char byte, const char *separators)
{
    return byte && strchr(BLANKS, byte) && strchr(separators, byte);
}

static const char *after_blanks(const char *at, const char *separators)
{
    while (is_parting_blank(*at, separators))
        at++;
    return at;
}

static const char *after_field(const char *at, const char *separators)
{
    at = after_blanks(at + strcspn(at, separators), separators);
    return *at && strchr(separators, *at) ? after_blanks(at + 1, separators) : at;
}

struct words fields_of_line(struct arena *a, const char *line, size_t count, const char *separators)
{
    struct words pieces = {0};

    for (line = after_blanks(line, separators); pieces.count < count; line = after_field(line, separators)) {
        bool takes_rest = pieces.count + 1 == count && *after_field(line, separators);
        size_t length = takes_rest ? strlen(line) : strcspn(line, separators);

        while (length && is_parting_blank(line[length - 1], separators))
            length--;
        words_add(a, &pieces, arena_strndup(a, line, length));
    }
    return pieces;
}
