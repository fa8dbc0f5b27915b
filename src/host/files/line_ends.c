#include "host/files/line_ends.h"

#include "base/lookup.h"

struct line {
    const char *text; /* without its end */
    bool crlf;
    struct line *twin; /* the next one with the same text */
};

struct lines {
    struct line *items;
    size_t count, crlf_count;
    const char *rest; /* after the last line end */
};

static struct lines lines_of(struct arena *a, const char *text)
{
    struct lines lines = {0};

    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        bool crlf = end > text && end[-1] == '\r';

        *PUSH(a, &lines) = (struct line){arena_strndup(a, text, (size_t)(end - text) - crlf), crlf};
        lines.crlf_count += crlf;
    }
    lines.rest = text;
    return lines;
}

const char *with_line_ends(struct arena *a, const char *text, bool crlf)
{
    struct buf changed = {a};

    for (; *text; text++)
        if (*text == '\n')
            buf_add(&changed, crlf ? "\r\n" : "\n");
        else if (!text_starts(text, "\r\n"))
            buf_char(&changed, *text);
    return buf_text(&changed);
}

bool line_has_crlf(struct bytes text, size_t at)
{
    const char *end = memchr(text.data + at, '\n', text.length - at);

    end = end ? end : memrchr(text.data, '\n', at);
    return end && end > text.data && end[-1] == '\r';
}

/* Lines that read alike, as blank ones do, are paired in their order. */
static const char *with_mixed_ends(struct arena *a, const struct lines *new, const struct lines *old)
{
    struct lookup unpaired = {0};
    struct buf text = {a};

    for (size_t i = old->count; i--;) {
        struct line **first = lookup_find(&unpaired, old->items[i].text);

        if (!first)
            lookup_add(a, &unpaired, old->items[i].text, first = NEW(a, struct line *));
        old->items[i].twin = *first;
        *first = &old->items[i];
    }
    EACH (line, new) {
        struct line **first = lookup_find(&unpaired, line->text), *same = first ? *first : NULL;

        buf_add(&text, line->text);
        buf_add(&text, (same ? same->crlf : old->crlf_count * 2 > old->count) ? "\r\n" : "\n");
        if (same)
            *first = same->twin;
    }
    buf_add(&text, new->rest);
    return buf_text(&text);
}

const char *with_line_ends_of(struct arena *a, const char *text, const char *model)
{
    if (*text && text_starts(model, BOM) && !text_starts(text, BOM))
        text = arena_printf(a, BOM "%s", text);
    if (!strstr(model, "\r\n") && !strstr(text, "\r\n"))
        return text;
    struct lines old = lines_of(a, model), new = lines_of(a, text);
    if (old.crlf_count)
        return old.crlf_count == old.count ? with_line_ends(a, text, true) : with_mixed_ends(a, &new, &old);
    /* A CR on only some lines was put there on purpose. */
    return old.count && new.crlf_count == new.count ? with_line_ends(a, text, false) : text;
}
