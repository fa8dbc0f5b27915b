/*
 * A log is searched in windows, each from its last line to its first, and only one window is held at a time. A
 * plain file gives them from its end. A packed one can only be read from its start, so there each window's
 * matches are put before those of the windows that came earlier.
 */
#include "toolsets/linux/logs/log_file.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "redact/redact.h"
#include "toolsets/linux/logs/log_time.h"

#include <time.h>

#define SEARCH_BYTES (64 * MIB) /* for one call */
#define WINDOW_BYTES ((int64_t)(2 * MIB))
#define LINE_LIMIT 4000
/* Read before a window and never shown, so that a key which starts there is still masked. */
#define LEAD_BYTES ((int64_t)(64 * KIB))
/* Lines are not in the order of their times, so only this much in a row from before `since` ends a search. */
#define OLDER_BYTES ((int64_t)(16 * MIB))

enum doubt { DOUBT_NONE, DOUBT_NO_TIME, DOUBT_ZONE };

struct search {
    const struct log_query *query;
    struct log_zone zone_at_since, zone_at_until; /* they differ across a change to or from summer time */
    json_t *last_first;                           /* the matches, each as [text, offset, doubt] */
    size_t used_bytes;
    int64_t before; /* the lines from this offset on are dealt with */
    int64_t older_bytes;
    size_t left_out; /* lines that would match but have no time, after one that is out of range */
    bool full, met_time, passed_long_line;
};

struct window {
    struct bytes raw;
    int64_t offset, first_shown;
    bool ends_file;
};

/* The bytes of a line as they lie in the file and as they are masked. Both are read from their ends. */
struct line {
    struct bytes raw, shown;
};

static struct bytes line_ending_at(struct bytes text, const char *end)
{
    const char *newline = memrchr(text.data, '\n', (size_t)(end - text.data)),
               *start = newline ? newline + 1 : text.data;

    return (struct bytes){start, (size_t)(end - start)};
}

static bool step_back(struct bytes text, struct bytes *line)
{
    if (line->data == text.data)
        return false;
    *line = line_ending_at(text, line->data - 1);
    return true;
}

static struct log_time time_of(const struct search *s, struct bytes line)
{
    char start[256];
    size_t length = MIN(line.length, sizeof start - 1);

    memcpy(start, line.data, length);
    start[length] = '\0';
    struct log_time time = log_line_time(start, s->zone_at_since, clock_now_ms());
    if (s->zone_at_since.ahead_ms != s->zone_at_until.ahead_ms)
        time.earliest_ms = log_line_time(start, s->zone_at_until, clock_now_ms()).earliest_ms;
    return time;
}

/* The nearest line with a time, at or before the one in hand. */
struct stamped {
    const char *line;
    struct log_time time;
};

static void find_stamp(struct search *s, struct bytes text, struct bytes line, struct stamped *stamped)
{
    if (stamped->line && stamped->line <= line.data)
        return;
    while (!(stamped->time = time_of(s, line)).latest_ms && step_back(text, &line))
        continue;
    stamped->line = line.data;
    s->met_time |= stamped->time.latest_ms != 0;
}

static void take_match(struct search *s, json_t *match)
{
    size_t taken = json_array_size(s->last_first);

    s->used_bytes += json_length(json_array_get(match, 0)) + 1;
    if ((s->full = taken >= s->query->limit || (taken && s->used_bytes > s->query->room_bytes)))
        return;
    json_array_append(s->last_first, match);
    s->before = json_integer_value(json_array_get(match, 1));
}

