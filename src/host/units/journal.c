#include "host/units/journal.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/lookup.h"
#include "gate/tool/protection.h"
#include "redact/redact.h"
#include "transport/shell/host.h"

#define MESSAGE_LIMIT 4000
#define BATCHES 10
#define FIELDS "--output-fields=MESSAGE,PRIORITY,_SYSTEMD_UNIT,UNIT,SYSLOG_IDENTIFIER,_COMM"

const char *const journal_priorities[] = {"emerg",  "alert", "crit",  "err", "warning",
                                          "notice", "info",  "debug", NULL};

static const char *const *arguments_for(struct arena *a, const struct journal_query *q, const char *cursor,
                                        size_t count)
{
    bool survives_json = q->text && text_made_of(q->text, " !#$%&'()*+,-./:;<=>?@^_`{|}~");
    struct words argv = words_of(a, WORDS(arena_printf(a, "%zu", count), survives_json ? q->text : "",
                                          "--reverse", "--all", "--output=json", FIELDS));

    if (q->unit)
        words_add(a, &argv,
                  text_is(q->unit, "kernel") ? "_TRANSPORT=kernel" : arena_printf(a, "--unit=%s", q->unit));
    if (q->priority)
        words_addf(a, &argv, "--priority=%s", q->priority);
    /* journalctl takes a cursor or times, not both; take_entry() watches `since` in any case. */
    if (cursor)
        words_addf(a, &argv, "--cursor=%s", cursor);
    if (!cursor && q->since_ms)
        words_addf(a, &argv, "--since=@%" PRId64, q->since_ms / 1000);
    if (!cursor && q->until_ms)
        words_addf(a, &argv, "--until=@%" PRId64, (q->until_ms + 999) / 1000);
    return words_argv(a, &argv);
}

static struct bytes message_of(struct arena *a, const json_t *entry)
{
    const json_t *message = get(entry, "MESSAGE");
    struct buf text = {a};

    if (json_is_string(message))
        return bytes_of(json_string_value(message));
    EACH_ITEM (part, message)
        if (json_is_string(part))
            buf_add(&text, json_string_value(part));
        else
            buf_char(&text, (char)json_integer_value(part));
    return utf8_repair(a, buf_bytes(&text));
}

/* A key that a service printed has an entry for each line, and those of its body come without its header. */
struct bytes journal_mask(struct arena *a, struct bytes message)
{
    bool is_base64_line = (message.length == 64 || message.length == 70) && text_made_of(message.data, "+/=") &&
                          message.data[strspn(message.data, "0123456789abcdef")];

    return is_base64_line ? bytes_of(REDACTED) : redact(a, message);
}

const char *journal_fit_message(struct arena *a, struct bytes message)
{
    return arena_printf(a, "%.*s%s", (int)utf8_fit(message, MESSAGE_LIMIT), message.data,
                        message.length > MESSAGE_LIMIT ? "[cut]" : "");
}

struct reading {
    const struct journal_query *query;
    json_t *newest_first;
    const char *cursor; /* of the last entry that was dealt with */
    size_t used_bytes;
    bool full, exhausted;
};

static json_t *row_for(struct call *c, const json_t *entry, int64_t time_ms, struct bytes message,
                       bool with_unit)
{
    json_t *row = new_object(c->arena);
    int64_t priority = get(entry, "PRIORITY") ? text_int(get_text(entry, "PRIORITY")) : 6;

    put_text(row, "time", clock_iso_seconds(c->arena, time_ms / 1000));
    put_text(row, "priority", journal_priorities[priority >= 0 && priority <= 7 ? priority : 6]);
    put_text(row, "source", get_text(entry, get(entry, "SYSLOG_IDENTIFIER") ? "SYSLOG_IDENTIFIER" : "_COMM"));
    if (with_unit)
        put_text(row, "unit", get_text(entry, get(entry, "UNIT") ? "UNIT" : "_SYSTEMD_UNIT"));
    put_text(row, "message", journal_fit_message(c->arena, message));
    return row;
}

static void take_entry(struct call *c, struct reading *r, const json_t *entry)
{
    const struct journal_query *q = r->query;
    const char *cursor = get_text(entry, "__CURSOR");
    int64_t time_ms = text_int(get_text(entry, "__REALTIME_TIMESTAMP")) / 1000;
    struct bytes message = journal_mask(c->arena, message_of(c->arena, entry));

    if (!cursor || text_is(cursor, r->cursor) || (r->exhausted = time_ms < q->since_ms))
        return;
    if ((!q->text || strcasestr(message.data, q->text)) &&
        !name_is_hidden(c, RESOURCE_SERVICE, get_text(entry, "_SYSTEMD_UNIT")) &&
        !name_is_hidden(c, RESOURCE_SERVICE, get_text(entry, "UNIT"))) {
        json_t *row = row_for(c, entry, time_ms, message, !q->unit);
        size_t taken = json_array_size(r->newest_first);

        r->used_bytes += json_length(row) + 1;
        if ((r->full = taken >= q->limit || (taken && r->used_bytes > q->room_bytes)))
            return;
        json_array_append(r->newest_first, row);
    }
    r->cursor = cursor;
}

