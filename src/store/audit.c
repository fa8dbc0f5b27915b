#include "store/audit.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/utf8.h"
#include "store/sql.h"

#define FIRST_LINK "0000000000000000000000000000000000000000000000000000000000000000"

static const char *const columns[] = {"seq",  "time",    "principal", "source",      "tool",    "host",
                                      "tier", "outcome", "arguments", "duration_ms", "plan_id", "detail"};

static const char *row_hash(struct arena *a, const char *previous, const struct value row[])
{
    const char *parts[COUNT(columns) + 1] = {previous};

    for (size_t i = 0; i < COUNT(columns); i++)
        parts[i + 1] = row[i].kind == VALUE_INT ? arena_printf(a, "%" PRId64, row[i].number) : row[i].text;
    return digest_parts(a, parts, COUNT(parts));
}

static const char *stored_hash(struct arena *a, const char *previous, const json_t *row)
{
    struct value values[COUNT(columns)];

    for (size_t i = 0; i < COUNT(columns); i++)
        values[i] = (struct value){json_is_integer(get(row, columns[i])) ? VALUE_INT : VALUE_TEXT,
                                   get_text(row, columns[i]), get_int(row, columns[i])};
    return row_hash(a, previous, values);
}

/* As it will read back, or the hash would not hold. */
static struct value valid_text(struct arena *a, const char *text)
{
    return (struct value)TEXT(text ? utf8_repair(a, bytes_of(text)).data : NULL);
}

static bool append(struct work *w, struct store *s, const void *data)
{
    struct value row[COUNT(columns) + 2] = {0};
    json_t *last;

    if (!sql_row(w, s, "SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1", NULL, &last))
        return false;
    memcpy(row, data, COUNT(columns) * sizeof *row);
    row[0].number = get_int(last, "seq") + 1;
    row[1].number = clock_now_ms();
    row[COUNT(columns)] =
        (struct value)TEXT(row_hash(w->arena, last ? get_text(last, "hash") : FIRST_LINK, row));
    return sql_run(w, s, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row);
}

bool audit_add(struct work *w, struct store *s, const struct record *r)
{
    struct arena *a = w->arena;
    /* Its number and time are set once it has the database to itself. */
    const struct value row[COUNT(columns)] = {
        INT(0),
        INT(0),
        valid_text(a, r->principal),
        TEXT(r->source),
        valid_text(a, r->tool),
        valid_text(a, r->host),
        TEXT(r->tier),
        TEXT(r->outcome),
        TEXT(r->arguments ? json_compact(a, r->arguments) : "{}"),
        INT(r->duration_ms),
        TEXT(r->plan_id),
        TEXT(json_object_size(r->detail) ? json_compact(a, r->detail) : NULL),
    };

    return sql_write(w, s, (struct write){append, row});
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

#define FIND \
    "SELECT * FROM audit WHERE seq > ?1 AND seq < ?2 AND time >= ?3 AND time <= ?4" \
    " AND (?5 IS NULL OR tool GLOB ?5) AND (?6 IS NULL OR lower(host) = lower(?6))" \
    " AND (?7 IS NULL OR principal = ?7) AND (?8 IS NULL OR outcome = ?8) AND (?9 IS NULL OR plan_id = ?9)" \
    " AND (?10 IS NULL OR instr(lower(arguments || coalesce(detail, '')), lower(?10)))"
#define OLDEST " ORDER BY seq LIMIT ?11"
#define NEWEST " ORDER BY seq DESC LIMIT ?11"
#define FIND_CHANGES FIND " AND " AUDIT_NO_PLAIN_READ

json_t *audit_find(struct work *w, struct store *s, const struct audit_filter *f)
{
    static const char *const queries[2][2] = {{FIND NEWEST, FIND OLDEST},
                                              {FIND_CHANGES NEWEST, FIND_CHANGES OLDEST}};
    json_t *rows =
        sql_rows(w, s, queries[f->without_reads][f->oldest_first],
                 VALUES(INT(f->after_seq), INT(f->before_seq ? f->before_seq : INT64_MAX), INT(f->since_ms),
                        INT(f->until_ms ? f->until_ms : INT64_MAX),
                        TEXT(f->tool ? text_swap(w->arena, f->tool, ".", '_') : NULL), TEXT(f->host),
                        TEXT(f->principal), TEXT(f->outcome), TEXT(f->plan_id), TEXT(f->text), INT(f->limit)));

    EACH_ITEM (row, rows)
        present(w->arena, row);
    return rows;
}

struct walk {
    int64_t seq;
    char head[sizeof FIRST_LINK];
    bool met_known_head, ended;
};

#define TAMPERED NEXT "Something other than opsgate changed the database. Compare it with a backup."

/* A page at a time, so that memory does not grow with the record. */
static bool verify_page(struct work *w, struct store *s, const char *known_head, struct walk *walk)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work page = {&scratch};
    json_t *rows = sql_rows(&page, s, "SELECT * FROM audit WHERE seq > ? ORDER BY seq LIMIT 1000",
                            VALUES(INT(walk->seq ? walk->seq : INT64_MIN)));

    if (!rows)
        return fail(w, page.failure.code, "%s" NEXT "%s", page.failure.message, page.failure.hint);
    walk->ended = json_array_size(rows) == 0;
    EACH_ITEM (row, rows) {
        const char *hash = stored_hash(&scratch, walk->head, row);

        if (get_int(row, "seq") != ++walk->seq)
            return fail(w, ERR_FAILED, "The record is broken: record %" PRId64 " was removed." TAMPERED,
                        walk->seq);
        if (!text_is(hash, get_text(row, "hash")))
            return fail(w, ERR_FAILED, "The record is broken: record %" PRId64 " was edited or moved." TAMPERED,
                        walk->seq);
        memcpy(walk->head, hash, sizeof walk->head);
        walk->met_known_head |= text_is(hash, known_head);
    }
    return true;
}

bool audit_verify(struct work *w, struct store *s, const char *known_head, struct chain *ret)
{
    struct walk walk = {.head = FIRST_LINK, .met_known_head = !known_head || text_is(known_head, FIRST_LINK)};

    while (!walk.ended)
        if (!verify_page(w, s, known_head, &walk))
            return false;
    *ret = (struct chain){walk.seq, arena_strdup(w->arena, walk.head)};
    return walk.met_known_head ||
           fail(
               w, ERR_FAILED,
               "The record is broken: no record has the head %s, so its end was cut off or rewritten." TAMPERED,
               known_head);
}