/* A line without a time, as in a stack trace, has that of the line before. */
static void judge_line(struct search *s, const struct line *line, int64_t at, const struct stamped *stamped)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const struct log_query *q = s->query;
    struct log_time time = stamped->time;
    bool is_older = time.latest_ms && time.latest_ms < q->since_ms - 999,
         in_range = !is_older && (!q->until_ms || time.earliest_ms <= q->until_ms),
         has_own = !stamped->line || (time.latest_ms && stamped->line == line->shown.data);

    s->older_bytes = is_older ? s->older_bytes + (int64_t)line->raw.length + 1 : 0;
    if (!in_range && (has_own || !line->shown.length))
        return;
    struct bytes shown =
        utf8_repair(&scratch, (struct bytes){arena_strndup(&scratch, line->shown.data, line->shown.length),
                                             line->shown.length});
    if (q->text && !strcasestr(shown.data, q->text))
        return;
    if (!in_range) {
        s->left_out++;
        return;
    }
    size_t length = utf8_fit(shown, MIN(LINE_LIMIT, q->room_bytes / 2));
    bool cut = length < shown.length;
    const char *text = arena_printf(&scratch, "%.*s%s", (int)(length - (!cut && text_ends(shown.data, "\r"))),
                                    shown.data, cut ? "[cut]" : "");
    bool straddles = time.earliest_ms < time.latest_ms &&
                     (time.earliest_ms < q->since_ms - 999 || (q->until_ms && time.latest_ms > q->until_ms));
    enum doubt doubt = !has_own ? DOUBT_NO_TIME : straddles ? DOUBT_ZONE : DOUBT_NONE;
    take_match(s, keep(&scratch, json_pack("[oIi]", json_text(text), (json_int_t)at, (int)doubt)));
}

static void search_window(struct search *s, const struct window *w)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct bytes raw = {arena_strndup(&scratch, w->raw.data, w->raw.length), w->raw.length},
                 masked = redact(&scratch, raw);
    struct line line = {line_ending_at(raw, raw.data + raw.length),
                        line_ending_at(masked, masked.data + masked.length)};
    struct stamped stamped = {0};

    /* A last line that the window cut is left out: half a secret does not look like one. */
    for (bool is_whole = w->ends_file && line.raw.length;
         is_whole || (step_back(raw, &line.raw) && step_back(masked, &line.shown)); is_whole = false) {
        int64_t at = w->offset + (line.raw.data - raw.data);

        if (at < w->first_shown)
            return;
        if (s->query->since_ms || s->query->until_ms)
            find_stamp(s, masked, line.shown, &stamped);
        judge_line(s, &line, at, &stamped);
        if (s->full)
            return;
        s->before = at;
    }
}

struct forward {
    struct search *search;
    int64_t offset, first_shown; /* of the bytes in hand */
    size_t limit;
};

static void search_later_window(struct search *s, const struct window *window)
{
    json_auto_t *earlier = json_copy(s->last_first);
    struct search so_far = *s;

    json_array_clear(s->last_first);
    s->used_bytes = 0;
    s->full = false;
    search_window(s, window);
    EACH_ITEM (match, earlier)
        if (!s->full)
            take_match(s, match);
    if (!s->full && so_far.full) {
        s->full = true;
        s->before = so_far.before;
    }
}

static size_t take_windows(void *context, struct bytes raw, bool is_last)
{
    struct forward *f = context;
    int64_t end = f->offset + (int64_t)raw.length;

    if (!is_last && end - f->first_shown < WINDOW_BYTES)
        return 0;
    search_later_window(f->search,
                        &(struct window){raw, f->offset, f->first_shown, is_last && (size_t)end < f->limit});
    int64_t unfinished = end - (int64_t)line_ending_at(raw, raw.data + raw.length).length;
    f->search->passed_long_line |= !is_last && unfinished <= f->first_shown;
    f->first_shown = unfinished > f->first_shown ? unfinished : end;
    size_t used = is_last ? raw.length : (size_t)MAX(f->first_shown - LEAD_BYTES - f->offset, 0);
    f->offset += (int64_t)used;
    return used;
}

static bool search_forwards(struct call *c, const struct host *host, const struct file_info *file,
                            struct search *s, bool unzip)
{
    struct forward f = {s, .limit = s->query->before > 0 ? MIN((size_t)s->query->before, SEARCH_BYTES)
                                                         : SEARCH_BYTES};
    struct bytes unused;

    if (!file_fetch(c->w, host, file, (struct file_range){0, f.limit, unzip, {take_windows, &f}}, &unused))
        return false;
    if ((size_t)f.offset == SEARCH_BYTES)
        note(c, "Only the first 64 MiB of it were read.");
    s->before = s->full ? s->before : 0;
    return true;
}

static bool search_earlier_window(struct call *c, const struct host *host, const struct file_info *file,
                                  struct search *s, int64_t length)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work fetching = *c->w;
    int64_t end = s->before, offset = MAX(end - length - LEAD_BYTES, 0);
    struct window window = {.offset = offset, offset ? offset + LEAD_BYTES : 0, end == file->size};

    fetching.arena = &scratch;
    if (!file_fetch(&fetching, host, file, (struct file_range){offset, (size_t)(end - offset)}, &window.raw))
        return work_adopt(c->w, &fetching.failure);
    search_window(s, &window);
    if (!s->full && s->before == end && (length == WINDOW_BYTES || !offset)) {
        s->passed_long_line |= offset != 0;
        s->before = window.first_shown;
    }
    return true;
}

