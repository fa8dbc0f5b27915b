/*
 * An approved change to many hosts. Each host's part is a stored plan of its own, `ID-N`, with its own locks,
 * re-check, intent, outcome and undo; so after a crash the record tells each host's fate. A part keeps no
 * arguments, so nothing but its roll-out can run it.
 */
#include "base/clock.h"
#include "gate/parts/parts.h"

/* Adds the scopes of the member's locks. False when one of them was there already. */
static bool claim_scopes(json_t *scopes, const struct member *member)
{
    EACH_ITEM (row, member_locks(member))
        if (get(scopes, get_text(row, "scope")))
            return false;
    EACH_ITEM (row, member_locks(member))
        put_bool(scopes, get_text(row, "scope"), true);
    return true;
}

/* All at once. A host that shares a scope with an earlier one takes its locks when its turn comes. */
bool rollout_lock(struct call_state *cs)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct arena *a = cs->work.arena;
    const struct members *rollout = &cs->group->rollout;
    json_t *scopes = new_object(a);

    if (!transaction_begin(&t, &cs->work, cs->call.store, WRITTEN))
        return false;
    EACH (each, rollout) {
        struct member *member = *each;
        struct locks locks = locks_from_json(a, member_locks(member));

        member->plan_id = rollout_part_id(a, cs->stored.id, (size_t)(each - rollout->items));
        member->locked = claim_scopes(scopes, member);
        if (member->locked && !locks_take(&cs->work, cs->call.store, &locks, member->plan_id, cs->tool->name)) {
            EACH (other, rollout)
                (*other)->locked = false;
            return false;
        }
    }
    return transaction_commit(&t);
}

void rollout_unlock(struct call_state *cs)
{
    EACH (each, &cs->group->rollout) {
        if ((*each)->locked)
            locks_release(&(struct work){cs->work.arena}, cs->call.store, (*each)->plan_id);
        (*each)->locked = false;
    }
}

static bool store_part(struct call_state *own, const struct stored_plan *whole, const struct member *member)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *view = keep(own->work.arena, json_deep_copy(get(member->planned, "view")));
    int64_t now = clock_now_ms();

    put_text(view, "part_of", whole->id);
    result_shrink(own->work.arena, view, 64 * KIB);
    own->stored = (struct stored_plan){member->plan_id,
                                       "draft",
                                       whole->principal,
                                       whole->source,
                                       own->tool->name,
                                       member->host->name,
                                       whole->tier,
                                       member->plan_id,
                                       get_text(member->planned, "fingerprint"),
                                       view,
                                       now,
                                       now + own->call.config->approval.ttl_ms,
                                       own->undo_of,
                                       .token = whole->token};
    if (whole->machine)
        plan_bind(own->call.store, &own->stored);
    return transaction_begin(&t, &own->work, own->call.store, WRITTEN) &&
           plans_add(&own->work, own->call.store, &own->stored) &&
           plans_decide(&own->work, own->call.store, &own->stored, true, whole->decided_by, whole->decided_via,
                        NULL) &&
           transaction_commit(&t);
}

static json_t *change_one(struct call_state *own, const struct call_state *whole, struct member *member)
{
    struct arena *a = own->work.arena;
    struct locks locks = locks_from_json(a, member_locks(member));

    own->job_id = whole->job_id;
    own->lock_owner = whole->lock_owner;
    own->stored_basis = get(member->planned, "basis");
    put_text(own->detail, "part_of", whole->stored.id);
    if (!own->work.failure.code && store_part(own, &whole->stored, member) &&
        (member->locked || locks_take(&own->work, own->call.store, &locks, member->plan_id, own->tool->name))) {
        member->locked = false;
        execute_locked(own);
    }
    if (plan_is_open(&own->stored))
        plans_move(&(struct work){a}, own->call.store, &own->stored, "stale");
    json_object_del(own->call.result, "plan_id");
    json_t *envelope = pipeline_finish(own);
    return !own->began && work_stopped(&own->work) ? NULL : envelope;
}

