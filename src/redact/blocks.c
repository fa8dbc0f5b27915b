/* Values that stand on the lines below their name. */
#include "redact/scan.h"

/* All that is listed under one of these is secret. Under `data` it is so in a Kubernetes Secret. */
static const char secret_maps[] = "stringData data passwords basic_auth_users chpasswd";

/* Under one of these, what looks random is secret. */
static const char token_maps[] = "tokens api_keys apiKeys";

/* Members of such a map that are no passwords. */
static const char plain_members[] = "expire list users name type";

/* A sentence that has one of these and ends in a colon announces a secret. */
static const char announced[] = "password passphrase token secret";

#define LONGEST_QUOTED (16 * KIB)

void sieve_blocks(struct sieve *sieve)
{
    sieve_add_words(sieve, secret_maps);
    sieve_add_words(sieve, token_maps);
    sieve_add_words(sieve, announced);
}

void block_open(struct scan *s, enum block_kind kind, const char *name, enum name_kind name_kind)
{
    /* What is open already covers more. */
    if (s->block.kind == BLOCK_NONE || s->block.kind == BLOCK_VALUE || s->block.kind == BLOCK_ARGUMENT ||
        s->block.kind == BLOCK_ANNOUNCED)
        s->block = (struct block){kind, MIN(name_kind, NAME_PASSWORD), name - s->margin};
}

bool block_opens_at(struct scan *s, const char *value, const char *name, enum name_kind name_kind)
{
    struct bytes rest = rest_of_line(s, value);

    if (is_one_of(*value, "|>") && ends_statement(s, skip(s, value + 1, "+-" DIGITS))) {
        block_open(s, name_kind == NAME_KEY ? BLOCK_VALUE : BLOCK_TEXT, name, name_kind);
        return true;
    }
    if (is_one_of(*value, "[(\\") && value + 1 == s->line_end) {
        block_open(s, BLOCK_VALUE, name - is_quote(byte_at(s, name, -1)), name_kind);
        return true;
    }
    struct bytes closer = {value, 3};
    if (starts_with(rest, "<<") && is_upper(byte_at(s, skip(s, value, "<-~'\""), 0)))
        closer = word_at(s, skip(s, value, "<-~'\""));
    else if (!starts_with(rest, "\"\"\"") && !starts_with(rest, "'''"))
        return false;
    const char *from = closer.data == value ? end_of(closer) : s->line_end;
    if (closer.data != value && !ends_statement(s, skip(s, end_of(closer), "'\"")))
        return false;
    if (from < s->block.end)
        return true;
    const char *end = memmem(from, MIN((size_t)(s->end - from), LONGEST_QUOTED), closer.data, closer.length);
    if (end && name_kind != NAME_KEY && !is_placeholder(between(from + (*from == '\n'), end))) {
        mask(s, between(from, MIN(end, s->line_end)));
        s->block = (struct block){end > s->line_end ? BLOCK_QUOTED : BLOCK_NONE, name_kind, .end = end};
    }
    return end;
}

/* kubectl prints `kind` after `data`, so the whole document is searched, once. */
static bool is_in_secret_document(struct scan *s)
{
    static const char kind[] = "kind: Secret", divider[] = "\n---";

    while (!s->document_end || s->document_end < s->line) {
        const char *from = s->document_end ? s->document_end + 1 : s->text;
        const char *end = memmem(from, (size_t)(s->end - from), divider, strlen(divider));

        s->document_end = end ? end : s->end;
        s->document_is_secret = memmem(from, (size_t)(s->document_end - from), kind, strlen(kind));
    }
    return s->document_is_secret;
}

void scan_block_name(struct scan *s, struct bytes word)
{
    if (word.data == s->statement && byte_at(s, end_of(word), 0) == ':' && !s->in_comment &&
        ends_statement(s, end_of(word) + 1) && listed(secret_maps, word) &&
        (!listed("data", word) || is_in_secret_document(s)))
        block_open(s, BLOCK_MEMBERS, word.data, NAME_PASSWORD);
    else if (word.data == s->statement && listed(token_maps, word) && is_one_of(s->line_end[-1], ":{"))
        block_open(s, BLOCK_MEMBERS, word.data, NAME_KEY);
    else if (s->line_end[-1] == ':' && s->block.kind == BLOCK_NONE && listed(announced, word))
        block_open(s, BLOCK_ANNOUNCED, word.data, NAME_KEY);
}

