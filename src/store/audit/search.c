/*
 * Finding records. An index on the record itself would slow every call, so two tables are filled once for each
 * span of records: the span's range of times, which holds even if a clock was set back, and the records of each
 * host. What is newer than the last span is searched row by row.
 */
#include "base/clock.h"
#include "base/formats/utf8.h"
#include "store/audit/chain.h"

#define SIFTED_AT_ONCE 500
#define EDGE "(SELECT coalesce(max(last_seq), 0) FROM audit_spans)"

bool spans_extend(struct work *w, struct store *s)
{
    return sql_run(w, s,
                   "INSERT INTO audit_hosts SELECT lower(host), seq FROM audit WHERE seq > " EDGE
                   " AND host IS NOT NULL ON CONFLICT DO NOTHING",
                   NULL) &&
           sql_run(w, s,
                   "INSERT INTO audit_spans SELECT * FROM (SELECT max(seq) AS last_seq, min(seq) AS first_seq,"
                   " min(time) AS earliest, max(time) AS latest FROM audit WHERE seq > " EDGE ") AS span"
                   " WHERE last_seq IS NOT NULL",
                   NULL);
}

bool spans_cut(struct work *w, struct store *s, int64_t last_seq)
{
    const struct value *last = VALUES(INT(last_seq));

    return sql_run(w, s,
                   "DELETE FROM audit_hosts WHERE (name, record) IN (SELECT lower(host), seq FROM audit WHERE "
                   "seq <= ?)",
                   last) &&
           sql_run(w, s, "DELETE FROM audit_spans WHERE last_seq <= ?", last);
}

bool spans_drop_empty(struct work *w, struct store *s, int64_t first_seq, int64_t last_seq)
{
    return sql_run(w, s,
                   "DELETE FROM audit_spans WHERE last_seq BETWEEN ? AND ? AND last_seq < " EDGE
                   " AND NOT EXISTS (SELECT 1 FROM audit WHERE seq BETWEEN first_seq AND last_seq)",
                   VALUES(INT(first_seq), INT(last_seq)));
}

/* Between the two, both left out. */
struct range {
    int64_t after, before;
};

static int64_t until_of(const struct audit_filter *f)
{
    return f->until_ms ? f->until_ms : INT64_MAX;
}

static bool narrow_by_time(struct work *w, struct store *s, const struct audit_filter *f, struct range *range)
{
    json_t *row;

    if (!sql_row(w, s,
                 "SELECT min(first_seq) AS low, max(last_seq) AS high FROM (SELECT first_seq, last_seq"
                 " FROM audit_spans WHERE latest >= ?1 AND earliest <= ?2 UNION ALL SELECT seq, seq FROM audit"
                 " WHERE seq > " EDGE " AND time >= ?1 AND time <= ?2) AS found",
                 VALUES(INT(f->since_ms), INT(until_of(f))), &row))
        return false;
    *range = (struct range){MAX(range->after, get_int(row, "low") - 1),
                            MIN(range->before, get_int(row, "high") + 1)};
    return true;
}

#define MATCHES \
    " AND time >= ?3 AND time <= ?4 AND (?5 IS NULL OR tool GLOB ?5)" \
    " AND (?7 IS NULL OR principal = ?7) AND (?8 IS NULL OR outcome = ?8) AND (?9 IS NULL OR plan_id = ?9)" \
    " AND (?10 IS NULL OR instr(lower(arguments || coalesce(detail, '')), lower(?10)) > 0)" \
    " AND (?12 IS NULL OR NOT EXISTS (SELECT 1 FROM plans WHERE id = audit.plan_id" \
    " AND plans.principal = ?7 AND token != ?12))"
#define SELECT_RECORDS \
    "SELECT * FROM audit WHERE seq > ?1 AND seq < ?2 AND (?6 IS NULL OR lower(host) = lower(?6))" MATCHES
#define FIND_CHANGES SELECT_RECORDS " AND " AUDIT_NO_PLAIN_READ
#define FIND_HOST \
    "SELECT audit.* FROM audit_hosts CROSS JOIN audit WHERE name = lower(?6) AND record > ?1 AND record < ?2" \
    " AND seq = record" MATCHES
#define BOTH_WAYS(query, order) \
    { \
        query " ORDER BY " order " DESC LIMIT ?11", query " ORDER BY " order " LIMIT ?11" \
    }

enum way { ROW_BY_ROW, AMONG_CHANGES, BY_HOST };

