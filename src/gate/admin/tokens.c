#include "gate/admin/tokens.h"

#include "base/clock.h"
#include "gate/syslog.h"
#include "gate/tool/inventory.h"
#include "store/audit/audit.h"
#include "store/plans.h"
#include "store/upkeep/sweep.h"

static bool check_name(struct work *w, const char *name)
{
    if (!isalnum((unsigned char)*name) || !text_made_of(name, "._@-") || strlen(name) > 64)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "That is no name for a token." NEXT
                    "Use up to 64 letters, digits, dots, dashes, underscores and @, such as claude-laptop.");
    if (text_in(text_lower(w->arena, name), WORDS("monitor", "hook")))
        return fail(w, ERR_INVALID_ARGUMENT,
                    "In the record, %s is a part of opsgate." NEXT "Pick another name.", name);
    return true;
}

static bool check_reach(struct work *w, const struct gate *gate, const char *pattern)
{
    const char *doubt = inventory_doubt(w->arena, gate, pattern);

    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++)
        if ((*toolset)->detect && text_is((*toolset)->name, pattern))
            return true;
    return !doubt || fail(w, ERR_INVALID_ARGUMENT, "%s is no host and no group." NEXT "%s", pattern, doubt);
}

json_t *token_describe(struct arena *a, const struct token *token)
{
    json_t *row = new_object(a);

    put_text(row, "name", token->name);
    put_text(row, "role", token->role);
    put_bool(row, "approver", token->approver);
    if (token->hosts.count)
        put_words(row, "hosts", &token->hosts);
    put_text(row, "expires_at", token->expires_ms ? clock_iso_seconds(a, token->expires_ms / 1000) : NULL);
    return row;
}

static bool commit_with_record(struct transaction *t, const struct gate *gate, const struct caller *by,
                               const char *operation, const json_t *arguments)
{
    struct work *w = t->w;

    if (!audit_add(w, gate->store,
                   &(struct record){.principal = by->principal,
                                    .source = by->source,
                                    .tool = operation,
                                    .tier = "red",
                                    .outcome = "ok",
                                    .arguments = arguments}) ||
        !transaction_commit(t))
        return false;
    syslog_forward(&(struct work){w->arena}, gate);
    return true;
}

const char *token_issue(struct work *w, const struct gate *gate, const struct caller *by,
                        const struct token *token)
{
    SCOPED(transaction_done) struct transaction t = {0};

    if (!check_name(w, token->name))
        return NULL;
    EACH (pattern, &token->hosts)
        if (!check_reach(w, gate, *pattern))
            return NULL;
    const char *secret =
        transaction_begin(&t, w, gate->store, SYNCED) ? tokens_add(w, gate->store, token) : NULL;
    return secret && commit_with_record(&t, gate, by, "token_add", token_describe(w->arena, token)) ? secret
                                                                                                    : NULL;
}

static bool withdraw(struct work *w, const struct gate *gate, const struct caller *by,
                     const struct token *token, struct revocation *counts)
{
    const char *reason = arena_printf(w->arena, "The token of %s was revoked.", token->name);
    struct stored_plans plans;

    if (!plans_withdraw(w, gate->store, token->hash, reason, &plans))
        return false;
    EACH (plan, &plans) {
        json_t *detail = new_object(w->arena);
        bool waits = plan_is_open(plan);

        counts->plans_ended += !waits;
        counts->approvals_withdrawn += waits;
        put_printf(detail, "message", "%s %s", reason,
                   waits ? "The plan needs a new approval." : "The plan will never run.");
        if (!audit_add(w, gate->store,
                       &(struct record){.principal = by->principal,
                                        .source = by->source,
                                        .tool = "withdraw",
                                        .host = plan->host,
                                        .tier = plan->tier,
                                        .outcome = "ok",
                                        .plan_id = plan->id,
                                        .detail = detail}))
            return false;
    }
    return true;
}

bool token_revoke(struct work *w, const struct gate *gate, const struct caller *by, const char *name,
                  struct revocation *ret)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *arguments = new_object(w->arena);
    struct tokens revoked;

    *ret = (struct revocation){0};
    put_text(arguments, "name", name);
    if (!store_sweep(w, gate->store) || !transaction_begin(&t, w, gate->store, SYNCED) ||
        !tokens_revoke(w, gate->store, name, &revoked))
        return false;
    EACH (token, &revoked)
        if (!withdraw(w, gate, by, token, ret))
            return false;
    if (!commit_with_record(&t, gate, by, "token_revoke", arguments))
        return false;
    store_scrub(gate->store);
    /* So that no gate takes the token on trust once this has returned. */
    clock_sleep_ms(TOKEN_LEASE_MS);
    return true;
}
