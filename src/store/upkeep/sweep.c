#include "store/upkeep/sweep.h"

#include "base/clock.h"
#include "store/audit/audit.h"
#include "store/engine/sql.h"
#include "store/jobs.h"
#include "store/locks.h"
#include "store/plans.h"
#include "store/upkeep/retention.h"

struct abandoned {
    struct abandoned *next;
    int64_t owner;
    char plan_id[64];
};

/* In memory, since the store could not be written. */
static _Atomic(struct abandoned *) abandoned;

static json_t *failure(struct arena *a, enum error code, const char *message, const char *hint)
{
    json_t *result = new_object(a);

    put_text(result, "error", message);
    put_text(result, "code", error_name(code));
    put_text(result, "hint", hint);
    return result;
}

static bool settle_plan(struct work *w, struct store *s, const char *id, const char *cause)
{
    json_t *result = failure(w->arena, ERR_OUTCOME_UNKNOWN, cause,
                             "The change may have happened. Look at the target before trying again.");
    struct stored_plan plan;

    if (!plans_get(w, s, id, &plan))
        return false;
    struct record record = {.principal = plan.principal,
                            .source = plan.source,
                            .tool = plan.tool,
                            .host = plan.host,
                            .tier = plan.tier,
                            .outcome = "unknown",
                            .arguments = get(plan.view, "arguments"),
                            .plan_id = id,
                            .detail = result};
    return audit_add(w, s, &record) && locks_mark_unsettled(w, s, id) &&
           plans_finish(w, s, id, PLAN_UNKNOWN, result) &&
           (!plan.job_id || jobs_finish(w, s, plan.job_id, "unknown", result));
}

/* A job's process may die between its plan's end and its own. */
static bool end_jobs_as_their_plans(struct work *w, struct store *s, int64_t owner)
{
    json_t *ended =
        sql_rows(w, s,
                 "SELECT jobs.id, plans.state, plans.result FROM jobs JOIN plans ON plans.id = jobs.plan_id"
                 " WHERE jobs.state = 'running' AND jobs.owner = ? AND plans.job_id = jobs.id"
                 " AND plans.state IN ('applied', 'failed', 'unknown')",
                 VALUES(INT(owner)));

    EACH_ITEM (row, ended) {
        const char *state = get_text(row, "state");

        if (!jobs_finish(w, s, get_text(row, "id"), text_is(state, "applied") ? "success" : state,
                         json_revive(w->arena, get_text(row, "result"))))
            return false;
    }
    return ended != NULL;
}

static bool settle_owner(struct work *w, struct store *s, int64_t owner)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *never_began =
        failure(w->arena, ERR_FAILED, "The job's process died before it changed anything.", "Ask again.");
    const char *cause = store_is_shared(s)
                            ? "The gate that ran this change died, or lost the database, before it reported."
                            : "The process that ran this change died before it reported.";

    if (!transaction_begin(&t, w, s, SYNCED))
        return false;
    json_t *plans =
        sql_rows(w, s, "SELECT id FROM plans WHERE state = 'running' AND owner = ?", VALUES(INT(owner)));
    EACH_ITEM (plan, plans)
        if (!settle_plan(w, s, get_text(plan, "id"), cause))
            return false;
    return plans && sql_run(w, s, "DELETE FROM locks WHERE owner = ?", VALUES(INT(owner))) &&
           end_jobs_as_their_plans(w, s, owner) &&
           sql_run(w, s,
                   "UPDATE jobs SET state = 'failed', result = ?, finished = ?"
                   " WHERE " JOB_IS_ACTIVE " AND owner = ?",
                   VALUES(TEXT(json_compact(w->arena, never_began)), INT(clock_now_ms()), INT(owner))) &&
           transaction_commit(&t);
}

static void remember(struct abandoned *plan)
{
    plan->next = atomic_load(&abandoned);
    while (!atomic_compare_exchange_weak(&abandoned, &plan->next, plan))
        continue;
}

void store_abandon(int64_t owner, const char *plan_id)
{
    struct abandoned *plan = calloc(1, sizeof *plan);

    if (!plan)
        return;
    plan->owner = owner;
    snprintf(plan->plan_id, sizeof plan->plan_id, "%s", plan_id);
    remember(plan);
}

static bool settle_abandoned(struct work *w, struct store *s, const struct abandoned *plan)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const struct value *which = VALUES(TEXT(plan->plan_id), INT(plan->owner));
    json_t *running;

    return transaction_begin(&t, w, s, SYNCED) &&
           sql_row(w, s, "SELECT 1 FROM plans WHERE id = ? AND owner = ? AND state = 'running'", which,
                   &running) &&
           (!running ||
            settle_plan(w, s, plan->plan_id, "The outcome of this change could not be recorded.")) &&
           sql_run(w, s, "DELETE FROM locks WHERE plan_id = ? AND owner = ?", which) && transaction_commit(&t);
}

static bool settle_all_abandoned(struct work *w, struct store *s)
{
    bool settled = true;

    for (struct abandoned *plan = atomic_exchange(&abandoned, NULL), *next; plan; plan = next) {
        next = plan->next;
        settled = settled && settle_abandoned(w, s, plan);
        if (settled)
            free(plan);
        else
            remember(plan);
    }
    return settled;
}

/* Made further in the future than it may live: the clock was set back, and the plan's age is not known. */
#define FROM_THE_FUTURE PLAN_IS_OPEN " AND created - (expires - created) > ?1"

static bool expire(struct work *w, struct store *s)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const struct value *now = VALUES(INT(clock_now_ms()));
    json_t *due;

    /* Every open plan has secrets that expire with it, so asking for those covers both. */
    if (!sql_row(w, s,
                 "SELECT 1 FROM plan_secrets WHERE expires <= ?1 UNION ALL SELECT 1 FROM plans "
                 "WHERE " FROM_THE_FUTURE " LIMIT 1",
                 now, &due))
        return false;
    if (!due)
        return true;
    bool expired =
        transaction_begin(&t, w, s, WRITTEN) &&
        sql_run(w, s, "DELETE FROM plan_secrets WHERE expires <= ?", now) &&
        sql_run(w, s,
                "DELETE FROM plan_secrets WHERE plan_id IN (SELECT id FROM plans WHERE " FROM_THE_FUTURE ")",
                now) &&
        sql_run(w, s, "UPDATE plans SET state = 'expired' WHERE " FROM_THE_FUTURE, now) &&
        sql_run(w, s, "UPDATE plans SET state = 'expired' WHERE " PLAN_IS_OPEN " AND expires <= ?", now) &&
        transaction_commit(&t);
    store_scrub(s);
    return expired;
}

bool store_sweep(struct work *w, struct store *s)
{
    json_t *owners = sql_rows(w, s,
                              "SELECT owner FROM plans WHERE state = 'running' UNION SELECT owner FROM locks"
                              " UNION SELECT owner FROM jobs WHERE " JOB_IS_ACTIVE,
                              NULL);

    EACH_ITEM (row, owners)
        if (!store_owner_lives(s, get_int(row, "owner")) && !settle_owner(w, s, get_int(row, "owner")))
            return false;
    return owners && settle_all_abandoned(w, s) && expire(w, s) && retention_drop_plans(w, s);
}
