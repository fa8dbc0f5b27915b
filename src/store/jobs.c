#include "store/jobs.h"

#include "base/clock.h"
#include "store/engine/sql.h"

bool job_is_active(const struct job *job)
{
    return text_in(job->state, WORDS("queued", "running"));
}

static struct job job_of(struct arena *a, const json_t *row)
{
    return (struct job){
        .id = get_text(row, "id"),
        .plan_id = get_text(row, "plan_id"),
        .state = get_text(row, "state"),
        .principal = get_text(row, "principal"),
        .role = get_text(row, "role"),
        .source = get_text(row, "source"),
        .tool = get_text(row, "tool"),
        .host = get_text(row, "host"),
        .cancellable = get_int(row, "cancellable"),
        .cancel_asked = get_int(row, "cancel_asked"),
        .started_ms = get_int(row, "started"),
        .finished_ms = get_int(row, "finished"),
        .percent = get(row, "percent") ? (int)get_int(row, "percent") : -1,
        .message = get_text(row, "message"),
        .result = json_revive(a, get_text(row, "result")),
        .reach = text_split(a, get_text(row, "reach"), ","),
        .token = get_text(row, "token"),
    };
}

bool jobs_add(struct work *w, struct store *s, const struct job *j)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *other;

    if (!transaction_begin(&t, w, s, WRITTEN) ||
        !sql_row(w, s, "SELECT id FROM jobs WHERE " JOB_IS_ACTIVE " AND plan_id = ?", VALUES(TEXT(j->plan_id)),
                 &other))
        return false;
    if (other)
        return fail(w, ERR_CONFLICT, "Plan %s is running already, as job %s." NEXT "Follow it with job_get.",
                    j->plan_id, get_text(other, "id"));
    return sql_run(
               w, s,
               "INSERT INTO jobs (id, plan_id, state, principal, role, source, tool, host, cancellable, owner,"
               " started, reach, token) VALUES (?, ?, 'queued', ?, ?, ?, ?, ?, ?, ?, ?, ?,"
               " (SELECT token FROM plans WHERE id = ?2))",
               VALUES(TEXT(j->id), TEXT(j->plan_id), TEXT(j->principal), TEXT(j->role), TEXT(j->source),
                      TEXT(j->tool), TEXT(j->host), INT(j->cancellable), INT(store_owner(s)),
                      INT(clock_now_ms()), TEXT(words_join(w->arena, &j->reach, ",")))) &&
           sql_run(w, s, "UPDATE plans SET job_id = ? WHERE id = ?", VALUES(TEXT(j->id), TEXT(j->plan_id))) &&
           transaction_commit(&t);
}

bool jobs_get(struct work *w, struct store *s, const char *id, struct job *ret)
{
    json_t *row;

    if (!sql_row(w, s, "SELECT * FROM jobs WHERE id = ?", VALUES(TEXT(id)), &row))
        return false;
    *ret = job_of(w->arena, row);
    return row || fail(w, ERR_NOT_FOUND, "There is no job %s." NEXT "job_list shows the jobs.", id);
}

static bool jobs_of(struct arena *a, const json_t *rows, struct jobs *ret)
{
    *ret = (struct jobs){0};
    EACH_ITEM (row, rows)
        *PUSH(a, ret) = job_of(a, row);
    return rows != NULL;
}

bool jobs_list(struct work *w, struct store *s, const struct job *like, int64_t limit, struct jobs *ret)
{
    json_t *rows = sql_rows(
        w, s,
        "SELECT * FROM jobs WHERE (?1 IS NULL OR principal = ?1 AND " TOKEN_IS(
            "?5") ")"
                  " AND (?2 IS NULL OR host = ?2)"
                  " AND (?3 IS NULL OR state = ?3) ORDER BY started DESC LIMIT ?4",
        VALUES(TEXT(like->principal), TEXT(like->host), TEXT(like->state), INT(limit), TEXT(like->token)));

    return jobs_of(w->arena, rows, ret);
}

bool jobs_ended(struct work *w, struct store *s, const struct job *like, int64_t limit, struct jobs *ret)
{
    json_t *rows = sql_rows(w, s,
                            "SELECT * FROM jobs WHERE NOT " JOB_IS_ACTIVE " AND (?1 IS NULL OR principal = ?1"
                            " AND " TOKEN_IS("?2") ") ORDER BY coalesce(finished, started) DESC LIMIT ?3",
                            VALUES(TEXT(like->principal), TEXT(like->token), INT(limit)));

    return jobs_of(w->arena, rows, ret);
}

bool jobs_claim(struct work *w, struct store *s, const char *id, struct job *ret)
{
    json_t *row;

    if (!jobs_get(w, s, id, ret) ||
        !sql_row(w, s,
                 "UPDATE jobs SET state = 'running', owner = ? WHERE id = ? AND state = 'queued' RETURNING id",
                 VALUES(INT(store_owner(s)), TEXT(id)), &row))
        return false;
    return row || fail(w, ERR_CONFLICT, "Job %s is %s." NEXT "A job runs once.", id, ret->state);
}

bool jobs_confirm(struct work *w, struct store *s, const char *id)
{
    json_t *row;

    return sql_row(w, s, "SELECT 1 FROM jobs WHERE id = ? AND owner = ?", VALUES(TEXT(id), INT(store_owner(s))),
                   &row) &&
           (row || fail(w, ERR_UNAVAILABLE,
                        "Job %s lost its connection to the state database before it changed anything." NEXT
                        "Ask again.",
                        id));
}

bool jobs_progress(struct work *w, struct store *s, const char *id, int percent, const char *message)
{
    return sql_run(w, s, "UPDATE jobs SET percent = ?, message = ? WHERE id = ?",
                   VALUES(INT(percent), TEXT(message), TEXT(id)));
}

bool jobs_ask_cancel(struct work *w, struct store *s, const char *id)
{
    return sql_run(w, s, "UPDATE jobs SET cancel_asked = 1 WHERE id = ?", VALUES(TEXT(id)));
}

bool jobs_finish(struct work *w, struct store *s, const char *id, const char *state, const json_t *result)
{
    return sql_run(w, s, "UPDATE jobs SET state = ?, result = ?, finished = ? WHERE id = ? AND " JOB_IS_ACTIVE,
                   VALUES(TEXT(state), TEXT(json_compact(w->arena, result)), INT(clock_now_ms()), TEXT(id)));
}
