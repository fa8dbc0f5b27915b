#include "gate/preview.h"

#include "gate/pipeline.h"
#include "store/audit.h"

bool preview_offer(struct call *c)
{
    passage_of(c)->plan.offers_preview = true;
    return passage_of(c)->previews;
}

bool preview_remember(struct call *c, const char *state)
{
    const struct stored_plan *plan = &passage_of(c)->stored;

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
    return passage_of(c)->stored.id;
}

/* Before it runs, since a preview is not sure to change nothing. */
static bool record_preview(struct passage *p)
{
    const struct caller *approver = p->call.caller;
    json_t *arguments = new_object(p->work.arena);

    put_text(arguments, "plan_id", p->stored.id);
    return audit_add(&p->work, p->call.store,
                     &(struct record){approver->principal, approver->source, "preview", p->stored.host,
                                      p->stored.tier, "ok", arguments, .plan_id = p->stored.id});
}

static bool plan_with_preview(struct passage *p)
{
    if (!passage_admit(p) || !change_recheck(p) || !record_preview(p))
        return false;
    p->previews = true;
    if (passage_resolve(p) && passage_plan(p))
        return true;
    /* What the preview showed to be forbidden must not be approved without it. */
    if (p->work.failure.code == ERR_PERMISSION_DENIED)
        change_retire(&(struct work){p->work.arena}, p->call.store, &p->stored);
    return false;
}

bool preview_question(struct work *w, const struct gate *gate, const struct caller *approver,
                      struct question *question)
{
    struct stored_plan plan;

    if (!get_bool(question->plan, "preview_on_request"))
        return true;
    struct passage *p =
        plans_get(w, gate->store, question->plan_id, &plan) ? passage_for_plan(w, gate, approver, &plan) : NULL;
    if (!p)
        return false;
    if (!plan_with_preview(p)) {
        w->failure = p->work.failure;
        return false;
    }
    json_t *view = plan_view(p, true);
    for (const char *const *key = WORDS("id", "principal", "source", "expires_at"); *key; key++)
        put(view, *key, get(question->plan, *key));
    question->plan = view;
    return true;
}
