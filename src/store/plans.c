#include "store/plans.h"

#include "base/clock.h"
#include "store/engine/sql.h"
#include "store/machine.h"
#include "store/tokens.h"

static const char *const via_names[] = {
    [VIA_TERMINAL] = "terminal", [VIA_YES_FLAG] = "--yes", [VIA_DIALOG] = "dialog", [VIA_CONSOLE] = "console",
    [VIA_API] = "api",           [VIA_CHAT] = "chat",      [VIA_HOOK] = "hook",     [VIA_GRANT] = "grant",
};

const char *via_name(enum via via)
{
    return via_names[via];
}

enum via via_named(const char *name)
{
    for (size_t via = VIA_NONE + 1; via < COUNT(via_names); via++)
        if (text_is(via_names[via], name))
            return (enum via)via;
    return VIA_NONE;
}

#define FROM(state) (1U << (state))
#define FROM_OPEN (FROM(PLAN_DRAFT) | FROM(PLAN_PENDING) | FROM(PLAN_APPROVED))

static const struct {
    const char *name;
    unsigned follows;
} states[] = {
    [PLAN_DRAFT] = {"draft"},
    [PLAN_PENDING] = {"pending", FROM_OPEN},
    [PLAN_APPROVED] = {"approved", FROM_OPEN},
    [PLAN_RUNNING] = {"running", FROM(PLAN_APPROVED)},
    [PLAN_APPLIED] = {"applied", FROM(PLAN_RUNNING)},
    [PLAN_FAILED] = {"failed", FROM(PLAN_RUNNING)},
    [PLAN_UNKNOWN] = {"unknown", FROM(PLAN_RUNNING)},
    [PLAN_DENIED] = {"denied", FROM_OPEN},
    [PLAN_STALE] = {"stale", FROM_OPEN},
    [PLAN_EXPIRED] = {"expired", FROM_OPEN},
};

const char *plan_state_name(enum plan_state state)
{
    return states[state].name;
}

static enum plan_state state_named(const char *name)
{
    for (size_t state = PLAN_DRAFT; state < COUNT(states); state++)
        if (text_is(states[state].name, name))
            return (enum plan_state)state;
    return PLAN_NONE;
}

/* For instr(): the names of the states that may lead to this one. */
static const char *states_before(struct arena *a, enum plan_state next)
{
    struct words names = {0};

    for (size_t state = PLAN_DRAFT; state < COUNT(states); state++)
        if (states[next].follows & FROM(state))
            words_add(a, &names, states[state].name);
    return words_join(a, &names, " ");
}

bool plan_is_open(const struct stored_plan *plan)
{
    return FROM_OPEN & FROM(plan->state);
}

bool plan_has_approval(const struct stored_plan *plan)
{
    return plan_is_open(plan) && (plan->first_approver || (plan->state == PLAN_APPROVED && plan->decided_by));
}

bool plan_has_run(const struct stored_plan *plan)
{
    return states[plan->state].follows == FROM(PLAN_RUNNING);
}

bool plan_fail_spent(struct work *w, const char *id, enum plan_state state)
{
    return fail(w, ERR_CONFLICT, "Plan %s is %s." NEXT "A plan is used once. Ask again for a new one.", id,
                plan_state_name(state));
}

