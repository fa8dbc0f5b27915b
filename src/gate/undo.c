/*
 * An undo is a stored call, with private data beside it. Both are written with the change's intent, so they are
 * there whatever happens next, and plan_undo sends that call through the whole pipeline.
 */
#include "base/clock.h"
#include "gate/sequence/sequence.h"
#include "gate/tool/stored.h"

#define UNDO_KEPT_MS (30 * DAY_MS)

static json_t *undo_call(struct call *c, const char *tool)
{
    json_t *call = new_object(c->arena);

    put_text(call, "tool", tool);
    put(put_object(call, "arguments"), "host", get(call_state_of(c)->arguments, "host"));
    return call;
}

json_t *plan_undo(struct call *c, const char *tool, const char *how)
{
    struct plan *plan = &call_state_of(c)->plan;

    plan->undo = undo_call(c, tool);
    plan->undo_how = how;
    return get(plan->undo, "arguments");
}

json_t *plan_save(struct call *c)
{
    const struct plan *plan = &call_state_of(c)->plan;

    return put_object(plan->undo ? plan->undo : plan->after_undo, "restore");
}

void plan_no_undo(struct call *c, const char *why)
{
    call_state_of(c)->plan.undo = NULL;
    call_state_of(c)->plan.undo_how = why;
}

json_t *plan_after_undo(struct call *c, const char *tool, const char *how)
{
    struct plan *plan = &call_state_of(c)->plan;

    plan->after_undo = undo_call(c, tool);
    plan->after_undo_how = how;
    put_bool(put_object(plan->after_undo, "restore"), "follows_undo", true);
    return get(plan->after_undo, "arguments");
}

bool call_follows_undo(const struct call *c)
{
    return get_bool(c->restore, "follows_undo");
}

void plan_undo_awaits(struct call *c, const char *argument)
{
    call_state_of(c)->plan.undo_awaits = argument;
}

bool undo_is_ready(const struct call_state *cs)
{
    return cs->plan.undo && !cs->plan.undo_awaits;
}

bool undo_keep(struct call_state *cs, struct work *w)
{
    return !undo_is_ready(cs) || plans_keep_secret(w, cs->call.store, cs->stored.id, "undo", cs->plan.undo,
                                                   clock_now_ms() + UNDO_KEPT_MS);
}

bool plan_undo_supply(struct call *c, const char *value)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct call_state *cs = call_state_of(c);

    put_text(get(cs->plan.undo, "arguments"), cs->plan.undo_awaits, value);
    cs->plan.undo_awaits = NULL;
    return transaction_begin(&t, c->w, c->store, SYNCED) && undo_keep(cs, c->w) && transaction_commit(&t);
}

void undo_adopt(struct call_state *cs, const struct stored_plan *original, const json_t *undo)
{
    cs->asked_name = get_text(undo, "tool");
    cs->given = get(undo, "arguments");
    cs->call.restore = get(undo, "restore");
    cs->call.restores_unfinished = original->state != PLAN_APPLIED;
    cs->undo_of = original->id;
}

bool undo_admits(struct call_state *cs)
{
    struct stored_plan other;

    if (!cs->undo_of)
        return true;
    if (!plans_undo_of(&cs->work, cs->call.store, cs->undo_of, &other))
        return false;
    if (other.state == PLAN_RUNNING)
        return fail(&cs->work, ERR_CONFLICT,
                    "Plan %s is being undone now, by plan %s." NEXT "plan_get shows its result when it ends.",
                    cs->undo_of, other.id);
    if (other.id)
        return fail(&cs->work, ERR_CONFLICT,
                    "Plan %s has been undone already, by plan %s." NEXT
                    "A change is undone once. Make the change that you want as a new call.",
                    cs->undo_of, other.id);
    if (cs->call.restores_unfinished && !call_follows_undo(&cs->call))
        plan_warn(
            &cs->call,
            "Plan %s was not seen to succeed, so what is there now may not be its work. Check that it is.",
            cs->undo_of);
    return true;
}

static bool fail_without_undo(struct call *c, const struct stored_plan *plan)
{
    const char *why = !plan->undoable ? get_text(plan->view, "undo")
                      : plan->state == PLAN_APPLIED || plan->created_ms + UNDO_KEPT_MS < clock_now_ms()
                          ? "What its undo needs is kept for 30 days, and is gone."
                          : NULL;

    if (why)
        return fail(c->w, ERR_UNSUPPORTED,
                    "Plan %s cannot be undone. %s" NEXT "Make the change that you want as a new call.",
                    plan->id, why);
    return fail(c->w, ERR_PRECONDITION_FAILED,
                "Plan %s is %s, and ended before there was anything to undo it with." NEXT
                "Look at the target, and make the change that you want as a new call.",
                plan->id, plan_state_name(plan->state));
}

bool plan_forward_undo(struct call *c, const struct stored_plan *plan)
{
    json_t *undo;

    if (!plan_has_run(plan))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Plan %s is %s, so there is nothing to undo." NEXT
                    "Only a plan that has run can be undone.",
                    plan->id, plan_state_name(plan->state));
    if (plan->has_parts ? !(plan_is_sequence(plan) ? sequence_undo_call : parts_undo_call)(c, plan, &undo)
                        : !plans_secret(c->w, c->store, plan->id, "undo", &undo))
        return false;
    if (!undo)
        return fail_without_undo(c, plan);
    struct call_state *inner = call_new(c->arena, c->gate, c->caller, NULL, NULL);
    undo_adopt(inner, plan, undo);
    return pipeline_forward(call_state_of(c), inner);
}
