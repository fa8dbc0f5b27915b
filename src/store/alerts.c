#include "store/alerts.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/lookup.h"
#include "store/engine/sql.h"
#include "store/machine.h"

#define ALERTS_PER_HOST 100

static bool raise_alert(struct work *w, struct store *s, const char *host, const char *family,
                        const struct alert *alert, int64_t now)
{
    const char *id = DIGEST_OF(w->arena, host, alert->check_id, clock_iso(w->arena, now));

    /* One that turns critical must be acknowledged anew. */
    return sql_run(
        w, s,
        "INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, NULL) ON CONFLICT (host, check_id)"
        " DO UPDATE SET severity = ?5, message = ?6, last_seen = ?7, acknowledged_by ="
        " CASE WHEN ?5 = 'crit' AND alerts.severity = 'warn' THEN NULL ELSE alerts.acknowledged_by END",
        VALUES(TEXT(host), TEXT(alert->check_id), TEXT(arena_strndup(w->arena, id, 16)), TEXT(family),
               TEXT(alert->severity), TEXT(alert->message), INT(now)));
}

/* Of too many, always the same ones: else each check would raise anew what the one before had dropped. */
static struct alerts worst_of(struct arena *a, const struct alerts *found)
{
    struct alerts worst = {0};

    for (const char *const *severity = WORDS("crit", "warn"); *severity; severity++)
        EACH (alert, found)
            if (worst.count < ALERTS_PER_HOST && text_is(alert->severity, *severity))
                *PUSH(a, &worst) = *alert;
    return worst;
}

static bool clear_alert(struct work *w, struct store *s, const char *host, const char *check_id, int64_t now)
{
    return sql_run(w, s,
                   "INSERT INTO past_alerts SELECT host, id, severity, message, first_seen, ?3 FROM alerts"
                   " WHERE host = ?1 AND check_id = ?2 ON CONFLICT DO NOTHING",
                   VALUES(TEXT(host), TEXT(check_id), INT(now))) &&
           sql_run(w, s, "DELETE FROM alerts WHERE host = ? AND check_id = ?",
                   VALUES(TEXT(host), TEXT(check_id))) &&
           sql_run(w, s,
                   "DELETE FROM past_alerts WHERE host = ?1 AND id NOT IN (SELECT id FROM past_alerts"
                   " WHERE host = ?1 ORDER BY cleared DESC, id LIMIT ?2)",
                   VALUES(TEXT(host), INT(ALERTS_PER_HOST)));
}

bool alerts_update(struct work *w, struct store *s, const char *host, const char *family,
                   const struct alerts *found, const struct words *passed, bool whole)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct alerts worst = worst_of(w->arena, found);
    struct lookup standing = LOOKUP_BY(w->arena, &worst, check_id);
    struct word_set cleared = set_of(w->arena, passed);
    int64_t now = clock_now_ms();

    host = machine_host(s, host);
    if (!transaction_begin(&t, w, s, WRITTEN))
        return false;
    EACH (alert, &worst)
        if (!raise_alert(w, s, host, family, alert, now))
            return false;
    const json_t *stored = sql_rows(w, s, "SELECT check_id FROM alerts WHERE host = ? AND family = ?",
                                    VALUES(TEXT(host), TEXT(family)));
    EACH_ITEM (row, stored) {
        const char *check_id = get_text(row, "check_id");

        if ((whole ? !lookup_find(&standing, check_id) : set_has(&cleared, check_id)) &&
            !clear_alert(w, s, host, check_id, now))
            return false;
    }
    return stored &&
           sql_run(w, s,
                   "DELETE FROM alerts WHERE host = ?1 AND check_id NOT IN (SELECT check_id FROM alerts"
                   " WHERE host = ?1 ORDER BY severity, last_seen DESC, first_seen DESC, check_id LIMIT ?2)",
                   VALUES(TEXT(host), INT(ALERTS_PER_HOST))) &&
           transaction_commit(&t);
}

bool alerts_note_reach(struct work *w, struct store *s, const char *host, const char *why_lost)
{
    struct alerts found = {&(struct alert){"host_reachable", "crit", why_lost}, why_lost != NULL};

    return alerts_update(w, s, host, "monitor", &found, &(struct words){0}, true);
}

#define SHOWN \
    "SELECT id AS alert_id, host, check_id, severity, message, first_seen, last_seen, acknowledged_by FROM " \
    "alerts"

static void present(struct arena *a, const struct store *s, json_t *row)
{
    if (text_is(get_text(row, "host"), machine_host(s, "local")))
        put_text(row, "host", "local");
    put_text(row, "first_seen", clock_iso(a, get_int(row, "first_seen")));
    put_text(row, "last_seen", clock_iso(a, get_int(row, "last_seen")));
    put_bool(row, "acknowledged", get(row, "acknowledged_by") != NULL);
}

json_t *alerts_find(struct work *w, struct store *s, const char *host, int64_t since_ms, bool only_critical)
{
    json_t *rows =
        sql_rows(w, s,
                 SHOWN " WHERE (?1 IS NULL OR host = ?1) AND last_seen >= ?2 AND (?3 = 0 OR severity = 'crit')"
                       " ORDER BY last_seen DESC, severity, check_id",
                 VALUES(TEXT(machine_host(s, host)), INT(since_ms), INT(only_critical)));

    EACH_ITEM (row, rows)
        present(w->arena, s, row);
    return rows;
}

json_t *alerts_by_host(struct work *w, struct store *s)
{
    return sql_rows_by(w, s,
                       "SELECT host, count(*) AS alerts, count(*) - count(acknowledged_by) AS unseen,"
                       " min(severity) AS worst FROM alerts GROUP BY host",
                       "host");
}

bool alerts_families(struct work *w, struct store *s, const char *host, struct words *ret)
{
    const json_t *rows = sql_rows(w, s, "SELECT DISTINCT family FROM alerts WHERE host = ?",
                                  VALUES(TEXT(machine_host(s, host))));

    *ret = (struct words){0};
    EACH_ITEM (row, rows)
        words_add(w->arena, ret, get_text(row, "family"));
    return rows != NULL;
}

json_t *alerts_past(struct work *w, struct store *s, const char *host)
{
    return sql_rows(w, s,
                    "SELECT severity, message, first_seen, cleared FROM past_alerts WHERE host = ?"
                    " ORDER BY cleared DESC, id",
                    VALUES(TEXT(machine_host(s, host))));
}

bool alerts_get(struct work *w, struct store *s, const char *id, json_t **ret)
{
    if (!sql_row(w, s, SHOWN " WHERE id = ?", VALUES(TEXT(id)), ret))
        return false;
    if (!*ret)
        return fail(
            w, ERR_NOT_FOUND,
            "There is no alert %s; it may have cleared." NEXT "health_get_alerts shows those that stand.", id);
    present(w->arena, s, *ret);
    return true;
}

bool alerts_acknowledge(struct work *w, struct store *s, const char *id, const char *principal)
{
    return sql_run(w, s, "UPDATE alerts SET acknowledged_by = ? WHERE id = ?",
                   VALUES(TEXT(principal), TEXT(id)));
}

bool alerts_forget(struct work *w, struct store *s, const char *host)
{
    const struct value *name = VALUES(TEXT(machine_host(s, host)));

    return sql_run(w, s, "DELETE FROM alerts WHERE host = ?", name) &&
           sql_run(w, s, "DELETE FROM past_alerts WHERE host = ?", name) &&
           sql_run(w, s, "DELETE FROM checks WHERE host = ?", name);
}