static struct stored_plan plan_of(struct arena *a, const json_t *row)
{
    struct stored_plan plan = {
        .id = get_text(row, "id"),
        .state = state_named(get_text(row, "state")),
        .principal = get_text(row, "principal"),
        .source = get_text(row, "source"),
        .tool = get_text(row, "tool"),
        .host = get_text(row, "host"),
        .hosts = text_split(a, get_text(row, "hosts"), "\n"),
        .hosts_unknown = !get_text(row, "hosts"),
        .undoable = get_int(row, "undoable"),
        .has_parts = get_int(row, "has_parts"),
        .tier = get_text(row, "tier"),
        .request = get_text(row, "request"),
        .fingerprint = get_text(row, "fingerprint"),
        .view = json_revive(a, get_text(row, "view")),
        .created_ms = get_int(row, "created"),
        .expires_ms = get_int(row, "expires"),
        .undo_of = get_text(row, "undo_of"),
        .decided_by = get_text(row, "decided_by"),
        .decided_via = via_named(get_text(row, "decided_via")),
        .approvers = (int)get_int(row, "approvers"),
        .first_approver = get_text(row, "first_approver"),
        .started_by = get_text(row, "started_by"),
        .reason = get_text(row, "reason"),
        .job_id = get_text(row, "job_id"),
        .result = json_revive(a, get_text(row, "result")),
        .machine = get_text(row, "machine"),
        .boot = get_text(row, "boot"),
        .token = get_text(row, "token"),
    };

    if (plan_is_open(&plan) && plan.expires_ms <= clock_now_ms())
        plan.state = PLAN_EXPIRED;
    return plan;
}

static struct machine_name ours(const struct store *s)
{
    return store_is_shared(s) ? *store_machine(s) : (struct machine_name){0};
}

void plan_bind(const struct store *s, struct stored_plan *plan)
{
    plan->machine = ours(s).name;
    plan->boot = ours(s).boot;
}

bool plan_is_ours(struct work *w, const struct store *s, const struct stored_plan *plan)
{
    if (plan->machine && !text_is(plan->machine, ours(s).name))
        return fail(w, ERR_PRECONDITION_FAILED,
                    "Plan %s is for the gate's own machine %s, and this gate runs on %s." NEXT
                    "Send this call to a gate on that machine.",
                    plan->id, plan->machine, ours(s).name);
    /* Clones of one image may have the same name and id, but never the same boot. */
    return !plan->machine || !plan_is_open(plan) || text_is(plan->boot, ours(s).boot) ||
           fail(w, ERR_PRECONDITION_FAILED,
                "Plan %s was made before %s restarted, or on a clone of it." NEXT "Ask again for a new plan.",
                plan->id, plan->machine);
}

bool plans_add(struct work *w, struct store *s, const struct stored_plan *p)
{
    return tokens_check_unrevoked(w, s, p->token) &&
           sql_run(
               w, s,
               "INSERT INTO plans (id, state, principal, source, tool, host, tier, request, fingerprint, view,"
               " created, expires, undo_of, machine, boot, token, hosts, undoable, has_parts, approvers,"
               " first_approver) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               VALUES(TEXT(p->id), TEXT(plan_state_name(p->state)), TEXT(p->principal), TEXT(p->source),
                      TEXT(p->tool), TEXT(p->host), TEXT(p->tier), TEXT(p->request), TEXT(p->fingerprint),
                      TEXT(json_compact(w->arena, p->view)), INT(p->created_ms), INT(p->expires_ms),
                      TEXT(p->undo_of), TEXT(p->machine), TEXT(p->boot), TEXT(p->token),
                      TEXT(words_join(w->arena, &p->hosts, "\n")), INT(p->undoable), INT(p->has_parts),
                      INT(p->approvers), TEXT(p->first_approver)));
}

bool plans_get(struct work *w, struct store *s, const char *id, struct stored_plan *ret)
{
    json_t *row;

    if (!sql_row(w, s, "SELECT * FROM plans WHERE id = ?", VALUES(TEXT(id)), &row))
        return false;
    if (!row)
        return fail(w, ERR_NOT_FOUND,
                    "There is no plan %s." NEXT
                    "Use the plan_id that a change or a dry run returned. Plans are removed 30 days after "
                    "their end, and audit_search finds their records.",
                    id);
    *ret = plan_of(w->arena, row);
    return true;
}

