/* A read of many hosts goes to all at once. A change goes to one first, then in batches, until one fails. */
#include "gate/parts/rollout.h"

#include "gate/describe.h"
#include "gate/parts/fold.h"

#define USUAL_BATCH 10

static bool admit(struct call_state *cs)
{
    EACH (host, &((struct rollout *)cs->parts)->hosts) {
        json_t *arguments = keep(cs->work.arena, json_copy(cs->arguments));
        const char *original = get_text(get(cs->call.restore, "parts"), host->name);

        put_text(arguments, "host", host->name);
        /* No plan has the empty id, so a host that an undo does not name fails, and does not repeat the change.
         */
        parts_add(cs, host->name, cs->tool->name, arguments)->undo_of =
            cs->undo_of && !original ? "" : original;
    }
    cs->verdict = (struct verdict){cs->action.tier, cs->call.config->approval.by, "tier"};
    cs->action.traits |= TOOL_JOB | TOOL_CANCELLABLE;
    /* A read has no wait_seconds, and is a job only when a policy makes it ask. */
    if (tool_tier(cs->tool) == TIER_GREEN)
        cs->options.wait_seconds = 45;
    protect_prepare(cs);
    return cs->parts->all.count ||
           deny(&cs->work, "hosts", "%s" NEXT "Ask the admin for a wider token.", cs->parts->beyond_reach);
}

static void put_answers(struct call_state *cs, const struct part_list *list)
{
    struct answers answers = {0};

    EACH (part, list)
        if ((*part)->result)
            *PUSH(cs->work.arena, &answers) = (struct host_answer){(*part)->name, (*part)->result};
    fold_answers(cs->work.arena, &answers, result_room(&cs->call), cs->call.result);
}

static bool fail_everywhere(struct call_state *cs, const struct part_list *list)
{
    const json_t *first = list->items[0]->result;
    enum error code = envelope_error(first);

    EACH (part, list)
        if (envelope_error((*part)->result) != envelope_error(first))
            code = ERR_FAILED;
    cs->work.failure = (struct failure){
        code,
        arena_printf(cs->work.arena, "It succeeded on none of %zu host%s. On %s: %.1000s", list->count,
                     plural(list->count), list->items[0]->name, get_text(first, "error")),
        get_text(first, "hint"), code == ERR_PERMISSION_DENIED ? get_text(first, "rule") : NULL};
    return false;
}

static bool report_read(struct call_state *cs, const struct part_list *list)
{
    size_t failed = 0;

    EACH (part, list) {
        if (!(*part)->result)
            return work_fail_stopped(&cs->work);
        failed += envelope_error((*part)->result) != ERR_NONE;
    }
    say(&cs->call, "%zu of %zu host%s answered%s.", list->count - failed, list->count, plural(list->count),
        failed ? arena_printf(cs->work.arena, "; it failed on %zu", failed) : "");
    put_int(cs->call.result, "host_count", (int64_t)list->count);
    put_int(cs->call.result, "failed_count", (int64_t)failed);
    if (cs->parts->beyond_reach)
        note(&cs->call, "%s The others are left out.", cs->parts->beyond_reach);
    EACH (gap, &cs->parts->gaps)
        note(&cs->call, "%s", *gap);
    put_answers(cs, list);
    return failed < list->count || fail_everywhere(cs, list);
}

static bool read_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    (void)whole;
    if (!own->work.failure.code && pipeline_resolve(own)) {
        if ((part->plan.needs_plan = call_needs_plan(own)))
            return false;
        pipeline_run(own);
    }
    part->result = part_keep(part, pipeline_finish(own));
    return true;
}

static bool read_all(struct call_state *cs)
{
    parts_fan_out(cs, &cs->parts->all, &(struct fan_out){read_part, "Reading"});
    return parts_need_plan(cs->parts) ? change_request(cs) : report_read(cs, &cs->parts->all);
}

/* It has no targets of its own. */
static bool resolve(struct call_state *cs)
{
    (void)cs;
    return true;
}

size_t rollout_batch(const struct config *config, unsigned traits, size_t hosts)
{
    size_t quarter = MIN((hosts + 3) / 4, USUAL_BATCH);

    return traits & TOOL_ONE_AT_A_TIME
               ? 1
               : (size_t)config_number(config, "fleet", "batch", (int64_t)MAX(quarter, 1));
}

