#include "store/samples.h"

#include "base/clock.h"
#include "store/engine/sql.h"
#include "store/machine.h"

/* Values are stored in hundredths, and -1 is one that was not seen. */
static int64_t hundredths(double value)
{
    return value >= 0 && value < 1e12 ? (int64_t)(value * 100 + 0.5) : -1;
}

static void present(json_t *row)
{
    for (const char *const *key = WORDS("load", "memory_pct", "disk_pct"); row && *key; key++)
        if (get_int(row, *key) < 0)
            json_object_del(row, *key);
        else
            put_real(row, *key, (double)get_int(row, *key) / 100);
}

bool samples_add(struct work *w, struct store *s, const struct sample *sample, int64_t kept_ms)
{
    const char *host = machine_host(s, sample->host);
    int64_t now = clock_now_ms();

    return sql_run(w, s, "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                   VALUES(TEXT(host), INT(now), TEXT(sample->status), TEXT(sample->message),
                          INT(hundredths(sample->load)), INT(hundredths(sample->memory_pct)),
                          INT(hundredths(sample->disk_pct)))) &&
           sql_run(w, s, "DELETE FROM samples WHERE host = ? AND time > ?", VALUES(TEXT(host), INT(now))) &&
           sql_run(w, s, "DELETE FROM samples WHERE time < ?", VALUES(INT(now - kept_ms)));
}

bool samples_latest(struct work *w, struct store *s, const char *host, json_t **ret)
{
    bool asked = sql_row(w, s, "SELECT * FROM samples WHERE host = ? ORDER BY time DESC LIMIT 1",
                         VALUES(TEXT(machine_host(s, host))), ret);

    present(*ret);
    return asked;
}

json_t *samples_series(struct work *w, struct store *s, const char *host, int64_t since_ms, int64_t step_ms)
{
    json_t *rows = sql_rows(
        w, s,
        "SELECT max(time) AS time, max(load) AS load, max(memory_pct) AS memory_pct,"
        " max(disk_pct) AS disk_pct, min(CASE WHEN status != 'UNREACHABLE' THEN time END) AS seen_from,"
        " max(CASE WHEN status != 'UNREACHABLE' THEN time END) AS seen_to FROM samples WHERE host = ? AND time "
        ">= ?"
        " GROUP BY time / ? ORDER BY 1",
        VALUES(TEXT(machine_host(s, host)), INT(since_ms), INT(step_ms)));

    EACH_ITEM (row, rows)
        present(row);
    return rows;
}