bool plans_for_request(struct work *w, struct store *s, const char *request, const char *token,
                       struct stored_plan *ret)
{
    json_t *row;
    /* The + 0 keeps the planner from walking all plans by their age. */
    bool asked = sql_row(
        w, s,
        "SELECT * FROM plans WHERE request = ? AND (state = 'running' OR expires > ? AND (" PLAN_IS_OPEN
        " OR state = 'denied' AND told = 0)) AND (machine IS NULL OR machine = ? AND boot = ?)"
        " AND " TOKEN_IS("?") " ORDER BY created + 0 DESC LIMIT 1",
        VALUES(TEXT(request), INT(clock_now_ms()), TEXT(ours(s).name), TEXT(ours(s).boot), TEXT(token)), &row);

    *ret = plan_of(w->arena, row);
    return asked;
}

static bool add_plans(struct work *w, const json_t *rows, struct stored_plans *plans)
{
    EACH_ITEM (row, rows)
        *PUSH(w->arena, plans) = plan_of(w->arena, row);
    return rows != NULL;
}

/* Two spellings, since a condition that may be void uses no index. */
#define OF_ASKER " AND (?2 IS NULL OR principal = ?2 AND " TOKEN_IS("?3") ")"
#define IN_ANY_STATE " FROM plans WHERE ?1 IS NULL" OF_ASKER
#define IN_ONE_STATE " FROM plans WHERE state = ?1" OF_ASKER
#define NEWEST_FIRST " ORDER BY created DESC, id DESC LIMIT ?4 OFFSET ?5"
#define OLDEST_FIRST " ORDER BY created, id LIMIT ?4 OFFSET ?5"

bool plans_list(struct work *w, struct store *s, const struct plan_filter *f, struct stored_plans *ret)
{
    static const char *const queries[2][2] = {
        {"SELECT *" IN_ANY_STATE NEWEST_FIRST, "SELECT *" IN_ANY_STATE OLDEST_FIRST},
        {"SELECT *" IN_ONE_STATE NEWEST_FIRST, "SELECT *" IN_ONE_STATE OLDEST_FIRST},
    };

    *ret = (struct stored_plans){0};
    return add_plans(
        w,
        sql_rows(w, s, queries[f->state != NULL][f->oldest_first],
                 VALUES(TEXT(f->state), TEXT(f->principal), TEXT(f->token), INT(f->limit), INT(f->offset))),
        ret);
}

bool plans_history(struct work *w, struct store *s, const char *host, const char *before, int64_t limit,
                   struct stored_plans *ret)
{
    json_t *last = NULL;

    *ret = (struct stored_plans){0};
    if (before && !sql_row(w, s, "SELECT created FROM plans WHERE id = ?", VALUES(TEXT(before)), &last))
        return false;
    /* A dry run that lapsed has no owner, since nobody ever moved it. */
    return add_plans(
        w,
        sql_rows(
            w, s,
            "SELECT * FROM plans WHERE created <= ?1 AND (created < ?1 OR id < ?2)"
            " AND state NOT IN ('draft', 'pending') AND instr(id, '-') = 0"
            " AND (owner IS NOT NULL OR decided_by IS NOT NULL)"
            " AND (?3 IS NULL OR host = ?3 OR instr('\n' || hosts || '\n', '\n' || ?3 || '\n') > 0)"
            " ORDER BY created DESC, id DESC LIMIT ?4",
            VALUES(INT(before ? get_int(last, "created") : INT64_MAX), TEXT(before), TEXT(host), INT(limit))),
        ret);
}

bool plans_count(struct work *w, struct store *s, const struct plan_filter *f, int64_t *ret)
{
    json_t *row;
    bool asked = sql_row(
        w, s, f->state ? "SELECT count(*) AS plans" IN_ONE_STATE : "SELECT count(*) AS plans" IN_ANY_STATE,
        VALUES(TEXT(f->state), TEXT(f->principal), TEXT(f->token)), &row);

    *ret = get_int(row, "plans");
    return asked;
}

