#include "store/tallies.h"

#include "base/clock.h"
#include "store/engine/sql.h"

bool tallies_now(struct work *w, struct store *s, json_t **ret)
{
    return sql_row(w, s,
                   "SELECT (SELECT coalesce(max(seq), 0) FROM audit) AS last_record,"
                   " (SELECT coalesce(max(time), 0) FROM samples) AS last_sample,"
                   " (SELECT count(*) FROM plans WHERE state = 'pending' AND expires > ?) AS pending_plans,"
                   " (SELECT count(*) FROM jobs WHERE " JOB_IS_ACTIVE ") AS active_jobs",
                   VALUES(INT(clock_now_ms())), ret);
}

json_t *tallies_of_records(struct work *w, struct store *s, int64_t after_seq, int64_t last_seq)
{
    return sql_rows(
        w, s,
        "SELECT source, tier, outcome, count(*) AS calls, sum(duration_ms) AS duration_ms FROM audit"
        " WHERE seq > ? AND seq <= ? AND outcome != 'intent' GROUP BY source, tier, outcome",
        VALUES(INT(after_seq), INT(last_seq)));
}
