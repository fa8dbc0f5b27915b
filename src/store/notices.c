#include "store/notices.h"

#include "base/clock.h"
#include "store/engine/sql.h"

#define PLAN_SUBJECT "'plan ' || id"
/* With its severity, so that an alert that turns critical is news again. */
#define ALERT_SUBJECT "'alert ' || id || ' ' || severity"
#define UNTOLD " NOT IN (SELECT subject FROM notices WHERE webhook = ?)"

json_t *notices_due_plans(struct work *w, struct store *s, const char *webhook)
{
    return sql_rows(w, s,
                    "SELECT id, " PLAN_SUBJECT " AS subject FROM plans WHERE state = 'pending' AND expires > ?"
                    " AND " PLAN_SUBJECT UNTOLD " ORDER BY created LIMIT 20",
                    VALUES(INT(clock_now_ms()), TEXT(webhook)));
}

json_t *notices_due_alerts(struct work *w, struct store *s, const char *webhook)
{
    return sql_rows(w, s,
                    "SELECT *, " ALERT_SUBJECT " AS subject FROM alerts WHERE acknowledged_by IS NULL"
                    " AND " ALERT_SUBJECT UNTOLD " ORDER BY first_seen LIMIT 20",
                    VALUES(TEXT(webhook)));
}

bool notices_mark_sent(struct work *w, struct store *s, const char *webhook, const char *subject)
{
    return sql_run(w, s, "INSERT INTO notices VALUES (?, ?) ON CONFLICT DO NOTHING",
                   VALUES(TEXT(webhook), TEXT(subject)));
}

bool notices_forget_ended(struct work *w, struct store *s)
{
    return sql_run(w, s,
                   "DELETE FROM notices WHERE subject NOT IN (SELECT " PLAN_SUBJECT " FROM plans"
                   " WHERE state = 'pending' UNION ALL SELECT 'alert ' || id || ' warn' FROM alerts"
                   " UNION ALL SELECT 'alert ' || id || ' crit' FROM alerts)",
                   NULL);
}
