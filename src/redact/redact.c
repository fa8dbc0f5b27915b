#include "redact/redact.h"

#include "redact/scan.h"

/* Of the code that colours a terminal's text at `at`; 0 when there is none. */
static size_t colour_length(struct bytes text, size_t at)
{
    size_t end = at + 2;

    if (end >= text.length || text.data[at] != '\033' || text.data[at + 1] != '[')
        return 0;
    while (end < text.length && is_one_of(text.data[end], DIGITS ";:"))
        end++;
    /* grep follows each colour with a K. */
    return end < text.length && is_one_of(text.data[end], "mK") ? end + 1 - at : 0;
}

static size_t after_colours(struct bytes text, size_t at)
{
    for (size_t length; (length = colour_length(text, at));)
        at += length;
    return at;
}

struct bytes without_colours(struct arena *a, struct bytes text)
{
    struct buf plain = {a};

    if (!text.length || !memchr(text.data, '\033', text.length))
        return text;
    for (size_t at = 0; (at = after_colours(text, at)) < text.length; at++)
        buf_char(&plain, text.data[at]);
    return buf_bytes(&plain);
}

/* A colour between a name and its value must not hide the secret, so the search goes without them. */
struct spans redact_find(struct arena *a, struct bytes text)
{
    struct bytes plain = without_colours(a, text);
    struct spans spans = scan_text(a, plain);
    size_t at = 0, plain_at = 0;

    if (plain.length == text.length)
        return spans;
    EACH (span, &spans) {
        size_t plain_end = span->at + span->length;

        for (; plain_at < span->at; plain_at++)
            at = after_colours(text, at) + 1;
        span->at = at = after_colours(text, at);
        for (; plain_at < plain_end; plain_at++)
            at = after_colours(text, at) + 1;
        span->length = at - span->at;
    }
    return spans;
}

struct bytes redact_spans(struct arena *a, struct bytes text, const struct spans *spans)
{
    struct buf masked = {a};
    size_t done = 0;

    if (!spans->count)
        return text;
    EACH (span, spans) {
        buf_append(&masked, text.data + done, span->at - done);
        buf_add(&masked, REDACTED);
        done = span->at + span->length;
    }
    buf_append(&masked, text.data + done, text.length - done);
    return buf_bytes(&masked);
}

struct bytes redact(struct arena *a, struct bytes text)
{
    struct spans spans = redact_find(a, text);

    return redact_spans(a, text, &spans);
}
