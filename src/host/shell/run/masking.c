#include "host/shell/run/masking.h"

#define WINDOW (512 * KIB)
/* A window is searched with this much on either side, so that a secret is found across its edges. */
#define CONTEXT (32 * KIB)

struct marks {
    struct bytes text;
    bool *hidden;
    bool any;
};

static void hide(struct marks *m, const char *from, size_t length)
{
    memset(m->hidden + (from - m->text.data), true, length);
    m->any |= length > 0;
}

static const char *find(struct bytes text, const char *from, struct bytes wanted)
{
    return memmem(from, (size_t)(text.data + text.length - from), wanted.data, wanted.length);
}

struct spans masking_find(struct arena *a, struct bytes text)
{
    if (!memchr(text.data, '\0', text.length))
        return redact_find(a, text);
    char *spaced = arena_alloc(a, text.length + 1);
    for (size_t i = 0; i < text.length; i++)
        spaced[i] = (char)(text.data[i] ? text.data[i] : ' ');
    return redact_find(a, (struct bytes){spaced, text.length});
}

/* Every value that systemd gives a service, whatever its name. */
static void hide_environments(struct marks *m)
{
    struct bytes name = bytes_of("Environment=");
    const char *end = m->text.data + m->text.length;

    for (const char *at = m->text.data; (at = find(m->text, at, name));) {
        bool in_value = false, in_quotes = false;

        for (at += name.length; at < end && *at != '\n'; at++) {
            in_quotes ^= *at == '"' && at[-1] != '\\';
            in_value &= in_quotes || (*at != ' ' && *at != '"');
            hide(m, at, in_value);
            in_value |= *at == '=';
        }
    }
}

static bool stands_as_line(struct bytes text, const char *at, size_t length)
{
    const char *after = at + length;
    bool follows_arrow = at - text.data >= 2 && at[-1] == ' ' && (at[-2] == '<' || at[-2] == '>');
    bool begins = at == text.data || follows_arrow || strchr("\n\t:+-", at[-1]) ||
                  (at[-1] == ' ' && (at - 1 == text.data || at[-2] == '\n'));

    return begins && (after == text.data + text.length || !after[-1] || *after == '\r' || *after == '\n');
}

static void hide_excerpt(struct marks *m, const struct excerpt *excerpt)
{
    for (const char *at = m->text.data; (at = find(m->text, at, excerpt->text)); at += excerpt->text.length)
        if (!excerpt->is_line || stands_as_line(m->text, at, excerpt->text.length))
            hide(m, at + excerpt->secret.at, excerpt->secret.length);
}

static bool is_base64(char byte)
{
    return isalnum((unsigned char)byte) || byte == '+' || byte == '/' || byte == '=';
}

static struct bytes last_base64(const char *line, const char *end)
{
    end -= end > line && end[-1] == '\r';
    const char *start = end;
    while (start > line && is_base64(start[-1]))
        start--;
    return (struct bytes){start, (size_t)(end - start)};
}

/* PEM and OpenSSH wrap their keys at these widths. A checksum has one case of letters. */
static bool is_key_line(struct bytes word)
{
    bool upper = false, lower = false;

    for (size_t i = 0; (word.length == 64 || word.length == 70) && i < word.length; i++) {
        upper |= isupper((unsigned char)word.data[i]) != 0;
        lower |= islower((unsigned char)word.data[i]) != 0;
    }
    return upper && lower;
}

static bool is_padded(struct bytes word)
{
    return word.length && word.data[word.length - 1] == '=';
}

/* As the journal and Docker write a line in JSON. */
static void hide_quoted_key_lines(struct marks *m, struct bytes line)
{
    for (const char *at = line.data; at < line.data + line.length; at++)
        if ((*at == '"' || *at == '\\') && is_key_line(last_base64(line.data, at)))
            hide(m, last_base64(line.data, at).data, last_base64(line.data, at).length);
}

/* A key's last line is shorter. It is known by the footer or a full line beside it, in either order of the
 * lines. */