/* The longest stretch of the text that SQL finds in stored JSON, whatever its case. NULL for none. */
static const char *plain_stretch(struct arena *a, const char *text)
{
    struct bytes longest = {0};

    for (const char *at = text; at && *at; at += *at != '\0') {
        const char *start = at;

        while (*at >= ' ' && *at <= '~' && !strchr("\"\\", *at))
            at++;
        if ((size_t)(at - start) > longest.length)
            longest = (struct bytes){start, (size_t)(at - start)};
    }
    return longest.length ? arena_strndup(a, longest.data, longest.length) : NULL;
}

static bool has_text(const json_t *row, const char *text)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *lowered = utf8_lower(&scratch, text);

    return json_mentions(&scratch, json_revive(&scratch, get_text(row, "arguments")), lowered) ||
           json_mentions(&scratch, json_revive(&scratch, get_text(row, "detail")), lowered);
}

static json_t *fetch_rows(struct work *w, struct store *s, const struct audit_filter *f, enum way way,
                          struct range range, int64_t most)
{
    static const char *const queries[][2] = {BOTH_WAYS(SELECT_RECORDS, "seq"), BOTH_WAYS(FIND_CHANGES, "seq"),
                                             BOTH_WAYS(FIND_HOST, "record")};

    return sql_rows(w, s, queries[way][f->oldest_first],
                    VALUES(INT(range.after), INT(range.before), INT(f->since_ms), INT(until_of(f)),
                           PATTERN(f->tool ? text_swap(w->arena, f->tool, ".", '_') : NULL), TEXT(f->host),
                           TEXT(f->principal), TEXT(f->outcome), TEXT(f->plan_id),
                           TEXT(plain_stretch(w->arena, f->text)), INT(most), TEXT(f->token)));
}

/* SQL also takes the keys of JSON for text, and knows the case of ASCII only. So its rows are sifted. */
static bool add_found(struct work *w, struct store *s, const struct audit_filter *f, enum way way,
                      struct range range, json_t *found)
{
    int64_t wanted = f->limit - (int64_t)json_array_size(found);

    while (wanted > 0 && range.after < range.before) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work aside = {&scratch};
        int64_t most = f->text ? SIFTED_AT_ONCE : wanted;
        const json_t *rows = fetch_rows(&aside, s, f, way, range, most);

        if (!rows)
            return work_adopt(w, &aside.failure);
        EACH_ITEM (row, rows) {
            if (wanted && (!f->text || has_text(row, f->text))) {
                json_array_append(found, row);
                wanted--;
            }
            *(f->oldest_first ? &range.after : &range.before) = get_int(row, "seq");
        }
        if ((int64_t)json_array_size(rows) < most)
            break;
        if (wanted && work_stopped(w))
            return work_fail_stopped(w);
    }
    return true;
}

static bool add_of_host(struct work *w, struct store *s, const struct audit_filter *f, struct range range,
                        json_t *found)
{
    json_t *row;

    if (!sql_row(w, s, "SELECT " EDGE " AS edge", NULL, &row))
        return false;
    struct range older = {range.after, MIN(range.before, get_int(row, "edge") + 1)};
    struct range newer = {MAX(range.after, get_int(row, "edge")), range.before};
    return f->oldest_first
               ? add_found(w, s, f, BY_HOST, older, found) && add_found(w, s, f, ROW_BY_ROW, newer, found)
               : add_found(w, s, f, ROW_BY_ROW, newer, found) && add_found(w, s, f, BY_HOST, older, found);
}

static void present(struct arena *a, json_t *row)
{
    json_t *detail = json_revive(a, get_text(row, "detail"));

    put_text(row, "time", clock_iso(a, get_int(row, "time")));
    put(row, "arguments", json_revive(a, get_text(row, "arguments")));
    json_object_del(row, "detail");
    if (json_is_object(detail))
        json_object_update_missing(row, detail);
}

json_t *audit_find(struct work *w, struct store *s, const struct audit_filter *f)
{
    struct range range = {f->after_seq, f->before_seq ? f->before_seq : INT64_MAX};
    json_t *found = new_array(w->arena);

    if ((f->since_ms || f->until_ms) && !narrow_by_time(w, s, f, &range))
        return NULL;
    if (f->host && !f->without_reads
            ? !add_of_host(w, s, f, range, found)
            : !add_found(w, s, f, f->without_reads ? AMONG_CHANGES : ROW_BY_ROW, range, found))
        return NULL;
    EACH_ITEM (row, found)
        present(w->arena, row);
    return found;
}