/* The rest of the line as one value, without its quotes and the comma after it. */
static struct bytes line_value(struct scan *s, const char *at)
{
    return is_quote(byte_at(s, at, 0)) ? read_argument(s, at, s->line_end, 0).text
                                       : trim_end(rest_of_line(s, at), " \t,\\");
}

static void scan_member(struct scan *s)
{
    struct bytes name = word_at(s, s->statement + is_quote(*s->statement));
    const char *colon = skip(s, end_of(name), "\"' ");
    bool is_member = byte_at(s, colon, 0) == ':' || (byte_at(s, colon, 0) == '=' && is_blank(colon[-1]));
    struct bytes value = line_value(s, is_member ? skip_blanks(s, colon + 1) : s->statement);

    if (!(is_member && listed(plain_members, name)) && is_secret_value(value, s->block.name) &&
        !listed("RANDOM R", value))
        mask(s, value);
}

/* False when the line is something else, such as the first setting of a section that is called "password". */
static bool scan_lone_value(struct scan *s, enum name_kind kind, bool is_one_word)
{
    struct bytes first = field_at(s, s->statement), value = line_value(s, s->statement);
    bool is_quoted = is_quote(*s->statement);

    if (is_one_word && !is_quoted)
        value = first;

    if (is_quoted ? is_one_of(byte_at(s, skip_blanks(s, MIN(end_of(value) + 1, s->line_end)), 0), ":=")
                  : end_of(first)[-1] == ':' || is_flag(first) || starts_setting(s, s->statement - 1, false) ||
                        byte_at(s, skip_blanks(s, end_of(first)), 0) == '=' ||
                        (first.length < value.length && is_sentence_word(first)) || is_expression(value))
        return false;
    if (is_secret_value(value, kind))
        mask(s, value);
    return true;
}

void scan_block_line(struct scan *s)
{
    const char *first = s->margin + run_length(rest_of_line(s, s->margin), is_blank, "");
    bool is_item = starts_with(rest_of_line(s, first), "- ");
    bool is_inside = first - s->margin > s->block.indent || (is_item && first - s->margin == s->block.indent);

    if (s->block.kind == BLOCK_QUOTED) {
        mask(s, between(MIN(first, s->block.end), MIN(s->line_end, s->block.end)));
        s->block.kind = s->block.end > s->line_end + 1 ? BLOCK_QUOTED : BLOCK_NONE;
    } else if (first == s->line_end) {
        return;
    } else if (s->block.kind == BLOCK_ARGUMENT) {
        s->block.kind = BLOCK_NONE;
        if (s->statement < s->line_end && (is_item || is_quote(*first) || memchr(s->line - 3, '\\', 2)))
            scan_lone_value(s, s->block.name, !is_item);
    } else if (s->block.kind == BLOCK_ANNOUNCED) {
        struct bytes value = trim_end(rest_of_line(s, first), " \t");

        s->block.kind = BLOCK_NONE;
        if (!has_byte(value, ':') && is_secret_value(value, NAME_KEY))
            mask(s, value);
    } else if (!is_inside) {
        s->block.kind = BLOCK_NONE;
    } else if (s->block.kind == BLOCK_TEXT) {
        if (!starts_with(rest_of_line(s, first), "{{") && !starts_with(rest_of_line(s, first), "${"))
            mask(s, rest_of_line(s, first));
    } else if (!s->in_comment || !is_blank(byte_at(s, first, 1))) {
        s->statement = s->in_comment || s->statement == s->line_end ? first : s->statement;
        if (s->block.kind == BLOCK_MEMBERS)
            scan_member(s);
        else if (!scan_lone_value(s, s->block.name, false))
            s->block.kind = BLOCK_NONE;
    }
}
