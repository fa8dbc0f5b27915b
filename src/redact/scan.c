#include "redact/scan.h"

#include "redact/own_secrets.h"

#include <pthread.h>

/* The rules that start from a word of their own tables. */
static const struct {
    void (*sieve)(struct sieve *sieve);
    void (*scan)(struct scan *s, struct bytes word);
} word_rules[] = {
    {sieve_phrases, scan_phrases},    {sieve_programs, scan_program},  {sieve_pairs, scan_pair},
    {sieve_url_words, scan_url_word}, {sieve_logins, scan_login_word}, {sieve_blocks, scan_block_name},
};

static struct sieve rule_words[COUNT(word_rules)], token_words, any_words;
static bool is_word_byte[256];

static void prepare(void)
{
    for (size_t i = 0; i < COUNT(word_rules); i++) {
        word_rules[i].sieve(&rule_words[i]);
        word_rules[i].sieve(&any_words);
    }
    sieve_tokens(&token_words);
    for (int byte = 0; byte < 128; byte++)
        is_word_byte[byte] = is_alnum((char)byte) || is_one_of((char)byte, "_-.");
}

void mask(struct scan *s, struct bytes secret)
{
    if (secret.length && !bytes_equal(secret, bytes_of(REDACTED)))
        *PUSH(s->arena, &s->spans) = (struct span){(size_t)(secret.data - s->text), secret.length};
}

static const char *scan_word(struct scan *s, const char *at)
{
    const char *end = at, *next = NULL;

    while (end < s->line_end && is_word_byte[(unsigned char)*end])
        end++;
    struct bytes word = between(at, end);
    if (*at == '-' && word.length > 7 && at[4] == '-')
        scan_key_marker(s, at);
    if (*at == '-' && s->program)
        scan_flag(s, word);
    if (sieve_passes(&any_words, word_key(word)))
        for (size_t i = 0; i < COUNT(word_rules); i++)
            if (sieve_passes(&rule_words[i], word_key(word)))
                word_rules[i].scan(s, word);
    /* These are also known as the last part of a name, as in smtp.login(). */
    const char *dot = end < s->line_end && is_one_of(*end, "(:=") ? memrchr(at, '.', word.length - 1) : NULL;
    if (dot && sieve_passes(&any_words, word_key(between(dot + 1, end))))
        scan_login_word(s, between(dot + 1, end));
    if (word.length > 2 && (is_digit(*at) || sieve_passes(&token_words, letters_key(at[0], at[1], at[2]))))
        next = scan_token(s, word);
    enum name_kind kind = next ? NAME_PLAIN : name_kind_after(s->previous, word);
    if (kind != NAME_PLAIN)
        next = scan_statement(s, word, kind);
    s->previous = word;
    return next && next > end ? next : end;
}

static const char *scan_mark(struct scan *s, const char *at)
{
    const char *next = NULL;

    switch (*at) {
    case ':':
        next = byte_at(s, at, 1) == '/' || byte_at(s, at, 1) == '\\' ? scan_url(s, at) : NULL;
        break;
    case '$':
    case '{':
    case '*':
        next = scan_hash(s, at);
        break;
    case '@':
        scan_login(s, at);
        break;
    case '\\':
        /* In quoted text, \n and \t part words. */
        next = is_one_of(byte_at(s, at, 1), "nt") && quote_at(s, at) ? at + 2 : NULL;
        break;
    case '|':
    case ';':
    case '&':
        s->program = is_blank(byte_at(s, at, 1)) ? NULL : s->program;
        break;
    default:
        break;
    }
    return next ? next : at + 1;
}

/* Past "/etc/app.conf:12:" from grep, or the number from cat -n. */
static const char *find_margin(const struct scan *s)
{
    const char *at = s->line + (starts_with(rest_of_line(s, s->line), BOM) ? strlen(BOM) : 0);
    const char *digits = skip(s, at, " "), *after = skip(s, digits, DIGITS);

    if (after > digits && byte_at(s, after, 0) == '\t')
        return after + 1;
    if (byte_at(s, at, byte_at(s, at, 0) == '.') == '/') {
        struct bytes path = field_at(s, at);
        const char *colon = memchr(path.data, ':', path.length);

        at = colon && byte_at(s, at, 1) != '/' && byte_at(s, colon, 1) != '_' ? colon + 1 : at;
    }
    after = skip(s, at, DIGITS);
    return after > at && byte_at(s, after, 0) == ':' && !is_digit(byte_at(s, after, 1)) ? after + 1 : at;
}

static void find_statement(struct scan *s)
{
    const char *at = skip(s, s->margin, " \t");

    /* The marks of a diff. */
    if (at == s->margin && at < s->line_end &&
        (*at == '+' || (is_one_of(*at, "<>") && is_blank(byte_at(s, at, 1)))))
        at = skip(s, at + 1, " \t");
    s->in_comment = is_one_of(byte_at(s, at, 0), "#;") ||
                    (is_one_of(byte_at(s, at, 0), "/*") && is_one_of(byte_at(s, at, 1), "/* ") &&
                     !is_alnum(byte_at(s, at, byte_at(s, at, 1) == '/' ? 2 : 0)));
    at = s->in_comment ? skip(s, at, "#;/* \t") : at;
    for (const char *const *lead = WORDS("- ", "export "); *lead; lead++)
        at = starts_with(rest_of_line(s, at), *lead) ? skip_blanks(s, at + strlen(*lead)) : at;
    s->statement = at;
}

static void scan_line(struct scan *s)
{
    s->margin = find_margin(s);
    find_statement(s);
    s->previous = (struct bytes){0};
    s->quotes_read = s->line;
    s->open_quote = 0;
    if (s->pair.lines_left && !--s->pair.lines_left)
        s->pair = (struct pair){0};
    if (s->block.kind != BLOCK_NONE)
        scan_block_line(s);
    if (s->in_key)
        scan_key_line(s);
    scan_row(s);
    for (const char *at = s->line; at < s->line_end;)
        at = is_word_byte[(unsigned char)*at] ? scan_word(s, at) : *at == ' ' ? at + 1 : scan_mark(s, at);
    /* A command goes on after a backslash, and as the items of a YAML list. */
    if (byte_at(s, s->line_end, -1) != '\\' && byte_at(s, skip(s, s->margin, " "), 0) != '-')
        s->program = NULL;
}

static int by_place(const void *one, const void *other)
{
    const struct span *a = one, *b = other;

    return (a->at > b->at) - (a->at < b->at);
}

static void merge(struct spans *spans)
{
    size_t kept = 0;

    SORT(spans, by_place);
    EACH (span, spans) {
        struct span *last = kept ? &spans->items[kept - 1] : NULL;

        if (last && span->at <= last->at + last->length)
            last->length = MAX(last->length, span->at + span->length - last->at);
        else
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

struct spans scan_text(struct arena *a, struct bytes text)
{
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    struct scan s = {a, text.data, end_of(text), .line = text.data, .key_floor = text.data};

    pthread_once(&prepared, prepare);
    while (s.line < s.end) {
        const char *newline = memchr(s.line, '\n', (size_t)(s.end - s.line)), *end = newline ? newline : s.end;

        s.line_end = end - (end > s.line && end[-1] == '\r');
        scan_line(&s);
        s.line = newline ? newline + 1 : s.end;
    }
    own_secrets_find(a, text, &s.spans);
    merge(&s.spans);
    return s.spans;
}