static bool took_effect(struct work *w, struct store *s, struct stored_plan *plan, const json_t *row)
{
    if (row) {
        *plan = plan_of(w->arena, row);
        return true;
    }
    return plans_get(w, s, plan->id, plan) && plan_fail_spent(w, plan->id, plan->state);
}

bool plans_move(struct work *w, struct store *s, struct stored_plan *plan, enum plan_state state)
{
    json_t *row;

    return sql_row(w, s,
                   "UPDATE plans SET state = ?, owner = ? WHERE id = ? AND expires > ? AND instr(?, state) > 0 "
                   "RETURNING *",
                   VALUES(TEXT(plan_state_name(state)), INT(store_owner(s)), TEXT(plan->id),
                          INT(clock_now_ms()), TEXT(states_before(w->arena, state))),
                   &row) &&
           took_effect(w, s, plan, row);
}

bool plans_retire(struct work *w, struct store *s, struct stored_plan *plan)
{
    return plans_move(w, s, plan, PLAN_STALE) && plans_erase_secrets(w, s, plan->id);
}

bool plans_decide(struct work *w, struct store *s, struct stored_plan *plan, bool approved, const char *by,
                  enum via via, const char *reason)
{
    enum plan_state state = approved ? PLAN_APPROVED : PLAN_DENIED;
    json_t *row;

    return sql_row(w, s,
                   "UPDATE plans SET state = ?, decided_by = ?, decided_via = ?, reason = ?"
                   " WHERE id = ? AND expires > ? AND instr(?, state) > 0 RETURNING *",
                   VALUES(TEXT(plan_state_name(state)), TEXT(by), TEXT(via_name(via)), TEXT(reason),
                          TEXT(plan->id), INT(clock_now_ms()), TEXT(states_before(w->arena, state))),
                   &row) &&
           took_effect(w, s, plan, row) && (approved || plans_erase_secrets(w, s, plan->id));
}

bool plans_note_approver(struct work *w, struct store *s, const char *id, const char *token)
{
    return tokens_check_unrevoked(w, s, token) &&
           sql_run(w, s, "UPDATE plans SET approver_token = ? WHERE id = ?", VALUES(TEXT(token), TEXT(id)));
}

bool plans_note_first_approver(struct work *w, struct store *s, struct stored_plan *plan, const char *by,
                               const char *token)
{
    plan->first_approver = by;
    return tokens_check_unrevoked(w, s, token) &&
           sql_run(w, s, "UPDATE plans SET first_approver = ?, first_approver_token = ? WHERE id = ?",
                   VALUES(TEXT(by), TEXT(token), TEXT(plan->id))) &&
           plans_move(w, s, plan, PLAN_PENDING);
}

bool plans_unapprove(struct work *w, struct store *s, struct stored_plan *plan)
{
    json_t *row;

    return sql_row(
               w, s,
               "UPDATE plans SET state = 'pending', decided_by = NULL, decided_via = NULL,"
               " approver_token = NULL, first_approver = NULL, first_approver_token = NULL, started_by = NULL"
               " WHERE id = ? AND expires > ? AND " PLAN_IS_OPEN " RETURNING *",
               VALUES(TEXT(plan->id), INT(clock_now_ms())), &row) &&
           took_effect(w, s, plan, row);
}

bool plans_note_starter(struct work *w, struct store *s, const char *id, const char *by)
{
    return sql_run(w, s,
                   "UPDATE plans SET started_by = ?2 WHERE id = ?1 AND " PLAN_IS_OPEN
                   " AND NOT EXISTS (SELECT 1 FROM jobs WHERE plan_id = ?1 AND " JOB_IS_ACTIVE ")",
                   VALUES(TEXT(id), TEXT(by)));
}

