/*
 * The parts of an approved plan. Each is stored with the whole's approval just before it runs, and keeps no
 * arguments, so that nothing but its whole can run it.
 */
#include "base/clock.h"
#include "gate/parts/parts.h"

/* Adds the scopes of the part's locks. False when one of them was there already. */
static bool claim_scopes(json_t *scopes, const struct part *part)
{
    EACH (lock, &part->plan.locks)
        if (get(scopes, lock->scope))
            return false;
    EACH (lock, &part->plan.locks)
        put_bool(scopes, lock->scope, true);
    return true;
}

/* All at once. A part that shares a scope with an earlier one takes its locks when its turn comes. */
bool parts_lock(struct call_state *cs)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const struct part_list *to_run = &cs->parts->to_run;
    json_t *scopes = new_object(cs->work.arena);

    if (!transaction_begin(&t, &cs->work, cs->call.store, WRITTEN))
        return false;
    EACH (each, to_run) {
        struct part *part = *each;

        part->plan_id = arena_printf(cs->work.arena, "%s-%td", cs->stored.id, each - to_run->items + 1);
        part->locked = claim_scopes(scopes, part);
        if (part->locked &&
            !locks_take(&cs->work, cs->call.store, &part->plan.locks, part->plan_id, part->tool)) {
            EACH (other, to_run)
                (*other)->locked = false;
            return false;
        }
    }
    return transaction_commit(&t);
}

void parts_unlock(struct call_state *cs)
{
    EACH (part, &cs->parts->to_run) {
        if ((*part)->locked)
            locks_release(&(struct work){cs->work.arena}, cs->call.store, (*part)->plan_id);
        (*part)->locked = false;
    }
}

struct part_list parts_next_batch(struct arena *a, const struct part_list *list, size_t from, size_t most)
{
    struct part_list batch = {list->items + from};
    json_t *scopes = new_object(a);

    while (batch.count < MIN(most, list->count - from) && claim_scopes(scopes, batch.items[batch.count]))
        batch.count++;
    return batch;
}

bool part_store(struct call_state *own, const struct call_state *call, const char *id,
                const struct part_plan *plan)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const struct stored_plan *whole = &call->stored;
    struct work *w = &own->work;
    int64_t now = clock_now_ms();

    own->job_id = call->job_id;
    own->lock_owner = call->lock_owner;
    own->grant = call->grant;
    own->stored = (struct stored_plan){
        .id = id,
        .state = PLAN_DRAFT,
        .principal = whole->principal,
        .token = whole->token,
        .source = whole->source,
        .tool = own->tool->name,
        .host = own->host ? own->host->name : NULL,
        .hosts = plan->hosts,
        .tier = whole->tier,
        .request = id,
        .fingerprint = plan->fingerprint,
        .view = keep(w->arena, json_deep_copy(plan->view)),
        .created_ms = now,
        .expires_ms = now + own->call.config->approval.ttl_ms,
        .undo_of = own->undo_of,
        .undoable = plan->undoable,
        .first_approver = whole->first_approver,
    };
    put_text(own->stored.view, "part_of", whole->id);
    result_shrink(w->arena, own->stored.view, 64 * KIB);
    if (whole->machine)
        plan_bind(own->call.store, &own->stored);
    return transaction_begin(&t, w, own->call.store, WRITTEN) && plans_add(w, own->call.store, &own->stored) &&
           plans_decide(w, own->call.store, &own->stored, true, whole->decided_by, whole->decided_via, NULL) &&
           transaction_commit(&t);
}

void part_finish(struct call_state *own, struct part *part)
{
    if (plan_is_open(&own->stored))
        plans_move(&(struct work){own->work.arena}, own->call.store, &own->stored, PLAN_STALE);
    json_object_del(own->call.result, "plan_id");
    const json_t *envelope = pipeline_finish(own);
    part->result = call_has_begun(own) || !work_stopped(&own->work) ? part_keep(part, envelope) : NULL;
    /* A part that never ran stores no result, and whoever watches the whole must still learn why. */
    if (own->stored.state == PLAN_STALE && get(part->result, "error"))
        plans_note_reason(&(struct work){own->work.arena}, own->call.store, own->stored.id,
                          get_text(part->result, "error"));
}

static bool run_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    own->stored_basis = part->plan.basis;
    put_text(own->detail, "part_of", whole->stored.id);
    if (!own->work.failure.code && part_store(own, whole, part->plan_id, &part->plan) &&
        (part->locked ||
         locks_take(&own->work, own->call.store, &part->plan.locks, part->plan_id, part->tool))) {
        part->locked = false;
        execute_locked(own);
    }
    part_finish(own, part);
    return true;
}

void parts_run(struct call_state *cs, const struct part_list *batch, const char *doing, size_t done)
{
    parts_fan_out(cs, batch, &(struct fan_out){run_part, doing, done, cs->parts->to_run.count});
}
