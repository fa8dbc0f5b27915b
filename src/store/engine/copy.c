#include "store/engine/copy.h"

#include "store/audit/chain.h"
#include "store/engine/engine.h"
#include "store/machine.h"
#include "store/pins.h"
#include "store/upkeep/sweep.h"

static bool is_empty(struct work *w, struct store *target)
{
    json_t *row;

    return sql_row(w, target,
                   "SELECT 1 FROM audit UNION ALL SELECT 1 FROM plans UNION ALL SELECT 1 FROM tokens"
                   " UNION ALL SELECT 1 FROM servers LIMIT 1",
                   NULL, &row) &&
           (!row || fail(w, ERR_CONFLICT,
                         "The store in %s has been used already, and two records cannot be joined." NEXT
                         "Name a new store.postgres.schema, and copy before any gate is called.",
                         store_place(target)));
}

/* A row's `place` is in no table of the target, which so leaves it out. */
static bool copy_table(struct work *w, struct store *source, struct store *target, const char *table)
{
    const char *read =
        arena_printf(w->arena, "SELECT rowid AS place, * FROM \"%s\" WHERE rowid > ? ORDER BY rowid LIMIT %d",
                     table, SPAN_RECORDS);
    const char *write = arena_printf(
        w->arena, "INSERT INTO \"%s\" SELECT * FROM json_populate_recordset(NULL::\"%s\", ?::json)", table,
        table);

    if (!sql_run(w, target, arena_printf(w->arena, "DELETE FROM \"%s\"", table), NULL))
        return false;
    for (int64_t place = INT64_MIN;;) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work page = {&scratch};
        const json_t *rows = sql_rows(&page, source, read, VALUES(INT(place)));

        if (rows && !json_array_size(rows))
            return true;
        if (!rows || !sql_run(&page, target, write, VALUES(TEXT(json_compact(&scratch, rows)))) ||
            (text_is(table, "audit") && !spans_extend(&page, target)))
            return work_adopt(w, &page.failure);
        place = get_int(json_array_get(rows, json_array_size(rows) - 1), "place");
    }
}

/* Not those of the search, which are made anew as the record arrives. */
static bool copy_tables(struct work *w, struct store *source, struct store *target)
{
    const json_t *tables =
        sql_rows(w, target,
                 "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()"
                 " AND tablename NOT IN ('store_format', 'audit_spans', 'audit_hosts')",
                 NULL);
    json_t *ours;

    EACH_ITEM (table, tables)
        if (!sql_row(w, source, "SELECT 1 FROM sqlite_master WHERE name = ?",
                     VALUES(TEXT(get_text(table, "name"))), &ours) ||
            (ours && !copy_table(w, source, target, get_text(table, "name"))))
            return false;
    return tables != NULL;
}

/* What said `local` meant this machine, and must go on meaning it. */
static bool name_this_machine(struct work *w, struct store *s)
{
    const struct machine_name *machine = store_machine(s);
    const struct value *local = VALUES(TEXT(machine->local));
    const json_t *scopes = sql_rows(w, s, "SELECT DISTINCT scope FROM unsettled", NULL);

    EACH_ITEM (row, scopes)
        if (!sql_run(
                w, s, "UPDATE unsettled SET scope = ? WHERE scope = ?",
                VALUES(TEXT(machine_scope(w->arena, s, get_text(row, "scope"))), TEXT(get_text(row, "scope")))))
            return false;
    return scopes && sql_run(w, s, "UPDATE alerts SET host = ? WHERE host = 'local'", local) &&
           sql_run(w, s, "UPDATE past_alerts SET host = ? WHERE host = 'local'", local) &&
           sql_run(w, s, "UPDATE checks SET host = ? WHERE host = 'local'", local) &&
           sql_run(w, s, "UPDATE samples SET host = ? WHERE host = 'local'", local) &&
           sql_run(w, s, "UPDATE role_runs SET host = ? WHERE host = 'local'", local) &&
           sql_run(w, s,
                   "UPDATE plans SET machine = ?, boot = ? WHERE host = 'local' OR instr(view, "
                   "'\"host\":\"local\"') > 0",
                   VALUES(TEXT(machine->name), TEXT(machine->boot)));
}

static bool fill(struct work *w, struct store *source, struct store *target, struct transaction *t,
                 struct chain *ret)
{
    struct chain original;

    return sqlite_retire(w, store_database(source)) && store_sweep(w, source) &&
           audit_verify(w, source, NULL, &original) && transaction_begin(t, w, target, SYNCED) &&
           is_empty(w, target) && copy_tables(w, source, target) && name_this_machine(w, target) &&
           audit_verify(w, target, original.head, ret);
}

bool store_copy(struct work *w, struct store *target, struct chain *ret)
{
    struct store *source = store_of_folder(w->arena, store_folder(target));
    SCOPED(transaction_done) struct transaction t = {0};

    if (!is_empty(w, target))
        return false;
    if (!fill(w, source, target, &t, ret)) {
        sqlite_reinstate(w->arena, store_database(source));
        return false;
    }
    if (!transaction_commit(&t))
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "The copy was sent, and not confirmed. %s" NEXT
                    "Copy again: if it says that the store has been used, the copy is there.",
                    w->failure.message);
    /* The first call on this machine does it otherwise. */
    pins_share(&(struct work){w->arena}, target);
    return true;
}