bool plans_withdraw(struct work *w, struct store *s, const char *token, const char *reason,
                    struct stored_plans *ret)
{
    *ret = (struct stored_plans){0};
    return sql_run(w, s,
                   "DELETE FROM plan_secrets WHERE plan_id IN (SELECT id FROM plans WHERE " PLAN_IS_OPEN
                   " AND token = ?)",
                   VALUES(TEXT(token))) &&
           add_plans(w,
                     sql_rows(w, s,
                              "UPDATE plans SET state = 'stale', reason = ? WHERE " PLAN_IS_OPEN
                              " AND token = ? RETURNING *",
                              VALUES(TEXT(reason), TEXT(token))),
                     ret) &&
           add_plans(
               w,
               sql_rows(
                   w, s,
                   "UPDATE plans SET state = 'pending', decided_by = NULL, decided_via = NULL,"
                   " approver_token = NULL,"
                   " first_approver = CASE WHEN first_approver_token = ?1 THEN NULL ELSE first_approver END,"
                   " first_approver_token = nullif(first_approver_token, ?1)"
                   " WHERE state IN ('pending', 'approved') AND first_approver_token = ?1"
                   " OR state = 'approved' AND approver_token = ?1 RETURNING *",
                   VALUES(TEXT(token))),
               ret);
}

bool plans_note_reason(struct work *w, struct store *s, const char *id, const char *reason)
{
    return sql_run(w, s, "UPDATE plans SET reason = ? WHERE id = ?", VALUES(TEXT(reason), TEXT(id)));
}

bool plans_mark_told(struct work *w, struct store *s, const char *id)
{
    return sql_run(w, s, "UPDATE plans SET told = 1 WHERE id = ?", VALUES(TEXT(id)));
}

bool plans_finish(struct work *w, struct store *s, const char *id, enum plan_state state, const json_t *result)
{
    return sql_run(w, s,
                   "UPDATE plans SET state = ?, result = ?, finished = ? WHERE id = ? AND instr(?, state) > 0",
                   VALUES(TEXT(plan_state_name(state)), TEXT(json_compact(w->arena, result)),
                          INT(clock_now_ms()), TEXT(id), TEXT(states_before(w->arena, state)))) &&
           sql_run(w, s, "DELETE FROM plan_secrets WHERE plan_id = ? AND name != 'undo'", VALUES(TEXT(id)));
}

bool plans_keep_secret(struct work *w, struct store *s, const char *id, const char *name, const json_t *value,
                       int64_t expires_ms)
{
    return !value ||
           sql_run(w, s,
                   "INSERT INTO plan_secrets VALUES (?1, ?2, ?3, ?4)"
                   " ON CONFLICT (plan_id, name) DO UPDATE SET value = ?3, expires = ?4",
                   VALUES(TEXT(id), TEXT(name), TEXT(json_compact(w->arena, value)), INT(expires_ms)));
}

bool plans_secret(struct work *w, struct store *s, const char *id, const char *name, json_t **ret)
{
    json_t *row;
    bool asked = sql_row(w, s, "SELECT value FROM plan_secrets WHERE plan_id = ? AND name = ? AND expires > ?",
                         VALUES(TEXT(id), TEXT(name), INT(clock_now_ms())), &row);

    *ret = json_revive(w->arena, get_text(row, "value"));
    return asked;
}

bool plans_erase_secrets(struct work *w, struct store *s, const char *id)
{
    return sql_run(w, s, "DELETE FROM plan_secrets WHERE plan_id = ?", VALUES(TEXT(id)));
}

static bool find_of_parts(struct work *w, struct store *s, const char *sql, const char *id, struct words *ret)
{
    const json_t *rows = sql_rows(w, s, sql, VALUES(TEXT(id)));

    *ret = (struct words){0};
    EACH_ITEM (row, rows)
        words_add(w->arena, ret, get_text(row, "word"));
    return rows != NULL;
}

bool plans_part_ids(struct work *w, struct store *s, const char *id, struct words *ret)
{
    return find_of_parts(
        w, s, "SELECT id AS word FROM plans WHERE " IS_PART_OF("?1") " ORDER BY length(id), id", id, ret);
}

