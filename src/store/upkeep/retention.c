/* Rows go in batches, each a transaction of its own, so that the calls which wait meanwhile hardly notice. */
#include "store/upkeep/retention.h"

#include "base/clock.h"
#include "store/audit/chain.h"

/* No shorter than an undo works. */
#define PLANS_KEPT_MS (30 * DAY_MS)

static json_t *find_old_plans(struct work *w, struct store *s)
{
    return sql_rows(w, s,
                    "SELECT id, CASE WHEN finished IS NOT NULL THEN (SELECT count(*) FROM idempotency"
                    " WHERE plan_id = plans.id) ELSE 0 END AS keys FROM plans WHERE " PLAN_MAY_LAPSE
                    " AND expires < ?1 AND coalesce(finished, 0) < ?1"
                    " AND NOT EXISTS (SELECT 1 FROM plan_secrets WHERE plan_id = plans.id)"
                    " AND NOT EXISTS (SELECT 1 FROM unsettled WHERE plan_id = plans.id"
                    " OR plan_id > plans.id || '-' AND plan_id < plans.id || '.') ORDER BY expires LIMIT 200",
                    VALUES(INT(clock_now_ms() - PLANS_KEPT_MS)));
}

static bool drop_plan(struct work *w, struct store *s, const json_t *plan)
{
    const struct value *id = VALUES(TEXT(get_text(plan, "id")));

    if (get_int(plan, "keys"))
        return sql_run(w, s, "UPDATE plans SET kept = 1 WHERE id = ?", id);
    /* The parts of a roll-out, ID-N, tell of its hosts, and so stay exactly as long as it does. */
    return sql_run(w, s, "DELETE FROM plans WHERE " IS_PART_OF("?1"), id) &&
           sql_run(w, s, "DELETE FROM plans WHERE id = ?", id) &&
           sql_run(w, s, "DELETE FROM jobs WHERE plan_id = ?", id) &&
           sql_run(w, s, "DELETE FROM idempotency WHERE plan_id = ?", id);
}

static bool drop_plans(struct work *w, struct store *s, const json_t *plans)
{
    SCOPED(transaction_done) struct transaction t = {0};

    if (!transaction_begin(&t, w, s, WRITTEN))
        return false;
    EACH_ITEM (plan, plans)
        if (!drop_plan(w, s, plan))
            return false;
    return transaction_commit(&t);
}

bool retention_drop_plans(struct work *w, struct store *s)
{
    for (;;) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work batch = {&scratch};
        const json_t *plans = find_old_plans(&batch, s);

        if (plans && !json_array_size(plans))
            return true;
        if (!plans || !drop_plans(&batch, s, plans))
            return work_adopt(w, &batch.failure);
    }
}

/* Never the newest record, from which the next one takes its number. */
static bool find_old_checks(struct work *w, struct store *s, int64_t before_ms, json_t **ret)
{
    return sql_row(w, s,
                   "SELECT min(record) AS first, max(CASE WHEN (SELECT time FROM audit WHERE seq = record) < ?"
                   " THEN record END) AS last FROM (SELECT record FROM audit_lapsing"
                   " WHERE record < (SELECT max(seq) FROM audit) ORDER BY record LIMIT 2000) AS oldest",
                   VALUES(INT(before_ms)), ret);
}

#define LAPSING_RECORDS "(SELECT record FROM audit_lapsing WHERE record BETWEEN ?1 AND ?2)"

static bool drop_checks(struct work *w, struct store *s, int64_t first, int64_t last)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const struct value *range = VALUES(INT(first), INT(last));

    return transaction_begin(&t, w, s, WRITTEN) &&
           sql_run(w, s,
                   "DELETE FROM audit_hosts WHERE (name, record) IN (SELECT lower(host), seq FROM audit"
                   " WHERE seq BETWEEN ?1 AND ?2 AND seq IN " LAPSING_RECORDS ")",
                   range) &&
           sql_run(w, s, "DELETE FROM audit WHERE seq BETWEEN ?1 AND ?2 AND seq IN " LAPSING_RECORDS, range) &&
           sql_run(w, s, "DELETE FROM audit_lapsing WHERE record BETWEEN ?1 AND ?2", range) &&
           spans_drop_empty(w, s, first, last) && transaction_commit(&t);
}

bool retention_drop_checks(struct work *w, struct store *s, int64_t before_ms)
{
    while (!work_stopped(w)) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work batch = {&scratch};
        json_t *old;
        bool asked = find_old_checks(&batch, s, before_ms, &old);

        if (asked && !get(old, "last"))
            break;
        if (!asked || !drop_checks(&batch, s, get_int(old, "first"), get_int(old, "last")))
            return work_adopt(w, &batch.failure);
    }
    return true;
}
