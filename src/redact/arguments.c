/* Where a value starts and ends, in quotes and without. */
#include "redact/scan.h"

char quote_at(struct scan *s, const char *at)
{
    for (; s->quotes_read < at; s->quotes_read++) {
        const char *quote = s->quotes_read;

        if (!is_quote(*quote) || byte_at(s, quote, -1) == '\\')
            continue;
        /* After a letter, it is an apostrophe. */
        if (!s->open_quote && !is_alnum(byte_at(s, quote, -1)))
            s->open_quote = *quote;
        else if (s->open_quote == *quote)
            s->open_quote = 0;
    }
    return s->open_quote;
}

bool starts_setting(const struct scan *s, const char *at, bool may_be_bare)
{
    struct bytes name = word_at(s, skip_blanks(s, at + 1));

    /* Connection strings have names such as "User Id". */
    if (*at == ';' && byte_at(s, end_of(name), 0) == ' ' && is_upper(byte_at(s, end_of(name), 1)))
        name = word_at(s, end_of(name) + 1);
    char next = byte_at(s, end_of(name), 0);
    if (!name.length || is_digit(*name.data))
        return false;
    if (next == '=')
        return may_be_bare || (name.length > 2 && texture_of(name) != TEXTURE_RANDOM);
    return may_be_bare && is_one_of(next, ", \t\n") && made_of(name, is_lower, "_-") &&
           (name.length > 3 ? texture_of(name) != TEXTURE_RANDOM : listed("ro rw", name));
}

/* A quote that a password holds is followed by more of the password. */
static bool closes(const struct scan *s, const char *quote)
{
    const char *after = skip(s, quote + 1, ",;)]}>/\\\"'.:?");

    return !is_alnum(byte_at(s, quote, 1)) &&
           (after == s->line_end || is_blank(*after) || is_one_of(*after, "<&|{[") ||
            (after > quote + 1 && (is_quote(after[-1]) || is_one_of(quote[1], ",;)>\\"))));
}

static struct argument read_quoted(const struct scan *s, const char *at, const char *limit)
{
    bool escaped = *at == '\\';
    const char quote = at[escaped], *from = at + escaped + 1, *end = from, *first = NULL;

    for (; end < limit; end++) {
        bool is_escape = *end == '\\' && end + 1 < limit;

        if (escaped ? is_escape && end[1] == quote : *end == quote) {
            if (!escaped && end > from && byte_at(s, end, 1) == quote && is_alnum(byte_at(s, end, 2)))
                end++; /* doubled, as SQL and YAML write it */
            else if (closes(s, end + escaped))
                return (struct argument){between(from, end), end + escaped + 1, true};
            else if (!first)
                first = end;
        }
        end += is_escape;
        if (first && end < limit && (is_blank(*end) || end - first > LOOK_AHEAD))
            break;
    }
    if (first)
        return (struct argument){between(from, first), first + escaped + 1, true};
    end = MAX(from, MIN(end, limit));
    return (struct argument){between(from, end), end, true};
}

/* A template, a substitution or a placeholder is one value, blanks and all. */
static const char *template_end(const struct scan *s, const char *at)
{
    static const char *const marks[][2] = {{"{{", "}}"}, {"${", "}"}, {"$(", ")"}, {"<%", "%>"},
                                           {"<", ">"},   {"`", "`"},  {"(", ")"},  {"[", "]"}};
    struct bytes near = ahead(s, at);

    for (size_t i = 0; !is_alnum(*at) && i < COUNT(marks); i++) {
        const char *end = starts_with(near, marks[i][0])
                              ? memmem(at + 1, near.length - 1, marks[i][1], strlen(marks[i][1]))
                              : NULL;

        if (end && is_placeholder(between(at, end + strlen(marks[i][1]))))
            return end + strlen(marks[i][1]);
    }
    return at;
}

/* Without the comma, semicolon or bracket that belongs to what is around it. */
static struct bytes without_closers(struct bytes value)
{
    value = trim_end(value, ",;");
    for (const char *const *pair = WORDS("()", "[]", "{}"); *pair; pair++)
        if (value.length > 1 && end_of(value)[-1] == (*pair)[1] && !has_byte(value, **pair))
            value = trim_end(value, *pair + 1);
    return value;
}

struct argument read_argument(struct scan *s, const char *at, const char *limit, char list_mark)
{
    const char open = quote_at(s, s->previous.length ? MIN(at, end_of(s->previous)) : s->line), *end;

    if (at >= limit)
        return (struct argument){{at, 0}, at};
    if (is_quote(*at) || (*at == '\\' && is_quote(byte_at(s, at, 1))))
        return read_quoted(s, at, limit);
    for (end = template_end(s, at); end < limit && !is_blank(*end); end++) {
        const char *quote = end + (*end == '\\' && end + 1 < limit);

        if (is_alnum(*end))
            continue;
        if ((is_quote(*quote) && closes(s, quote) && (open || quote_at(s, at))) ||
            (is_one_of(*end, ",;&") && starts_setting(s, end, *end == list_mark)) ||
            starts_with(rest_of_line(s, end), "</") || (*end == '\\' && open && is_one_of(*quote, "nr")))
            break;
    }
    struct bytes value = without_closers(between(at, end));
    return (struct argument){value, end_of(value)};
}

const char *mask_argument(struct scan *s, const char *at, char list_mark)
{
    struct argument value = read_argument(s, at, s->line_end, list_mark);

    mask(s, value.text);
    return value.next;
}

const char *next_argument(const struct scan *s, const char *at)
{
    const char *after = skip(s, at, "\\\"'");
    bool in_list = is_quote(byte_at(s, after, -1)) && byte_at(s, after, 0) == ',';
    const char *next = skip_blanks(s, after + in_list);

    return next < s->line_end && (next > after || in_list) ? next : NULL;
}

void mask_long(struct scan *s, struct bytes value)
{
    const char *end = end_of(value);

    if (value.length >= LOOK_AHEAD - 2 && end > s->masked_to) {
        while (end < s->line_end && !is_blank(*end) && !is_quote(*end))
            end++;
        s->masked_to = end;
    }
    mask(s, between(value.data, end));
}
