#include "store/marks.h"

#include "base/clock.h"
#include "store/engine/sql.h"

bool marks_get(struct work *w, struct store *s, const char *name, json_t **ret)
{
    json_t *row;
    bool asked = sql_row(w, s, "SELECT value FROM marks WHERE name = ?", VALUES(TEXT(name)), &row);

    *ret = json_revive(w->arena, get_text(row, "value"));
    return asked;
}

bool marks_set(struct work *w, struct store *s, const char *name, const json_t *value)
{
    if (!value)
        return sql_run(w, s, "DELETE FROM marks WHERE name = ?", VALUES(TEXT(name)));
    return sql_run(w, s, "INSERT INTO marks VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
                   VALUES(TEXT(name), TEXT(json_compact(w->arena, value))));
}

bool consoles_announce(struct work *w, struct store *s, const struct console *console)
{
    json_t *rows = sql_rows(w, s, "SELECT owner FROM consoles", NULL);

    EACH_ITEM (row, rows)
        if (!store_owner_lives(s, get_int(row, "owner")) &&
            !sql_run(w, s, "DELETE FROM consoles WHERE owner = ?", VALUES(INT(get_int(row, "owner")))))
            return false;
    return rows && sql_run(w, s, "INSERT INTO consoles VALUES (?, ?, ?, ?)",
                           VALUES(INT(store_process(s)), TEXT(console->url), INT(console->shared),
                                  INT(clock_now_ms())));
}

bool consoles_find(struct work *w, struct store *s, struct console *ret)
{
    json_t *rows = sql_rows(w, s, "SELECT * FROM consoles ORDER BY shared DESC, since DESC", NULL);

    *ret = (struct console){0};
    EACH_ITEM (row, rows)
        if (!ret->url && store_owner_lives(s, get_int(row, "owner")))
            *ret = (struct console){get_text(row, "url"), get_int(row, "shared")};
    return rows != NULL;
}
