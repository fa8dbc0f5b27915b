#include "toolsets/linux/logs/container_log.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "redact/redact.h"
#include "transport/shell/host.h"

#define SEARCHED_LINES 20000
/* Lines before those that are shown, so that the masking sees where a key begins. */
#define CONTEXT_LINES 200
#define BYTES_LIMIT (4 * MIB)
#define MILLION INT64_C(1000000)
#define BILLION (1000 * MILLION)

struct printed_line {
    int64_t time_ns;
    size_t place;
    const char *text;
};

struct printed_lines {
    struct printed_line *items;
    size_t count;
};

/* Lines can share a time, so a cursor also says how many of its own time have been dealt with. */
struct position {
    int64_t time_ns, seen;
};

/* Docker stamps in UTC, and Podman with an offset. False for a line of the runtime's own. */
static bool parse_line(struct arena *a, const char *line, struct printed_line *ret)
{
    size_t length = strcspn(line, " "), whole = strlen("2026-01-31T08:00:00");
    int64_t ms, fraction = 0;

    if (length <= whole || line[4] != '-' || line[10] != 'T')
        return false;
    const char *digits = line + whole + (line[whole] == '.'), *zone = digits + strspn(digits, DIGITS);
    for (size_t i = 0; i < 9; i++)
        fraction = fraction * 10 + (digits + i < zone ? digits[i] - '0' : 0);
    if (!clock_parse_moment(arena_printf(a, "%.*s%.*s", (int)whole, line, (int)(line + length - zone), zone), 0,
                            &ms) ||
        ms < 0 || ms >= INT64_MAX / MILLION - 1000)
        return false;
    *ret = (struct printed_line){ms * MILLION + fraction, 0, line + length + (line[length] == ' ')};
    return true;
}

/* The two streams of a container reach us in any order. */
static int by_time(const void *one, const void *other)
{
    const struct printed_line *a = one, *b = other;

    return a->time_ns != b->time_ns ? (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns)
                                    : (a->place > b->place) - (a->place < b->place);
}

static void mask(struct arena *a, struct printed_lines *lines)
{
    struct buf all = {a};

    EACH (line, lines)
        buf_printf(&all, "%s\n", line->text);
    struct words masked = bytes_split(a, redact(a, without_colours(a, utf8_repair(a, buf_bytes(&all)))), '\n');
    for (size_t i = 0; i < lines->count; i++)
        lines->items[i].text = i < masked.count ? masked.items[i] : REDACTED;
}

/* `*ret_whole` says that nothing older is left. */
static bool fetch(struct call *c, const struct host *host, const struct container *container,
                  const struct journal_query *q, struct position from, struct printed_lines *ret,
                  bool *ret_whole)
{
    struct arena *a = c->arena;
    size_t count = (q->text ? SEARCHED_LINES : q->limit + CONTEXT_LINES) + (size_t)from.seen;
    struct words argv = words_of(a, WORDS(arena_printf(a, "%zu", count), arena_printf(a, "%zu", BYTES_LIMIT),
                                          container->runtime, "logs", "--timestamps"));
    struct output said;

    /* The runtimes take the tail first, and only then look at the times. */
    if (from.time_ns)
        words_addf(a, &argv, "--until=%" PRId64 ".%09" PRId64, (from.time_ns + 1) / BILLION,
                   (from.time_ns + 1) % BILLION);
    else
        words_addf(a, &argv, "--tail=%zu", count);
    if (q->since_ms)
        words_addf(a, &argv, "--since=%" PRId64, q->since_ms / 1000);
    words_add(a, &argv, container->id);
    if (!host_must(
            c->w, host,
            &(struct command){words_argv(a, &argv), container_log_sh, .timeout_ms = 60000, .name = "logs"},
            &said))
        return false;
    struct words lines = text_split(a, utf8_repair(a, said.out).data, "\n");
    if (!lines.count || !text_is(lines.items[--lines.count], "0"))
        return fail(c->w, ERR_FAILED,
                    "%s cannot show the log of %s on %s: %.300s" NEXT "Its log driver may send it elsewhere.",
                    container->runtime, container->name, host->name,
                    lines.count ? lines.items[lines.count - 1] : "");
    *ret = (struct printed_lines){0};
    *ret_whole = lines.count < count && said.out.length < BYTES_LIMIT;
    EACH (line, &lines) {
        struct printed_line one;

        if (parse_line(a, *line, &one))
            *PUSH(a, ret) = (struct printed_line){one.time_ns, (size_t)(line - lines.items), one.text};
    }
    SORT(ret, by_time);
    mask(a, ret);
    return true;
}

static bool start_of(struct call *c, const struct journal_query *q, struct position *ret)
{
    struct words parts = text_split(c->arena, q->cursor, "=");

    *ret = (struct position){MIN(q->until_ms, INT64_MAX / MILLION - 1) * MILLION};
    return !q->cursor ||
           (parts.count == 2 && text_to_int(parts.items[0], &ret->time_ns) && ret->time_ns < INT64_MAX &&
            text_to_int(parts.items[1], &ret->seen) && ret->seen <= BILLION) ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "That cursor is not from a container's log." NEXT
                "Give the next_cursor of a call with the same container.");
}

bool container_log_read(struct call *c, const struct host *host, const struct container *container,
                        const struct journal_query *query, json_t **ret, const char **ret_cursor)
{
    struct printed_lines lines;
    struct position from, at = {0};
    size_t used = 0, left;
    bool is_whole;

    if (!start_of(c, query, &from) || !fetch(c, host, container, query, from, &lines, &is_whole))
        return false;
    *ret = new_array(c->arena);
    for (left = lines.count; left && json_array_size(*ret) < query->limit; left--) {
        const struct printed_line *line = &lines.items[left - 1];
        struct position next = {line->time_ns, line->time_ns == at.time_ns ? at.seen + 1 : 1};
        struct bytes message = journal_mask(c->arena, bytes_of(line->text));
        bool is_new = !from.time_ns || next.time_ns < from.time_ns ||
                      (next.time_ns == from.time_ns && next.seen > from.seen);

        if (is_new && line->time_ns / MILLION >= query->since_ms &&
            (!query->text || strcasestr(message.data, query->text))) {
            json_t *row = new_object(c->arena);

            put_text(row, "time", clock_iso_seconds(c->arena, line->time_ns / BILLION));
            put_text(row, "message", journal_fit_message(c->arena, message));
            if ((used += json_length(row) + 1) > query->room_bytes && json_array_size(*ret))
                break;
            json_array_insert(*ret, 0, row);
        }
        at = next;
    }
    *ret_cursor = at.time_ns && (left || !is_whole)
                      ? arena_printf(c->arena, "%" PRId64 "=%" PRId64, at.time_ns, at.seen)
                      : NULL;
    if (!is_whole && !lines.count)
        note(c, "The last line of its log is too long to be read.");
    return true;
}
