/*
 * An undo is a stored call, with private data beside it. Both are written with the change's intent, so they are
 * there whatever happens next, and plan_undo sends that call through the whole pipeline.
 */
#include "base/clock.h"
#include "gate/group.h"

#define UNDO_KEPT_MS (30 * DAY_MS)

json_t *plan_undo(struct call *c, const char *tool, const char *how)
{
    struct plan *plan = &passage_of(c)->plan;

    plan->undo = new_object(c->arena);
    plan->undo_how = how;
    put_text(plan->undo, "tool", tool);
    put(put_object(plan->undo, "arguments"), "host", get(passage_of(c)->arguments, "host"));
    return get(plan->undo, "arguments");
}

json_t *plan_save(struct call *c)
{
    return put_object(passage_of(c)->plan.undo, "restore");
}

void plan_no_undo(struct call *c, const char *why)
{
    passage_of(c)->plan.undo = NULL;
    passage_of(c)->plan.undo_how = why;
}

void plan_undo_awaits(struct call *c, const char *argument)
{
    passage_of(c)->plan.undo_awaits = argument;
}

bool undo_is_ready(const struct passage *p)
{
    return p->plan.undo && !p->plan.undo_awaits;
}

bool undo_keep(struct passage *p, struct work *w)
{
    return !undo_is_ready(p) || plans_keep_secret(w, p->call.store, p->stored.id, "undo", p->plan.undo,
                                                  clock_now_ms() + UNDO_KEPT_MS);
}

bool plan_undo_supply(struct call *c, const char *value)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct passage *p = passage_of(c);

    put_text(get(p->plan.undo, "arguments"), p->plan.undo_awaits, value);
    p->plan.undo_awaits = NULL;
    return transaction_begin(&t, c->w, c->store, SYNCED) && undo_keep(p, c->w) && transaction_commit(&t);
}

void undo_adopt(struct passage *p, const struct stored_plan *original, const json_t *undo)
{
    p->asked_name = get_text(undo, "tool");
    p->given = get(undo, "arguments");
    p->call.restore = get(undo, "restore");
    p->call.restores_unfinished = !text_is(original->state, "applied");
    p->undo_of = original->id;
}

bool undo_admits(struct passage *p)
{
    struct stored_plan other;

    /* A roll-out is undone host by host, and each part is asked here for itself. */
    if (!p->undo_of || p->group)
        return true;
    if (!plans_undo_of(&p->work, p->call.store, p->undo_of, &other))
        return false;
    if (text_is(other.state, "running"))
        return fail(&p->work, ERR_CONFLICT,
                    "Plan %s is being undone now, by plan %s." NEXT "plan_get shows its result when it ends.",
                    p->undo_of, other.id);
    if (other.id)
        return fail(&p->work, ERR_CONFLICT,
                    "Plan %s has been undone already, by plan %s." NEXT
                    "A change is undone once. Make the change that you want as a new call.",
                    p->undo_of, other.id);
    if (p->call.restores_unfinished)
        plan_warn(
            &p->call,
            "Plan %s was not seen to succeed, so what is there now may not be its work. Check that it is.",
            p->undo_of);
    return true;
}

static bool fail_without_undo(struct call *c, const struct stored_plan *plan)
{
    const char *why = !get_bool(plan->view, "undoable") ? get_text(plan->view, "undo")
                      : text_is(plan->state, "applied") || plan->created_ms + UNDO_KEPT_MS < clock_now_ms()
                          ? "What its undo needs is kept for 30 days, and is gone."
                          : NULL;

    if (why)
        return fail(c->w, ERR_UNSUPPORTED,
                    "Plan %s cannot be undone. %s" NEXT "Make the change that you want as a new call.",
                    plan->id, why);
    return fail(c->w, ERR_PRECONDITION_FAILED,
                "Plan %s is %s, and ended before there was anything to undo it with." NEXT
                "Look at the target, and make the change that you want as a new call.",
                plan->id, plan->state);
}

bool undo_forward(struct call *c, const struct stored_plan *plan)
{
    json_t *undo;

    if (!change_has_ended(plan))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Plan %s is %s, so there is nothing to undo." NEXT
                    "Only a plan that has run can be undone.",
                    plan->id, plan->state);
    if (get(plan->view, "host_count") ? !rollout_undo(c, plan, &undo)
                                      : !plans_secret(c->w, c->store, plan->id, "undo", &undo))
        return false;
    if (!undo)
        return fail_without_undo(c, plan);
    struct passage *inner = passage_new(c->arena, c->gate, c->caller, NULL, NULL);
    undo_adopt(inner, plan, undo);
    return passage_forward(passage_of(c), inner);
}
