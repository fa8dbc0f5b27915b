#include "gate/admin/review.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "gate/admin/grants.h"
#include "gate/state.h"
#include "redact/redact.h"
#include "store/audit/audit.h"

#define TYPED_LIMIT 200

static bool can_be_typed(struct arena *a, const char *name)
{
    return *name && strlen(name) <= TYPED_LIMIT && !utf8_has_hidden(name) && text_is(name, text_trim(a, name));
}

/* The first target's name. Several paths are counted, since the asker picks which of them comes first. */
static const char *name_to_type(struct arena *a, const json_t *view)
{
    const json_t *first = NULL;
    size_t paths = 0;

    EACH_ITEM (target, get(view, "targets"))
        if (!first && !get_bool(target, "affected_only"))
            first = target;
    if (!first)
        return get_text(view, "tool");
    EACH_ITEM (target, text_is(get_text(first, "kind"), "path") ? get(view, "targets") : NULL)
        paths += text_is(get_text(target, "kind"), "path") && !get_bool(target, "affected_only");
    if (paths > 1)
        return arena_printf(a, "%zu paths", paths);
    return can_be_typed(a, get_text(first, "name")) ? get_text(first, "name")
                                                    : arena_printf(a, "this %s", get_text(first, "kind"));
}

bool review_question(struct work *w, const struct gate *gate, const char *plan_id, struct question *ret)
{
    struct stored_plan plan;
    json_t *view;

    if (!plans_get(w, gate->store, plan_id, &plan) || !plans_secret(w, gate->store, plan_id, "view", &view))
        return false;
    if (!view || !plan_is_open(&plan))
        return fail(w, ERR_CONFLICT,
                    "Plan %s is %s, so there is nothing to decide." NEXT
                    "`opsgate plans` shows those that wait.",
                    plan_id, plan_state_name(plan.state));
    put_text(view, "id", plan.id);
    put_text(view, "principal", plan.principal);
    put_text(view, "source", plan.source);
    put_text(view, "expires_at", clock_iso_seconds(w->arena, plan.expires_ms / 1000));
    put_text(view, "first_approver", plan.first_approver);
    *ret = (struct question){
        plan.id, view, plan.undoable || get_bool(view, "only_reads") ? NULL : name_to_type(w->arena, view)};
    return true;
}

static bool is_same_person(const char *one, const char *other)
{
    return one && other && strcasecmp(one, other) == 0;
}

/* The first of two leaves the plan waiting, and the second decides in the names of both. */
static bool approve_as_one_of_two(struct work *w, struct store *store, const struct decision *d,
                                  struct stored_plan *plan)
{
    if (is_same_person(d->by, plan->principal))
        return deny(w, "approvers",
                    "Plan %s needs two approvers other than %s, who asked for it." NEXT "Ask two other people.",
                    plan->id, plan->principal);
    if (is_same_person(d->by, plan->first_approver) || plan->state == PLAN_APPROVED)
        return fail(w, ERR_CONFLICT, "Plan %s has the approval of %s already." NEXT "%s", plan->id,
                    plan->decided_by ? plan->decided_by : plan->first_approver,
                    plan->decided_by ? "Whoever asked runs it with plan_apply."
                                     : "The second must come from another person.");
    if (!plan->first_approver)
        return plans_note_first_approver(w, store, plan, d->by, d->token);
    return plans_decide(w, store, plan, true, arena_printf(w->arena, "%s and %s", plan->first_approver, d->by),
                        d->via, NULL) &&
           plans_note_approver(w, store, plan->id, d->token);
}

/* One more person's yes joins those that the plan has, and does not replace them. */
static const char *deciders(struct arena *a, const struct decision *d, const struct stored_plan *plan)
{
    if (!d->approved || !approved_by_person(plan))
        return d->by;
    return strstr(arena_printf(a, " and %s and ", plan->decided_by), arena_printf(a, " and %s and ", d->by))
               ? plan->decided_by
               : arena_printf(a, "%s and %s", plan->decided_by, d->by);
}

static bool store_decision(struct work *w, struct store *store, const struct decision *d,
                           struct stored_plan *plan)
{
    if (d->approved && plan->approvers > 1 && plan_is_open(plan))
        return approve_as_one_of_two(w, store, d, plan);
    return plans_decide(w, store, plan, d->approved, deciders(w->arena, d, plan), d->via, d->reason) &&
           plans_note_approver(w, store, plan->id, d->token);
}

bool review_decide(struct work *w, const struct gate *gate, const char *plan_id, const struct decision *d,
                   struct stored_plan *ret)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *arguments = new_object(w->arena), *detail = new_object(w->arena);
    const char *reason = d->reason ? redact(w->arena, bytes_of(d->reason)).data : NULL;

    if (!transaction_begin(&t, w, gate->store, SYNCED) || !plans_get(w, gate->store, plan_id, ret) ||
        !store_decision(w, gate->store, d, ret))
        return false;
    put_text(arguments, "plan_id", ret->id);
    put_text(arguments, "reason", reason);
    put_text(detail, "via", via_name(d->via));
    put_text(detail, "message", get_text(ret->view, "description"));
    struct record record = {.principal = d->by,
                            .source = d->source,
                            .tool = d->approved ? "approve" : "deny",
                            .host = ret->host,
                            .tier = ret->tier,
                            .outcome = "ok",
                            .arguments = arguments,
                            .plan_id = ret->id,
                            .detail = detail};
    if (!audit_add(w, gate->store, &record) || (d->grant && !grant_give(w, gate, ret, d, d->grant)) ||
        (ret->state == PLAN_APPROVED && !grant_open_folders(w, gate, ret, d)) || !transaction_commit(&t))
        return false;
    if (!d->approved)
        store_scrub(gate->store);
    return true;
}
