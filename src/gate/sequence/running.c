/* The rounds of an approved plan, one after the other, and the rollback when one fails. */
#include "base/clock.h"
#include "gate/sequence/state.h"

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 5000

/* The approver did not see them, so the asker is told. */
static void note_new_warnings(struct call_state *own, const struct part *part)
{
    EACH (warning, &own->plan.warnings.words)
        if (part->step->postponed && !words_have(&part->plan.warnings, *warning))
            note(&own->call, "%s", *warning);
}

/* The whole holds the locks, so this planning is the one under them. */
static bool execute_step(struct call_state *own, const struct call_state *whole, const struct part *part)
{
    own->stored_basis = part->step->follows_change ? NULL : part->plan.basis;
    if (!pipeline_plan(own))
        return false;
    step_settle_undo(own, part);
    if (own->plan.blockers.words.count)
        return fail(&own->work, ERR_PRECONDITION_FAILED, "%s" NEXT "Remove what blocks it, then ask again.",
                    words_join(own->work.arena, &own->plan.blockers.words, " "));
    if (own->plan.nothing_to_do)
        return change_answer_nothing_to_do(own);
    if (!bounds_admit(own, whole, part))
        return false;
    note_new_warnings(own, part);
    struct part_plan plan = part_plan_of(own, own->work.arena);
    own->lender = whole->stored.id;
    return part_store(own, whole, part->plan_id, &plan) &&
           locks_borrow(&own->work, own->call.store, &plan.locks, own->lender, part->plan_id,
                        own->tool->name) &&
           execute_planned(own);
}

static bool run_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    own->rolls_back = part->step->rolls_back;
    put_text(own->detail, "part_of", whole->stored.id);
    put_int(own->detail, "step", (int64_t)part->step->of->number);
    if (!own->work.failure.code && pipeline_resolve(own))
        call_needs_plan(own) ? execute_step(own, whole, part) : pipeline_run(own);
    if (step_has_lapsed(own) && !call_has_begun(own)) {
        own->plan.nothing_to_do = work_clear_error(&own->work);
        change_answer_nothing_to_do(own);
    }
    part->step->sent_change |=
        own->sent_change || (call_has_begun(own) && get_bool(own->call.result, "changed"));
    part->step->said_as_planned = own->said_as_planned;
    part_finish(own, part);
    return true;
}

/* Gives those that did not pass. Unless it rolls back, it begins nothing after a change has failed. */
static struct part_list run_once(struct call_state *cs, const struct part_list *parts,
                                 const struct fan_out *how)
{
    struct arena *a = cs->work.arena;
    struct part_list failed = {0};

    for (size_t done = 0; done < parts->count;) {
        const struct part *first = parts->items[done];
        struct part_list batch = parts_next_batch(a, parts, done, parts_at_once(cs->call.config));

        if (first->plan.changes_host && failed.count)
            break;
        EACH (part, &batch) {
            (*part)->plan_id = arena_printf(a, "%s-%zu", cs->stored.id, ++sequence_of(cs)->parts_stored);
            (*part)->result = NULL;
        }
        parts_fan_out(cs, &batch, how);
        EACH (part, &batch) {
            struct step_part *known = (*part)->step;

            known->fault =
                (*part)->result ? check_fault(a, (*part)->result, known->of->expect) : "It was cancelled.";
            if (known->fault)
                *PUSH(a, &failed) = *part;
        }
        done += batch.count;
    }
    return failed;
}

static bool pause_for(struct call_state *cs, int64_t ms)
{
    for (int64_t end = clock_steady_ms() + ms; clock_steady_ms() < end && !work_stopped(&cs->work);) {
        clock_sleep_ms(MIN(MAX(end - clock_steady_ms(), 1), 100));
        escorts_tick(cs);
    }
    return !work_stopped(&cs->work);
}

static bool run_round(struct call_state *cs, const struct round *round)
{
    struct sequence *sequence = sequence_of(cs);
    const struct sequence_step *one = round->step;
    const struct fan_out how = {run_part,
                                arena_printf(cs->work.arena, "%s of %zu: %s",
                                             step_label(cs->work.arena, round->parts.items[0]),
                                             sequence->steps.count, round->parts.items[0]->plan.description),
                                (size_t)(round - sequence->rounds.items),
                                sequence->rounds.count,
                                .counts_steps = true,
                                .tick = escorts_tick};
    int64_t end = clock_steady_ms() + one->within_seconds * 1000;
    struct part_list failed = run_once(cs, &round->parts, &how);

    for (int64_t pause = FIRST_PAUSE_MS;
         failed.count && clock_steady_ms() < end && !ANY(part, &failed, (*part)->step->sent_change) &&
         pause_for(cs, MIN(pause, end - clock_steady_ms()));
         pause = MIN(pause * 2, LONGEST_PAUSE_MS))
        failed = run_once(cs, &failed, &how);
    if (failed.count) {
        sequence->failure.part = failed.items[0];
        sequence->failure.cause = failed.items[0]->step->fault;
    }
    return !failed.count;
}

static void run_back(struct call_state *cs, const struct sequence_step *one, const char *doing)
{
    run_once(cs, &one->parts, &(struct fan_out){run_part, doing, 1, 1, .counts_steps = true});
}

static void revive_casualties(struct call_state *cs, struct words *ret_troubles)
{
    struct arena *a = cs->work.arena;
    const json_t *casualties = escorts_find_casualties(cs, ret_troubles);

    EACH_ITEM (casualty, casualties) {
        struct sequence_step *one = sequence_add_step(a, &sequence_of(cs)->rollback, 0);
        const json_t *arguments = get(casualty, "arguments");
        const struct part *part =
            sequence_add_part(cs, one, get_text(arguments, "host"), get_text(casualty, "tool"), arguments);

        part->step->rolls_back = true;
        run_back(cs, one, arena_printf(a, "Starting %s again", get_text(casualty, "name")));
        if (part->step->fault)
            words_addf(a, ret_troubles, "%s on %s has failed, and was not brought back: %s",
                       get_text(casualty, "name"), part->name, part->step->fault);
    }
}

/* It takes the steps from the store, as plan_undo does. One that fails does not hold up the others. */
static void roll_back(struct call_state *cs, struct words *ret_troubles)
{
    struct sequence *sequence = sequence_of(cs);
    struct words lasting;
    json_t *steps;

    cs->work.should_stop = NULL;
    if (!undo_steps_of(&cs->call, cs->stored.id, &steps, &lasting)) {
        words_add(cs->work.arena, ret_troubles, work_clear_error(&cs->work));
        return;
    }
    undo_steps_add(cs, steps, &sequence->rollback, true);
    EACH (one, &sequence->rollback)
        run_back(cs, *one, arena_printf(cs->work.arena, "Rolling back step %zu", (*one)->number));
    revive_casualties(cs, ret_troubles);
}

bool sequence_run(struct call_state *cs)
{
    struct sequence *sequence = sequence_of(cs);
    struct words troubles = {0};
    bool passed = ALL(round, &sequence->rounds,
                      !work_stopped(&cs->work) && escorts_begin_round(cs, round) && run_round(cs, round) &&
                          escorts_end_round(cs, round));

    if (passed)
        return sequence_report(cs, &troubles);
    sequence->failure.is_cancelled = work_stopped(&cs->work);
    escorts_settle(cs);
    if (sequence->rolls_back_on_failure && !sequence->failure.is_cancelled)
        roll_back(cs, &troubles);
    return sequence_report(cs, &troubles);
}