/* The canary alone; later, as many as may go together and need no lock of one another. */
static struct members next_batch(struct call_state *cs, size_t from)
{
    const struct group *group = cs->group;
    size_t most = cs->only_reads ? group->rollout.count
                  : from        ? MIN(group->batch, group_width(cs->call.config))
                                : 1;
    struct members batch = {group->rollout.items + from};
    json_t *scopes = new_object(cs->work.arena);

    while (batch.count < MIN(most, group->rollout.count - from) &&
           claim_scopes(scopes, batch.items[batch.count]))
        batch.count++;
    return batch;
}

static enum fate fate_of(const struct member *member)
{
    if (get(member->planned, "nothing_to_do"))
        return FATE_UNCHANGED;
    if (!member->report)
        return FATE_NOT_TRIED;
    enum error code = envelope_error(member->report);
    if (code)
        return code == ERR_OUTCOME_UNKNOWN ? FATE_UNKNOWN : FATE_FAILED;
    return get_bool(member->report, "changed") ? FATE_CHANGED : FATE_UNCHANGED;
}

static bool all_went_well(const struct members *batch)
{
    EACH (member, batch)
        if (fate_of(*member) > FATE_UNCHANGED)
            return false;
    return true;
}

static bool fail_at(struct call_state *cs, const struct member *member, const char *counts, bool changed)
{
    enum error code = envelope_error(member->report);

    /* Any other code would let a caller think that nothing has happened. */
    if (changed && code != ERR_OUTCOME_UNKNOWN)
        code = ERR_FAILED;
    work_fail(&cs->work, code, code == ERR_PERMISSION_DENIED ? get_text(member->report, "rule") : NULL,
              "The roll-out stopped at %s (%s). %.1000s" NEXT "%s Then ask again for the hosts that are left.",
              member->host->name, counts, get_text(member->report, "error"),
              get(member->report, "hint") ? get_text(member->report, "hint") : "Remove the cause.");
    return false;
}

static bool report(struct call_state *cs)
{
    const struct member *stopper = NULL;
    struct words by_fate[FATES] = {0};

    EACH (each, &cs->group->members) {
        enum fate fate = fate_of(*each);

        if ((*each)->same_as)
            continue;
        words_add(cs->work.arena, &by_fate[fate], (*each)->host->name);
        if ((fate == FATE_FAILED || fate == FATE_UNKNOWN) && (!stopper || fate > fate_of(stopper)))
            stopper = *each;
    }
    const char *counts = rollout_put_fates(&cs->call, by_fate);
    bool changed = by_fate[FATE_CHANGED].count, whole = !stopper && !by_fate[FATE_NOT_TRIED].count;
    put(cs->call.result, "same_machine", get(cs->group->view, "same_machine"));
    put_int(cs->call.result, "host_count", (int64_t)cs->group->members.count);
    if (changed || whole)
        put_bool(cs->call.result, "changed", changed);
    if (changed && !whole && cs->plan.undo)
        suggest(&cs->call, "Undoes it on the hosts that changed.", "plan_undo", WORDS("plan_id", cs->stored.id));
    group_put_answers(cs, &cs->group->rollout);
    if (stopper)
        return fail_at(cs, stopper, counts, changed);
    if (!whole)
        return fail(&cs->work, ERR_FAILED,
                    "The roll-out was cancelled (%s)." NEXT "Ask again for the hosts that are left.", counts);
    say(&cs->call, "The roll-out is complete: %s.", counts);
    return true;
}

bool rollout_run(struct call_state *cs)
{
    const struct members *rollout = &cs->group->rollout;

    EACH (member, &cs->group->members)
        (*member)->report = NULL;
    for (size_t done = 0; done < rollout->count;) {
        struct members batch = next_batch(cs, done);

        group_sweep(cs, &batch,
                    &(struct sweep){change_one, done ? "Rolling out" : "Canary", done, rollout->count});
        if (!cs->only_reads && !all_went_well(&batch))
            break;
        done += batch.count;
    }
    rollout_unlock(cs);
    return cs->only_reads ? group_answer_read(cs, rollout) : report(cs);
}