static bool heed_complaints(struct call *c, const struct host *host, const struct output *said)
{
    const char *errors = said->err.data;

    if (said->status == 127 || strstr(errors, "No journal files were found"))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has no systemd journal." NEXT
                    "Give `path` to read a log file; file_list shows /var/log.",
                    host->name);
    if (strstr(errors, "insufficient permissions"))
        return fail(c->w, ERR_FAILED,
                    "The account may not read the journal on %s." NEXT
                    "Add it to the group systemd-journal, or set sudo: true for this host.",
                    host->name);
    if (strstr(errors, "not seeing messages") && !get(c->result, "notes"))
        note(c, "This account sees only its own entries. Add it to the group systemd-journal, or set sudo: "
                "true for this host.");
    return ((said->status == 0 || said->truncated) && !strstr(errors, "Failed to ")) ||
           host_fail(c->w, host, "journalctl", said);
}

static bool read_batch(struct call *c, const struct host *host, struct reading *r)
{
    size_t count = r->query->limit + (r->query->text || protection_hides_reads(c) ? 1000 : 2);
    struct output said;

    if (!host_run(c->w, host,
                  &(struct command){arguments_for(c->arena, r->query, r->cursor, count), journal_read_sh,
                                    .timeout_ms = 45000},
                  &said) ||
        !heed_complaints(c, host, &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines)
        if (!r->full && !r->exhausted)
            take_entry(c, r, json_revive(c->arena, *line));
    r->exhausted |= !r->full && !said.truncated && lines.count < count;
    return true;
}

static json_t *oldest_first(struct arena *a, const struct reading *r)
{
    json_t *entries = new_array(a);

    for (size_t at = json_array_size(r->newest_first); at > 0; at--)
        json_array_append(entries, json_array_get(r->newest_first, at - 1));
    return entries;
}

static json_t *entries_seen(struct call *c, const struct output *said, const char *unit)
{
    struct reading r = {&(struct journal_query){unit, .limit = SIZE_MAX, .room_bytes = SIZE_MAX},
                        new_array(c->arena)};
    struct words lines = text_split(c->arena, said ? said->out.data : NULL, "\n");

    EACH (line, &lines)
        take_entry(c, &r, json_revive(c->arena, *line));
    return oldest_first(c->arena, &r);
}

void journal_want_tail(struct arena *a, struct survey *s, const char *unit, size_t count)
{
    survey_want(
        s, arena_printf(a, "journal of %s", unit),
        &(struct command){arguments_for(a, &(struct journal_query){unit}, NULL, count), journal_read_sh});
}

json_t *journal_tail_seen(struct call *c, const struct survey *s, const char *unit)
{
    return entries_seen(c, survey_output(s, arena_printf(c->arena, "journal of %s", unit)), unit);
}

void journal_want_recent(struct survey *s)
{
    survey_want_last(s, "recent journal",
                     &(struct command){WORDS("500", "", "--reverse", "--output=json", FIELDS, "--since=-5min"),
                                       journal_read_sh});
}

json_t *journal_recent_seen(struct call *c, const struct host *host, const struct survey *s)
{
    const struct output *said = survey_output(s, "recent journal");

    if (!said)
        survey_text(s, "recent journal");
    return said && heed_complaints(c, host, said) ? entries_seen(c, said, NULL) : NULL;
}

bool journal_read(struct call *c, const struct host *host, const struct journal_query *query, json_t **ret,
                  const char **ret_cursor)
{
    struct reading r = {query, new_array(c->arena), query->cursor};

    for (int batch = 0; batch < BATCHES && !r.full && !r.exhausted; batch++)
        if (!read_batch(c, host, &r))
            return false;
    *ret = oldest_first(c->arena, &r);
    *ret_cursor = r.exhausted ? NULL : r.cursor;
    return true;
}

bool journal_is_routine(const json_t *entry)
{
    return text_is(get_text(entry, "source"), "systemd") &&
           text_matches_any(get_text(entry, "message"),
                            WORDS("Start*", "Stop*", "Failed to start *", "*: Failed with result*",
                                  "*: Scheduled restart*", "*: Start request repeated*", "*: Consumed *",
                                  "*: Deactivated*", "*: Succeeded*"));
}

/* A unit that is restarted in a loop writes the same few lines each time. The newest of each stands for all. */
static json_t *telling_entries(struct arena *a, const json_t *entries, size_t count)
{
    json_t *kept = new_array(a);
    struct word_set seen = {0};

    for (size_t at = json_array_size(entries); at && json_array_size(kept) < count; at--) {
        json_t *entry = json_array_get(entries, at - 1);

        if (!journal_is_routine(entry) && set_add(a, &seen, get_text(entry, "message")))
            json_array_insert(kept, 0, entry);
    }
    if (!json_array_size(kept))
        json_array_append(kept, json_array_get(entries, json_array_size(entries) - 1));
    return kept;
}

void journal_put_tail(struct call *c, const struct host *host, const char *unit, size_t count)
{
    struct failure before = c->w->failure;
    struct journal_query query = {unit, .limit = 2 * count, .room_bytes = result_room(c) / 2};
    const char *cursor;
    json_t *entries;

    if (journal_read(c, host, &query, &entries, &cursor))
        put(c->result, "logs", telling_entries(c->arena, entries, count));
    else
        note(c, "The unit's log could not be read. %s", c->w->failure.message);
    c->w->failure = before;
}
