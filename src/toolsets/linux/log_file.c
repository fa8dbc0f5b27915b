#include "toolsets/linux/log_file.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "redact/redact.h"

#include <time.h>

#define SEARCH_BYTES (64 * MIB) /* for one call */
#define LINE_LIMIT 4000
/* Read before a window and never shown, so that a key which starts there is still masked. */
#define LEAD_BYTES ((int64_t)(64 * KIB))

int64_t log_line_time(const char *line, int64_t zone_ms, int64_t now_ms)
{
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y/%m/%d %H:%M:%S",
                                          "%d/%b/%Y:%H:%M:%S", "%b %d %H:%M:%S"};
    const char *bracket = memchr(line, '[', strnlen(line, 80));
    time_t now = now_ms / 1000;

    for (size_t i = 0; i < 2 * COUNT(formats); i++) {
        const char *start = i < COUNT(formats) ? line
                            : bracket          ? bracket + 1
                                               : "",
                   *format = formats[i % COUNT(formats)];
        struct tm stamp, zone = {0};
        const char *rest = gmtime_r(&now, &stamp) ? strptime(start, format, &stamp) : NULL;

        if (!rest)
            continue;
        rest += strspn(rest, ".," DIGITS);
        rest += *rest == ' ';
        if (*rest && strchr("+-Z", *rest) && strptime(rest, "%z", &zone))
            zone_ms = (int64_t)zone.tm_gmtoff * 1000;
        else if (text_starts(rest, "UTC"))
            zone_ms = 0;
        /* syslog leaves the year out. */
        if (!strstr(format, "%Y") && timegm(&stamp) > now + 86400)
            stamp.tm_year--;
        return (int64_t)timegm(&stamp) * 1000 - zone_ms;
    }
    return 0;
}

struct search {
    const struct log_query *query;
    json_t *last_first;
    int64_t before, zone_ms;
    size_t used_bytes;
    bool full, exhausted, met_time;
};

struct line {
    int64_t at, time_ms;
    struct bytes shown;
};

struct lines {
    struct line *items;
    size_t count;
};

/* A last line that the window cut is left out: half a secret does not look like one. */
static struct lines lines_in(struct arena *a, struct search *s, struct bytes raw, int64_t offset,
                             bool ends_file)
{
    struct bytes masked = redact(a, raw);
    struct lines lines = {0};
    int64_t time_ms = 0;

    for (size_t at = 0, shown_at = 0; at < raw.length && shown_at <= masked.length;) {
        const char *end = memchr(raw.data + at, '\n', raw.length - at), *shown = masked.data + shown_at;
        const char *shown_end = memchr(shown, '\n', masked.length - shown_at);
        size_t length = shown_end ? (size_t)(shown_end - shown) : masked.length - shown_at;

        if (!end && !ends_file)
            break;
        struct bytes text = utf8_repair(a, (struct bytes){arena_strndup(a, shown, length), length});
        int64_t own =
            s->query->since_ms || s->query->until_ms ? log_line_time(text.data, s->zone_ms, clock_now_ms()) : 0;
        time_ms = own ? own : time_ms;
        s->met_time |= own != 0;
        *PUSH(a, &lines) = (struct line){offset + (int64_t)at, time_ms, text};
        shown_at += length + 1;
        at = end ? (size_t)(end + 1 - raw.data) : raw.length;
    }
    return lines;
}

static void take_line(struct arena *a, struct search *s, const struct line *line)
{
    const struct log_query *q = s->query;
    size_t taken = json_array_size(s->last_first),
           length = utf8_fit(line->shown, MIN(LINE_LIMIT, q->room_bytes / 2));

    if ((s->exhausted = line->time_ms && line->time_ms < q->since_ms - 999))
        return;
    if ((!q->text || strcasestr(line->shown.data, q->text)) && (!q->until_ms || line->time_ms <= q->until_ms)) {
        bool cut = length < line->shown.length;
        json_t *text = keep(
            a, json_text(arena_printf(a, "%.*s%s", (int)(length - (!cut && text_ends(line->shown.data, "\r"))),
                                      line->shown.data, cut ? "[cut]" : "")));

        s->used_bytes += json_length(text) + 1;
        if ((s->full = taken >= q->limit || (taken && s->used_bytes > q->room_bytes)))
            return;
        json_array_append(s->last_first, text);
    }
    s->before = line->at;
}

