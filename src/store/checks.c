#include "store/checks.h"

#include "base/clock.h"
#include "store/engine/sql.h"
#include "store/machine.h"

bool checks_keep(struct work *w, struct store *s, const struct check *check)
{
    return sql_run(w, s,
                   "INSERT INTO checks VALUES (?1, ?2, ?3, ?4, ?5)"
                   " ON CONFLICT (host) DO UPDATE SET time = ?2, status = ?3, message = ?4, findings = ?5",
                   VALUES(TEXT(machine_host(s, check->host)), INT(clock_now_ms()), TEXT(check->status),
                          TEXT(check->message),
                          TEXT(check->findings ? json_compact(w->arena, check->findings) : "[]")));
}

bool checks_last(struct work *w, struct store *s, const char *host, json_t **ret)
{
    bool asked = sql_row(w, s, "SELECT time, status, message, findings FROM checks WHERE host = ?",
                         VALUES(TEXT(machine_host(s, host))), ret);

    if (*ret)
        put(*ret, "findings", json_revive(w->arena, get_text(*ret, "findings")));
    return asked;
}

json_t *checks_by_host(struct work *w, struct store *s)
{
    return sql_rows_by(w, s, "SELECT host, time, status FROM checks", "host");
}
