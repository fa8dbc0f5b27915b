#include "store/grants.h"

#include "base/clock.h"
#include "store/engine/sql.h"

bool grants_add(struct work *w, struct store *s, const struct grant *g)
{
    return sql_run(w, s, "INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                   VALUES(TEXT(g->id), TEXT(g->principal), TEXT(g->token), TEXT(g->approver),
                          TEXT(g->approver_token), TEXT(g->plan_id), TEXT(g->machine),
                          TEXT(json_compact(w->arena, g->reach)), INT(g->created_ms), INT(g->expires_ms)));
}

/* One that was seen to have ended is removed, so that a clock which is set back does not revive it. */
#define HAS_ENDED \
    "(expires <= ?1 OR created > ?1 + 60000 OR EXISTS (SELECT 1 FROM tokens WHERE revoked != 0" \
    " AND hash IN (grants.token, grants.approver_token)))"

bool grants_standing(struct work *w, struct store *s, const char *principal, const char *token,
                     struct grants *ret)
{
    int64_t now = clock_now_ms();
    const json_t *rows =
        sql_rows(w, s,
                 "SELECT *, CASE WHEN " HAS_ENDED " THEN 1 ELSE 0 END AS ended FROM grants"
                 " WHERE ?2 IS NULL OR principal = ?2 AND " TOKEN_IS("?3") " ORDER BY created, id",
                 VALUES(INT(now), TEXT(principal), TEXT(token)));

    *ret = (struct grants){0};
    EACH_ITEM (row, rows) {
        if (get_int(row, "ended")) {
            grants_remove(&(struct work){w->arena}, s, get_text(row, "id"));
            continue;
        }
        *PUSH(w->arena, ret) = (struct grant){
            .id = get_text(row, "id"),
            .principal = get_text(row, "principal"),
            .token = get_text(row, "token"),
            .approver = get_text(row, "approver"),
            .approver_token = get_text(row, "approver_token"),
            .plan_id = get_text(row, "plan_id"),
            .machine = get_text(row, "machine"),
            .reach = json_revive(w->arena, get_text(row, "reach")),
            .created_ms = get_int(row, "created"),
            .expires_ms = get_int(row, "expires"),
            .uses = get_int(row, "uses"),
        };
    }
    return rows != NULL;
}

bool grants_count_use(struct work *w, struct store *s, const char *id)
{
    return sql_run(w, s, "UPDATE grants SET uses = uses + 1 WHERE id = ?", VALUES(TEXT(id)));
}

bool grants_remove(struct work *w, struct store *s, const char *id)
{
    return sql_run(w, s, "DELETE FROM grants WHERE id = ?", VALUES(TEXT(id)));
}