static void search_window(struct search *s, struct bytes raw, int64_t offset, bool ends_file)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct lines lines = lines_in(&scratch, s, raw, offset, ends_file);
    int64_t first_shown = offset ? offset + LEAD_BYTES : 0, began_at = s->before;

    for (size_t i = lines.count; i > 0 && !s->full && !s->exhausted && lines.items[i - 1].at >= first_shown;
         i--)
        take_line(&scratch, s, &lines.items[i - 1]);
    s->exhausted |= !s->full && !offset;
    /* One line that is longer than the window is passed over. */
    if (!s->full && s->before == began_at)
        s->before = first_shown;
}

static bool search_whole(struct call *c, const struct host *host, const struct file_info *file,
                         struct search *s, bool unzip)
{
    struct bytes raw;

    if (!file_fetch(c->w, host, file, (struct file_range){0, SEARCH_BYTES, unzip}, &raw))
        return false;
    bool whole = raw.length < SEARCH_BYTES;
    if (!whole)
        note(c, "Only the first 64 MiB of it were read.");
    if (s->query->before && (size_t)s->query->before < raw.length) {
        raw.length = (size_t)s->query->before;
        whole = false;
    }
    search_window(s, raw, 0, whole);
    return true;
}

static bool search_backwards(struct call *c, const struct host *host, const struct file_info *file,
                             struct search *s)
{
    int64_t start = s->before = s->query->before ? MIN(s->query->before, file->size) : file->size;

    for (int64_t window = 4 * LEAD_BYTES;
         !s->full && !s->exhausted && start - s->before < (int64_t)SEARCH_BYTES;
         window = MIN(window * 4, (int64_t)(16 * MIB))) {
        int64_t offset = MAX(s->before - window - LEAD_BYTES, 0);
        struct bytes raw = bytes_of("");

        if (s->before &&
            !file_fetch(c->w, host, file, (struct file_range){offset, (size_t)(s->before - offset)}, &raw))
            return false;
        search_window(s, raw, offset, s->before == file->size);
    }
    if (!s->full && !s->exhausted)
        note(c, "64 MiB were searched, and the file goes further back.");
    return true;
}

static bool learn_zone(struct call *c, const struct host *host, struct search *s)
{
    struct output said;
    struct tm zone = {0};

    if (host->root)
        note(c, "Times without a zone are taken as UTC.");
    else if (!host_must(c->w, host, &(struct command){WORDS("date", "+%z")}, &said))
        return false;
    else if (strptime(said.out.data, "%z", &zone))
        s->zone_ms = (int64_t)zone.tm_gmtoff * 1000;
    return true;
}

bool log_file_read(struct call *c, const struct host *host, const struct file_info *file,
                   const struct log_query *query, json_t **ret, int64_t *ret_before)
{
    struct search s = {query, new_array(c->arena)};
    bool by_time = query->since_ms || query->until_ms, unzip = text_ends(file->path, ".gz");

    if (by_time && !learn_zone(c, host, &s))
        return false;
    /* The kernel's files have content and no size. */
    if (!(unzip || !file->size ? search_whole(c, host, file, &s, unzip) : search_backwards(c, host, file, &s)))
        return false;
    if (by_time && !s.met_time && json_array_size(s.last_first))
        return fail(c->w, ERR_UNSUPPORTED,
                    "The lines of %s have no time that opsgate can read." NEXT
                    "Leave out since and until, and use `text`.",
                    file->path);
    *ret = new_array(c->arena);
    for (size_t at = json_array_size(s.last_first); at > 0; at--)
        json_array_append(*ret, json_array_get(s.last_first, at - 1));
    *ret_before = s.exhausted ? 0 : s.before;
    return true;
}