static void hide_cut_keys(struct marks *m)
{
    const char *text_end = m->text.data + m->text.length;
    struct bytes before = {m->text.data, 0};
    bool is_public = false, before_is_last = false, follows_footer = false;

    for (const char *at = m->text.data, *end; at < text_end; at = end + 1) {
        end = memchr(at, '\n', (size_t)(text_end - at));
        end = end ? end : text_end;
        struct bytes line = {at, (size_t)(end - at)}, word = last_base64(at, end);
        bool is_edge = find(line, at, bytes_of("-----"));
        bool is_private = is_edge && find(line, at, bytes_of("PRIVATE KEY"));
        bool is_footer = is_private && find(line, at, bytes_of("-----END"));

        if (is_edge)
            is_public = !is_private && find(line, at, bytes_of("-----BEGIN"));
        if (is_public)
            continue;
        if (is_key_line(word) || (is_padded(word) && is_key_line(before)))
            hide(m, word.data, word.length);
        if ((is_footer && before.length && before.length % 2 == 0) || (is_key_line(word) && before_is_last))
            hide(m, before.data, before.length);
        hide_quoted_key_lines(m, line);
        before = word;
        before_is_last = follows_footer || is_padded(word);
        follows_footer = is_footer;
    }
}

/* ps and top cut a long line, and may leave scheme://user:password without the @ that marks it. */
static void hide_cut_logins(struct marks *m)
{
    const char *text_end = m->text.data + m->text.length;

    for (const char *at = m->text.data; (at = find(m->text, at, bytes_of("://")));) {
        const char *colon = NULL;

        for (at += 3; at < text_end && !strchr(" \t\r\n/@[\"'", *at); at++)
            colon = colon || *at != ':' ? colon : at + 1;
        size_t digits = colon ? strspn(colon, DIGITS) : 0;
        bool is_port = colon && digits <= 5 && !isalpha((unsigned char)colon[digits]);
        if (colon && !is_port && (at == text_end || !strchr("/@[", *at)))
            hide(m, colon, (size_t)(at - colon));
    }
}

static struct marks mark(struct arena *a, const struct masking *masking, struct bytes text)
{
    struct marks m = {text, arena_alloc(a, text.length + 1)};
    struct spans spans = masking_find(a, text);

    EACH (span, &spans)
        hide(&m, text.data + span->at, span->length);
    hide_environments(&m);
    if (masking->has_fragments) {
        hide_cut_keys(&m);
        hide_cut_logins(&m);
    }
    for (size_t i = 0; masking->excerpts && i < masking->excerpts->count; i++)
        hide_excerpt(&m, &masking->excerpts->items[i]);
    return m;
}

static void add_masked(struct buf *to, const struct marks *m, size_t from, size_t until)
{
    for (size_t end; from < until; from = end) {
        const bool *change = memchr(m->hidden + from, !m->hidden[from], until - from);

        end = change ? (size_t)(change - m->hidden) : until;
        if (m->hidden[from])
            buf_add(to, REDACTED);
        else
            buf_append(to, m->text.data + from, end - from);
    }
}

struct bytes masking_apply(struct arena *a, const struct masking *masking, struct bytes text)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct marks m = mark(&scratch, masking, text);
    struct buf masked = {a};

    if (!m.any)
        return text;
    add_masked(&masked, &m, 0, text.length);
    return buf_bytes(&masked);
}

/* The start of the line that holds `at`, unless that is further back than `least`. */
static size_t line_start(const struct buf *text, size_t at, size_t least)
{
    const char *newline = memrchr(text->data + least, '\n', at - least);

    return newline ? (size_t)(newline + 1 - text->data) : at;
}

struct bytes masked_stream_pass(struct masked_stream *s, struct bytes data, bool is_last)
{
    SCOPED(arena_done) struct arena scratch = {0};

    buf_append(&s->held, data.data, data.length);
    buf_truncate(&s->ready, 0);
    if (!is_last && s->held.length < s->passed + WINDOW)
        return bytes_of("");
    struct marks m = mark(&scratch, &s->masking, buf_bytes(&s->held));
    size_t until =
        is_last ? s->held.length : line_start(&s->held, s->held.length - CONTEXT, s->passed + WINDOW / 2);
    add_masked(&s->ready, &m, s->passed, until);
    s->has_masked |= m.any;
    if (!is_last) {
        size_t kept_from = line_start(&s->held, until - CONTEXT, until - 2 * CONTEXT);

        memmove(s->held.data, s->held.data + kept_from, s->held.length - kept_from);
        buf_truncate(&s->held, s->held.length - kept_from);
        s->passed = until - kept_from;
    }
    return buf_bytes(&s->ready);
}
