#include "store/role_runs.h"

#include "store/engine/sql.h"
#include "store/machine.h"

bool role_runs_keep(struct work *w, struct store *s, const char *host, const char *role, bool applied,
                    const json_t *run)
{
    SCOPED(transaction_done) struct transaction t = {0};

    return transaction_begin(&t, w, s, WRITTEN) &&
           sql_run(w, s, "DELETE FROM role_runs WHERE host = ? AND role = ? AND applied <= ?",
                   VALUES(TEXT(machine_host(s, host)), TEXT(role), INT(applied))) &&
           sql_run(w, s, "INSERT INTO role_runs VALUES (?, ?, ?, ?)",
                   VALUES(TEXT(machine_host(s, host)), TEXT(role), INT(applied),
                          TEXT(json_compact(w->arena, run)))) &&
           transaction_commit(&t);
}

bool role_runs_last(struct work *w, struct store *s, const char *host, const char *role, bool applied,
                    json_t **ret)
{
    json_t *row;
    bool asked = sql_row(w, s, "SELECT run FROM role_runs WHERE host = ? AND role = ? AND applied = ?",
                         VALUES(TEXT(machine_host(s, host)), TEXT(role), INT(applied)), &row);

    *ret = json_revive(w->arena, get_text(row, "run"));
    return asked;
}
