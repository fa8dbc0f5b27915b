#include "store/audit/audit.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "store/audit/chain.h"
#include "store/machine.h"

/* As it will read back, or the hash would not hold. */
static struct value valid_text(struct arena *a, const char *text)
{
    return (struct value)TEXT(text ? utf8_repair(a, bytes_of(text)).data : NULL);
}

struct entry {
    const struct value *columns;
    bool lapses;
};

static bool append(struct work *w, struct store *s, const void *data)
{
    const struct entry *entry = data;
    struct value row[CHAIN_COLUMNS + 2] = {0};
    json_t *last;

    if (!sql_row(w, s, "SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1", NULL, &last))
        return false;
    memcpy(row, entry->columns, CHAIN_COLUMNS * sizeof *row);
    row[0].number = get_int(last, "seq") + 1;
    row[1].number = clock_now_ms();
    const char *previous = last ? get_text(last, "hash") : FIRST_LINK;
    row[CHAIN_COLUMNS] = (struct value)TEXT(entry->lapses ? previous : chain_hash(w->arena, previous, row));
    return sql_run(w, s, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row) &&
           (!entry->lapses || sql_run(w, s, "INSERT INTO audit_lapsing VALUES (?)", VALUES(row[0]))) &&
           (row[0].number % SPAN_RECORDS || spans_extend(w, s));
}

/* Among several gates a record says whose it is, or its host `local` could be any. */
static const char *detail_of(struct arena *a, const struct store *s, const json_t *detail)
{
    if (!store_is_shared(s))
        return json_object_size(detail) ? json_compact(a, detail) : NULL;
    json_t *named = new_object(a);
    json_object_update(named, (json_t *)detail);
    put_text(named, "gate", store_machine(s)->name);
    return json_compact(a, named);
}

bool audit_add(struct work *w, struct store *s, const struct record *r)
{
    struct arena *a = w->arena;
    /* Its number and time are set once it has the database to itself. */
    const struct value row[CHAIN_COLUMNS] = {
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
        TEXT(detail_of(a, s, r->detail)),
    };
    struct entry entry = {row, chain_leaves_out(r->principal, r->source, r->plan_id)};

    return sql_write(w, s, (struct write){append, &entry});
}
