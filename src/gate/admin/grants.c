#include "gate/admin/grants.h"

#include "base/clock.h"
#include "base/digest.h"
#include "gate/admin/request.h"
#include "redact/redact.h"
#include "store/audit/audit.h"

static const json_t *reach_of(struct work *w, const struct gate *gate, const struct stored_plan *plan)
{
    json_t *basis;

    if (!plans_secret(w, gate->store, plan->id, "basis", &basis))
        return NULL;
    const json_t *reach = get(basis, "reach");
    const char *never = plan->approvers > 1                      ? "needs two approvers"
                        : get(reach, "never")                    ? get_text(reach, "never")
                        : !json_array_size(get(reach, "allows")) ? "names nothing to repeat"
                                                                 : NULL;
    if (never)
        work_fail(w, ERR_PRECONDITION_FAILED, NULL,
                  "No grant is given for a plan that %s." NEXT "Approve plan %s by itself.", never, plan->id);
    return never ? NULL : reach;
}

bool grant_terms(struct work *w, const struct gate *gate, const struct stored_plan *plan, struct words *ret)
{
    const json_t *reach = reach_of(w, gate, plan);
    struct words allows = get_words(w->arena, reach, "allows");

    *ret = (struct words){0};
    words_addf(w->arena, ret,
               "%s may then do this again without asking, with any content or values:", plan->principal);
    words_extend(w->arena, ret, &allows);
    words_add(w->arena, ret, "A plan with a new warning, or one that cannot be undone, still asks.");
    return reach != NULL;
}

static json_t *grant_view(struct arena *a, const struct grant *grant)
{
    json_t *view = new_object(a);

    put_text(view, "grant_id", grant->id);
    put_text(view, "principal", grant->principal);
    put_text(view, "approved_by", grant->approver);
    put_text(view, "plan_id", grant->plan_id);
    put_text(view, "expires_at", clock_iso_seconds(a, grant->expires_ms / 1000));
    put_int(view, "uses", grant->uses);
    put(view, "allows", keep(a, json_deep_copy(get(grant->reach, "allows"))));
    EACH_ITEM (entry, get(grant->reach, "opens")) {
        const char *host = json_string_value(entry), *folder = strchr(host, ' ');

        push_text(put_array(view, "allows"),
                  arena_printf(a, "read:%s on %.*s", folder, (int)(folder - host), host));
    }
    redact_json(view);
    return view;
}

static bool record_grant(struct work *w, struct store *store, const char *tool, const char *by,
                         const char *source, const struct grant *grant)
{
    return audit_add(w, store,
                     &(struct record){.principal = by,
                                      .source = source,
                                      .tool = tool,
                                      .tier = "red",
                                      .outcome = "ok",
                                      .arguments = grant_view(w->arena, grant),
                                      .plan_id = grant->plan_id});
}

static bool add_grant(struct work *w, const struct gate *gate, const struct stored_plan *plan,
                      const struct decision *decision, const json_t *reach, struct grant *grant)
{
    *grant = (struct grant){
        .id = random_hex(w->arena, 4),
        .principal = plan->principal,
        .token = plan->token,
        .approver = decision->by,
        .approver_token = decision->token,
        .plan_id = plan->id,
        .machine = plan->machine,
        .reach = reach,
        .created_ms = clock_now_ms(),
        .expires_ms = grant->expires_ms,
    };
    return grant->reach && grants_add(w, gate->store, grant) &&
           record_grant(w, gate->store, "grant", decision->by, decision->source, grant);
}

bool grant_give(struct work *w, const struct gate *gate, const struct stored_plan *plan,
                const struct decision *decision, struct grant *grant)
{
    return add_grant(w, gate, plan, decision, reach_of(w, gate, plan), grant);
}

bool grant_open_folders(struct work *w, const struct gate *gate, const struct stored_plan *plan,
                        const struct decision *decision)
{
    json_t *basis, *reach = new_object(w->arena);

    if (!plans_secret(w, gate->store, plan->id, "basis", &basis))
        return false;
    put(reach, "opens", get(get(basis, "reach"), "opens"));
    return !get(reach, "opens") ||
           add_grant(w, gate, plan, decision, reach, &(struct grant){.expires_ms = clock_now_ms() + HOUR_MS});
}

static bool is_party_to(const struct caller *caller, const struct grant *grant)
{
    return caller_owns(caller, grant->principal, grant->token) ||
           caller_owns(caller, grant->approver, grant->approver_token);
}

static bool may_end(const struct caller *caller, const struct grant *grant)
{
    return (caller->approver && caller_sees_all(caller)) || is_party_to(caller, grant);
}

static bool end_grant(struct admin_request *r, const struct grant *grant)
{
    return grants_remove(r->w, r->store, grant->id) &&
           record_grant(r->w, r->store, "grant_revoke", r->caller->principal, r->caller->source, grant);
}

bool grants_end_with_plan(struct admin_request *r, const char *plan_id)
{
    struct grants all;

    return grants_standing(r->w, r->store, NULL, NULL, &all) &&
           ALL(grant, &all, !text_is(grant->plan_id, plan_id) || end_grant(r, grant));
}

bool admin_grants(struct admin_request *r)
{
    json_t *rows = new_array(r->arena);
    struct grants all;

    if (!grants_standing(r->w, r->store, NULL, NULL, &all))
        return false;
    EACH (grant, &all) {
        if (!caller_sees_all(r->caller) && !is_party_to(r->caller, grant))
            continue;
        json_t *row = grant_view(r->arena, grant);
        put_bool(row, "may_end", may_end(r->caller, grant));
        json_array_append(rows, row);
    }
    size_t count = json_array_size(rows);
    put_text(r->result, "message",
             count ? arena_printf(r->arena, "%zu grant%s. To end one: opsgate grants revoke ID", count,
                                  plural(count))
                   : "No grant stands.");
    put(r->result, "grants", rows);
    return true;
}

bool admin_revoke_grant(struct admin_request *r)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const char *id = get_text(r->params, "grant_id");
    struct grants all;

    if (!transaction_begin(&t, r->w, r->store, SYNCED) || !grants_standing(r->w, r->store, NULL, NULL, &all))
        return false;
    const struct grant *grant = FIND(one, &all, text_is(one->id, id) && may_end(r->caller, one));
    if (!grant)
        return fail(r->w, ERR_NOT_FOUND,
                    "There is no grant %.100s that %s may end." NEXT "`opsgate grants` shows those that stand.",
                    id, r->caller->principal);
    put_printf(r->result, "message", "Revoked. %s has to ask again.", grant->principal);
    return end_grant(r, grant) && transaction_commit(&t);
}