static bool search_backwards(struct call *c, const struct host *host, const struct file_info *file,
                             struct search *s)
{
    int64_t start = s->before = s->query->before > 0 ? MIN(s->query->before, file->size) : file->size;

    for (int64_t length = 4 * LEAD_BYTES; !s->full && s->before; length = MIN(length * 4, WINDOW_BYTES)) {
        if (s->older_bytes >= OLDER_BYTES) {
            note(c, "The search ended after 16 MiB of lines in a row that are older than `since`.");
            s->before = 0;
        } else if (start - s->before >= (int64_t)SEARCH_BYTES) {
            note(c, "64 MiB were searched, and the file goes further back.");
            break;
        } else if (!search_earlier_window(c, host, file, s, length)) {
            return false;
        }
    }
    return true;
}

static struct log_zone zone_in(struct arena *a, const struct words *lines, size_t at)
{
    struct words f = text_split(a, at < lines->count ? lines->items[at] : NULL, " ");
    struct tm zone = {0};

    if (!f.count || !strptime(f.items[0], "%z", &zone))
        return (struct log_zone){0};
    return (struct log_zone){f.count > 1 ? f.items[1] : NULL, (int64_t)zone.tm_gmtoff * 1000};
}

static bool learn_zones(struct call *c, const struct host *host, struct search *s)
{
    const struct log_query *q = s->query;
    struct output said;

    if (host->root) {
        note(c, "Times without a zone are taken as UTC.");
        return true;
    }
    if (!host_must(
            c->w, host,
            &(struct command){
                WORDS(arena_printf(c->arena, "@%" PRId64, (q->since_ms ? q->since_ms : q->until_ms) / 1000),
                      arena_printf(c->arena, "@%" PRId64, (q->until_ms ? q->until_ms : q->since_ms) / 1000)),
                "for moment; do date -d $moment '+%z %Z' || exit; done", .name = "date"},
            &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    s->zone_at_since = zone_in(c->arena, &lines, 0);
    s->zone_at_until = zone_in(c->arena, &lines, 1);
    return true;
}

static void note_doubts(struct call *c, const struct search *s)
{
    size_t doubts[DOUBT_ZONE + 1] = {0};

    EACH_ITEM (match, s->last_first)
        doubts[json_integer_value(json_array_get(match, 2))]++;
    if (doubts[DOUBT_NO_TIME] || s->left_out)
        note(c,
             "Some lines have no time that can be read, and go by the nearest time before them: %zu of those "
             "shown, "
             "and %zu left out. A search without since and until has them all.",
             doubts[DOUBT_NO_TIME], s->left_out);
    if (doubts[DOUBT_ZONE])
        note(
            c,
            "%zu of the lines may lie outside the time asked for: the name of their zone has several meanings.",
            doubts[DOUBT_ZONE]);
    if (s->passed_long_line)
        note(c, "A line of more than 2 MiB was passed over.");
}

bool log_file_read(struct call *c, const struct host *host, const struct file_info *file,
                   const struct log_query *query, json_t **ret, int64_t *ret_before)
{
    struct search s = {query, .last_first = new_array(c->arena)};
    bool by_time = query->since_ms || query->until_ms, unzip = text_ends(file->path, ".gz");

    if (by_time && !learn_zones(c, host, &s))
        return false;
    /* The kernel's files have content and no size. */
    if (!(unzip || !file->size ? search_forwards(c, host, file, &s, unzip)
                               : search_backwards(c, host, file, &s)))
        return false;
    if (by_time && !s.met_time && json_array_size(s.last_first))
        return fail(c->w, ERR_UNSUPPORTED,
                    "The lines of %s have no time that opsgate can read." NEXT
                    "Leave out since and until, and use `text`.",
                    file->path);
    note_doubts(c, &s);
    *ret = new_array(c->arena);
    for (size_t at = json_array_size(s.last_first); at > 0; at--)
        json_array_append(*ret, json_array_get(json_array_get(s.last_first, at - 1), 0));
    *ret_before = s.before;
    return true;
}