bool plans_running_hosts(struct work *w, struct store *s, const char *id, struct words *ret)
{
    return find_of_parts(w, s,
                         "SELECT DISTINCT host AS word FROM plans WHERE " IS_PART_OF(
                             "?1") " AND state = 'running' AND host IS NOT NULL ORDER BY 1",
                         id, ret);
}

bool plans_undo_of(struct work *w, struct store *s, const char *id, struct stored_plan *ret)
{
    json_t *row;
    bool asked =
        sql_row(w, s, "SELECT * FROM plans WHERE undo_of = ? AND state IN ('applied', 'running') LIMIT 1",
                VALUES(TEXT(id)), &row);

    *ret = plan_of(w->arena, row);
    return asked;
}

bool plans_can_undo(struct work *w, struct store *s, const char *id, bool *ret)
{
    json_t *row;
    bool asked = sql_row(w, s,
                         "SELECT 1 FROM plan_secrets WHERE plan_id = ?1 AND name = 'undo' AND expires > ?2"
                         " AND NOT EXISTS (SELECT 1 FROM plans WHERE undo_of = ?1 AND state = 'applied')",
                         VALUES(TEXT(id), INT(clock_now_ms())), &row);

    *ret = row != NULL;
    return asked;
}

/* The parts that rolled others back do not count. */
#define STANDING_PARTS \
    "SELECT 1 FROM plans AS part WHERE " IS_PART_OF( \
        "?1") " AND (undo_of IS NULL OR instr(undo_of, ?1) = 0)" \
              " AND NOT EXISTS (SELECT 1 FROM plans WHERE undo_of = part.id AND state = 'applied')"

bool plans_can_undo_part(struct work *w, struct store *s, const char *id, bool *ret)
{
    json_t *row;
    bool asked = sql_row(w, s,
                         STANDING_PARTS " AND EXISTS (SELECT 1 FROM plan_secrets WHERE plan_id = part.id"
                                        " AND name = 'undo' AND plan_secrets.expires > ?2) LIMIT 1",
                         VALUES(TEXT(id), INT(clock_now_ms())), &row);

    *ret = row != NULL;
    return asked;
}

bool plans_part_stands(struct work *w, struct store *s, const char *id, bool *ret)
{
    json_t *row;
    bool asked =
        sql_row(w, s, STANDING_PARTS " AND state IN ('applied', 'unknown') LIMIT 1", VALUES(TEXT(id)), &row);

    *ret = row != NULL;
    return asked;
}

/* A token's keys are stored under its hash, so that the next token of that name begins with none. */
static const char *key_holder(const char *principal, const char *token)
{
    return token ? token : principal;
}

bool plans_key_lookup(struct work *w, struct store *s, const char *principal, const char *token,
                      const char *key, const char **ret_plan_id, const char **ret_request)
{
    json_t *row;
    /* The same words, said of another gate's machine, are another request. */
    bool asked = sql_row(w, s,
                         "SELECT plan_id, CASE WHEN (SELECT machine FROM plans WHERE id = plan_id) != ? THEN ''"
                         " ELSE request END AS request FROM idempotency WHERE principal = ? AND key = ?",
                         VALUES(TEXT(ours(s).name), TEXT(key_holder(principal, token)), TEXT(key)), &row);

    *ret_plan_id = get_text(row, "plan_id");
    *ret_request = get_text(row, "request");
    return asked;
}

bool plans_key_bind(struct work *w, struct store *s, const char *key, const struct stored_plan *plan)
{
    return sql_run(
        w, s,
        "INSERT INTO idempotency VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT (principal, key) DO UPDATE SET request = ?3, plan_id = ?4",
        VALUES(TEXT(key_holder(plan->principal, plan->token)), TEXT(key), TEXT(plan->request), TEXT(plan->id)));
}
