#include "gate/tool/preview.h"

#include "gate/admin/review.h"
#include "gate/steps.h"
#include "store/audit/audit.h"

bool preview_offer(struct call *c)
{
    call_state_of(c)->plan.offers_preview = true;
    return call_state_of(c)->previews;
}

int64_t preview_allowance_ms(const struct call *c)
{
    const json_t *basis = call_state_of(c)->stored_basis;
    const int64_t to_stop_it_ms = 10000;

    if (basis)
        return get(get(basis, "facts"), "preview") ? INT64_MAX : 0;
    return MAX(call_patience_ms(c) - to_stop_it_ms, 0);
}

bool preview_remember(struct call *c, const char *state)
{
    const struct stored_plan *plan = &call_state_of(c)->stored;

    return plans_keep_secret(c->w, c->store, plan->id, "preview", keep(c->arena, json_pack("[s]", state)),
                             plan->expires_ms);
}

bool preview_recall(struct call *c, const char **ret)
{
    json_t *kept;
    bool asked = plans_secret(c->w, c->store, call_plan_id(c), "preview", &kept);

    *ret = json_string_value(json_array_get(kept, 0));
    return asked;
}

const char *call_plan_id(const struct call *c)
{
    return call_state_of(c)->stored.id;
}

/* Before it runs, since a preview is not sure to change nothing. */
static bool record_preview(struct call_state *cs)
{
    const struct caller *approver = cs->call.caller;
    json_t *arguments = new_object(cs->work.arena);

    put_text(arguments, "plan_id", cs->stored.id);
    return audit_add(&cs->work, cs->call.store,
                     &(struct record){.principal = approver->principal,
                                      .source = approver->source,
                                      .tool = "preview",
                                      .host = cs->stored.host,
                                      .tier = cs->stored.tier,
                                      .outcome = "ok",
                                      .arguments = arguments,
                                      .plan_id = cs->stored.id});
}

static bool plan_with_preview(struct call_state *cs)
{
    if (!pipeline_admit(cs) || !change_recheck(cs) || !record_preview(cs))
        return false;
    cs->previews = true;
    if (pipeline_resolve(cs) && pipeline_plan(cs))
        return true;
    /* What the preview showed to be forbidden must not be approved without it. */
    if (cs->work.failure.code == ERR_PERMISSION_DENIED)
        plans_retire(&(struct work){cs->work.arena}, cs->call.store, &cs->stored);
    return false;
}

bool preview_question(struct work *w, const struct gate *gate, const struct caller *approver,
                      struct question *question)
{
    struct stored_plan plan;

    struct call_state *cs =
        plans_get(w, gate->store, question->plan_id, &plan) ? call_for_plan(w, gate, approver, &plan) : NULL;
    if (!cs || !cs->plan.offers_preview)
        return cs != NULL;
    if (!plan_with_preview(cs)) {
        w->failure = cs->work.failure;
        return false;
    }
    json_t *view = plan_view(cs, true);
    put_members(view, question->plan, WORDS("id", "principal", "source", "expires_at"));
    question->plan = view;
    return true;
}