void rollout_weigh(struct call_state *cs, size_t changed_hosts)
{
    if (cs->verdict.tier < TIER_RED &&
        (int64_t)changed_hosts > config_number(cs->call.config, "fleet", "unasked", 1))
        cs->verdict = (struct verdict){TIER_RED, cs->verdict.approval, "many_hosts"};
}

static bool plan(struct call_state *cs)
{
    struct parts *parts = cs->parts;

    if (!parts_plan(cs))
        return false;
    parts_find_same_machines(cs->work.arena, &parts->all);
    parts->to_run = (struct part_list){0};
    EACH (part, &parts->all) {
        set_add(cs->work.arena, &cs->plan.hosts, (*part)->name);
        if (!(*part)->plan.failure.code && !(*part)->same_as && !(*part)->plan.nothing_to_do)
            *PUSH(cs->work.arena, &parts->to_run) = *part;
    }
    parts->batch = rollout_batch(cs->call.config, cs->action.traits, parts->to_run.count);
    rollout_weigh(cs, cs->only_reads ? 0 : parts->to_run.count);
    if (cs->explains && !parts_need_plan(parts))
        return true;
    rollout_describe(cs);
    return parts_complete_plan(cs);
}

static bool fail_at(struct call_state *cs, const struct part *part, const char *counts, bool changed)
{
    enum error code = envelope_error(part->result);

    /* Any other code would let a caller think that nothing has happened. */
    if (changed && code != ERR_OUTCOME_UNKNOWN)
        code = ERR_FAILED;
    work_fail(&cs->work, code, code == ERR_PERMISSION_DENIED ? get_text(part->result, "rule") : NULL,
              "The roll-out stopped at %s (%s). %.1000s" NEXT "%s Then ask again for the hosts that are left.",
              part->name, counts, get_text(part->result, "error"),
              get(part->result, "hint") ? get_text(part->result, "hint") : "Remove the cause.");
    return false;
}

static bool report_change(struct call_state *cs)
{
    const struct part *stopper = NULL;
    struct words by_outcome[PART_OUTCOMES] = {0};

    EACH (part, &cs->parts->all) {
        enum part_outcome outcome = part_outcome(*part);

        if ((*part)->same_as)
            continue;
        words_add(cs->work.arena, &by_outcome[outcome], (*part)->name);
        if ((outcome == PART_FAILED || outcome == PART_UNKNOWN) &&
            (!stopper || outcome > part_outcome(stopper)))
            stopper = *part;
    }
    const char *counts = parts_put_outcomes(&cs->call, by_outcome);
    bool changed = by_outcome[PART_CHANGED].count, whole = !stopper && !by_outcome[PART_NOT_TRIED].count;
    put(cs->call.result, "same_machine", get(cs->plan.view_extras, "same_machine"));
    put_int(cs->call.result, "host_count", (int64_t)cs->parts->all.count);
    if (changed || whole)
        put_bool(cs->call.result, "changed", changed);
    if (changed && !whole && cs->plan.undo)
        suggest(&cs->call, "Undoes it on the hosts that changed.", "plan_undo",
                WORDS("plan_id", cs->stored.id));
    put_answers(cs, &cs->parts->to_run);
    if (stopper)
        return fail_at(cs, stopper, counts, changed);
    if (!whole)
        return fail(&cs->work, ERR_FAILED,
                    "The roll-out was cancelled (%s)." NEXT "Ask again for the hosts that are left.", counts);
    say(&cs->call, "The roll-out is complete: %s.", counts);
    return true;
}

static bool all_went_well(const struct part_list *batch)
{
    EACH (part, batch)
        if (part_outcome(*part) > PART_UNCHANGED)
            return false;
    return true;
}

static bool run(struct call_state *cs)
{
    const struct parts *parts = cs->parts;
    size_t at_once = parts_at_once(cs->call.config), usual = MIN(parts->batch, at_once);

    for (size_t done = 0; done < parts->to_run.count;) {
        struct part_list batch = parts_next_batch(cs->work.arena, &parts->to_run, done,
                                                  cs->only_reads ? SIZE_MAX
                                                  : done         ? usual
                                                                 : 1);

        parts_run(cs, &batch, done ? "Rolling out" : "Canary", done);
        if (!cs->only_reads && !all_went_well(&batch))
            break;
        done += batch.count;
    }
    return cs->only_reads ? report_read(cs, &parts->to_run) : report_change(cs);
}

const struct call_kind rollout_kind = {
    .admit = admit,
    .read = read_all,
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .ask_hook = parts_ask_hook,
    .lock = parts_lock,
    .unlock = parts_unlock,
};
