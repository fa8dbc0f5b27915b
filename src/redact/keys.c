/* Private keys between their BEGIN and END lines. A key ends at the first line that cannot be part of one. */
#include "redact/scan.h"

/* What the BEGIN and END lines of a secret block hold. */
static const char *const secret_labels[] = {"PRIVATE KEY", "Static key", "SECRET KEY", "tls-crypt-v2", NULL};
static const char armour_headers[] = "Proc-Type: DEK-Info: Version: Comment:";

/* A run of base64 that is this long is part of the key, whatever a log or grep has put before it. */
#define LONG_RUN 32

static bool is_base64(char byte)
{
    return is_alnum(byte) || byte == '+' || byte == '/' || byte == '=';
}

static bool mask_long_runs(struct scan *s, struct bytes line)
{
    bool found = false;

    for (const char *at = line.data; at < end_of(line); at++) {
        struct bytes run = {at, run_length(between(at, end_of(line)), is_base64, "")};

        if (run.length >= LONG_RUN && !made_of(run, is_lower, "/=" DIGITS) &&
            texture_of(run) == TEXTURE_RANDOM) {
            mask(s, run);
            found = true;
        }
        at += run.length - (at + run.length == end_of(line));
    }
    return found;
}

static struct bytes last_field(struct bytes line)
{
    const char *end = end_of(trim_end(line, " \t\r")), *at = end;

    while (at > line.data && !is_blank(at[-1]))
        at--;
    return between(at, end);
}

/* Whether the line can be part of a key. The last line of one is short, so it is known by its place. */
static bool mask_body(struct scan *s, struct bytes line, bool is_last)
{
    size_t indent = run_length(line, is_blank, "");
    struct bytes text = trim_end(between(line.data + indent, end_of(line)), " \t\r"), last = last_field(text);

    if (!text.length || listed(armour_headers, (struct bytes){text.data, run_length(text, is_not_blank, "")}) ||
        bytes_equal(text, bytes_of(REDACTED)))
        return true;
    if (last.length == text.length && (is_last || (made_of(text, is_base64, "") &&
                                                   (text.length >= 10 || texture_of(text) != TEXTURE_WORD)))) {
        mask(s, text);
        return true;
    }
    if (mask_long_runs(s, text))
        return true;
    if (is_last && (made_of(last, is_base64, "\"'\\,;:") || texture_of(last) == TEXTURE_RANDOM))
        mask(s, last);
    return is_last;
}

static bool has_end_marker(struct bytes line)
{
    return memmem(line.data, line.length, "-----END", 8);
}

void scan_key_line(struct scan *s)
{
    const char *newline = memchr(s->line_end, '\n', (size_t)(s->end - s->line_end));
    const char *next = newline ? newline + 1 : s->end, *next_end = memchr(next, '\n', (size_t)(s->end - next));

    if (!has_end_marker(rest_of_line(s, s->line)))
        s->in_key = mask_body(s, rest_of_line(s, s->margin),
                              has_end_marker(between(next, next_end ? next_end : s->end)));
}

/* `tail`, or a log's window, may start within a key. Then its END line tells what the lines before it are. */
static void mask_backwards(struct scan *s)
{
    bool is_last = true;

    for (const char *end = s->line; end > s->key_floor; is_last = false) {
        const char *newline = memrchr(s->key_floor, '\n', (size_t)(end - 1 - s->key_floor));
        struct bytes line = between(newline ? newline + 1 : s->key_floor, end - 1), last = last_field(line);

        if (!mask_body(s, line, is_last && made_of(last, is_base64, "") && texture_of(last) == TEXTURE_RANDOM))
            break;
        end = line.data;
    }
}

/* On one line, the key's own lines are parted by \n or by blanks. */
static const char *inline_body_end(const struct scan *s, const char *at)
{
    const char *end = at;

    while (at < s->line_end) {
        struct bytes run = {at, run_length(rest_of_line(s, at), is_base64, "\\")};
        const char *next = skip(s, end_of(run), " ");

        if (starts_with(rest_of_line(s, next), "-----END"))
            return next;
        if (run.length < LONG_RUN / 2 && (run.length || next == at))
            break;
        end = run.length ? end_of(run) : end;
        at = next;
    }
    return end;
}

void scan_key_marker(struct scan *s, const char *at)
{
    struct bytes near = ahead(s, at);
    bool begins = starts_with(near, "-----BEGIN"), is_secret = false;

    if (!begins && !starts_with(near, "-----END"))
        return;
    const char *close = memmem(at + 5, MIN(near.length - 5, 60), "-----", 5);
    for (const char *const *label = secret_labels; close && *label; label++)
        is_secret |= memmem(at, (size_t)(close - at), *label, strlen(*label)) != NULL;
    if (is_secret && begins) {
        const char *body = close + 5, *end = inline_body_end(s, body);

        /* An encrypted key has headers with commas and dashes. */
        if (starts_with(rest_of_line(s, skip(s, body, "\\rn ")), "Proc-Type")) {
            end = memmem(body, (size_t)(s->line_end - body), "-----", 5);
            end = end ? end : s->line_end;
        }
        if (end > body && !made_of(between(body, end), NULL, "\\rn "))
            mask(s, between(skip_blanks(s, body), end));
        /* A line that goes on with other words only speaks of a key. */
        s->in_key = skip(s, end, " \t\\rn\"'+,.") == s->line_end;
    } else if (is_secret) {
        if (s->key_floor <= s->line)
            mask_long_runs(s, between(s->line, at));
        if (!s->in_key)
            mask_backwards(s);
    }
    s->in_key &= begins;
    s->key_floor = MAX(s->key_floor, s->line_end);
}
