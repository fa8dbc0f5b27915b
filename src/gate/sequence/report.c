/* The result of a plan of steps: what became of each, and after a failure what stands. */
#include "base/formats/ranges.h"
#include "gate/sequence/state.h"
#include "store/audit/intent.h"

#define STANDING_SHOWN 20

static const char *outcome_of(const struct part *part)
{
    if (part->plan.nothing_to_do || part->same_as)
        return "unchanged";
    if (!part->result)
        return "not_tried";
    if (part->step->undone)
        return part->step->fault ? "failed" : "rolled_back";
    if (part->step->fault)
        return envelope_error(part->result) == ERR_OUTCOME_UNKNOWN ? "unknown" : "failed";
    return part->step->sent_change ? "changed" : get(part->result, "changed") ? "unchanged" : "passed";
}

static json_t *result_within(struct call_state *cs, const json_t *envelope, size_t room)
{
    json_t *shown = keep(cs->work.arena, json_deep_copy(envelope));

    for (const char *const *key = WORDS("success", "error", "hint", "undoable"); *key; key++)
        json_object_del(shown, *key);
    if (!json_array_size(get(shown, "suggested_actions")))
        json_object_del(shown, "suggested_actions");
    result_shrink(cs->work.arena, shown, room);
    return shown;
}

/* A row for each outcome that the step had. A read that expects nothing was asked for its answer. */
static void add_rows(struct call_state *cs, const struct sequence_step *one, json_t *rows, size_t room)
{
    struct arena *a = cs->work.arena;
    json_t *by_outcome = new_object(a);
    struct words shown = {0};

    EACH (part, &one->parts)
        push_text(put_array(by_outcome, outcome_of(*part)), (*part)->name);
    EACH (each, &one->parts) {
        const struct part *part = *each;
        const char *outcome = outcome_of(part);

        /* The first part with an outcome stands for all that share it. */
        if (words_have(&shown, outcome))
            continue;
        words_add(a, &shown, outcome);
        struct words hosts = get_words(a, by_outcome, outcome);
        json_t *row = push_object(rows);
        put_int(row, "step", (int64_t)one->number);
        put_text(row, "tool", get_text(part->plan.view, "tool"));
        put_text(row, "outcome", outcome);
        put_text(row, "hosts", one->group ? ranges_text(a, &hosts) : NULL);
        if (hosts.count > 1 || text_is(outcome, "rolled_back"))
            continue;
        if (text_is(outcome, "passed") && !one->expect) {
            put(row, "result", result_within(cs, part->result, room));
            continue;
        }
        if (!part->step->fault && !part->step->said_as_planned && !text_is(outcome, "passed"))
            put_text(row, "message", get_text(part->result, "message"));
        EACH_ITEM (told, get(part->result, "notes"))
            note(&cs->call, "%s: %s", step_label(a, part), json_string_value(told));
    }
}

/* Marks the parts whose undo was seen to work, and gives the fault of each other undo by the part's id. */
static struct lookup mark_undone(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct lookup undos = {0};

    EACH (one, &sequence_of(cs)->rollback)
        EACH (undo, &(*one)->parts) {
            lookup_add(a, &undos, (*undo)->undo_of, *undo);
            if (!(*undo)->undo_of && !(*undo)->step->fault)
                note(&cs->call, "%s", get_text((*undo)->result, "message"));
        }
    EACH (part, &cs->parts->to_run) {
        const struct part *undo = (*part)->plan_id ? lookup_find(&undos, (*part)->plan_id) : NULL;

        (*part)->step->undone = undo ? !undo->step->fault : get_bool((*part)->result, "rolled_back");
    }
    return undos;
}

static struct words find_standing(struct call_state *cs, const struct lookup *undos, bool *ret_can_undo)
{
    struct arena *a = cs->work.arena;
    struct words standing = {0};

    EACH (each, &cs->parts->to_run) {
        const struct part *part = *each, *undo = part->plan_id ? lookup_find(undos, part->plan_id) : NULL;
        bool can_undo = get_bool(part->result, "undoable");

        if (!part->step->sent_change || part->step->undone)
            continue;
        *ret_can_undo |= can_undo;
        sequence_of(cs)->failure.is_unknown |=
            envelope_error(part->result) == ERR_OUTCOME_UNKNOWN ||
            (undo && undo->result && envelope_error(undo->result) == ERR_OUTCOME_UNKNOWN);
        words_addf(a, &standing, "%s%s: %s%s%s", step_label(a, part),
                   envelope_error(part->result) ? ", as far as it got" : "", part->plan.description,
                   undo       ? " Its undo failed: "
                   : can_undo ? ""
                              : " ",
                   undo                  ? undo->step->fault
                   : can_undo            ? ""
                   : part->plan.undoable ? "It turned out to have no undo."
                                         : part->plan.undo_how);
    }
    return standing;
}

static bool report_failure(struct call_state *cs, struct words standing, bool can_undo)
{
    struct arena *a = cs->work.arena;
    const struct sequence *sequence = sequence_of(cs);
    const struct part *part = sequence->failure.part;
    bool any_sent = ANY(one, &cs->parts->to_run, (*one)->step->sent_change),
         clean = !standing.count && !sequence->failure.is_unknown;
    const char *cause =
        sequence->failure.is_cancelled ? "The plan was cancelled."
        : part ? arena_printf(a, "%s failed: %.1500s", step_label(a, part), sequence->failure.cause)
               : sequence->failure.cause;
    const char *state = !any_sent && clean         ? "Nothing was changed."
                        : clean                    ? "All that the plan had changed was rolled back."
                        : sequence->rollback.count ? "It was rolled back only in part: see `stands`."
                                                   : "It was not rolled back: see `stands`.";

    put_bool(cs->call.result, "rolled_back", clean);
    put_bool(cs->call.result, "changed", !clean);
    if (part && part->result) {
        put_int(cs->call.result, "failed_step", (int64_t)part->step->of->number);
        put(cs->call.result, "failed_result", result_within(cs, part->result, result_room(&cs->call) / 2));
    }
    if (standing.count > STANDING_SHOWN) {
        const char *more = arena_printf(a, "And %zu more.", standing.count - STANDING_SHOWN);

        standing.count = STANDING_SHOWN;
        words_add(a, &standing, more);
    }
    if (standing.count)
        put_words(cs->call.result, "stands", &standing);
    /* The whole has sent nothing itself, and keeps its undo only if it counts as having done so. */
    cs->plan.undo = can_undo && permit_use(&cs->work, "a step") ? new_object(a) : NULL;
    if (can_undo && !sequence->failure.is_unknown)
        suggest(&cs->call, "Takes back what stands, where it can.", "plan_undo",
                WORDS("plan_id", cs->stored.id));
    const char *hint = part && get(part->result, "hint") ? get_text(part->result, "hint")
                                                         : "Remove the cause, then ask again with a new plan.";
    return fail(&cs->work, sequence->failure.is_unknown ? ERR_OUTCOME_UNKNOWN : ERR_FAILED, "%s %s" NEXT "%s",
                cause, state, hint);
}

bool sequence_report(struct call_state *cs, const struct words *troubles)
{
    const struct sequence *sequence = sequence_of(cs);
    struct lookup undos = mark_undone(cs);
    json_t *rows = put_array(cs->call.result, "steps");
    size_t room = result_room(&cs->call) / (sequence->steps.count + 1), changed = 0, passed = 0;
    bool can_undo = false;

    EACH (one, &sequence->steps) {
        add_rows(cs, *one, rows, room);
        changed += ANY(part, &(*one)->parts, (*part)->step->sent_change);
        passed += !(*one)->changes && ANY(part, &(*one)->parts, (*part)->result);
    }
    struct words standing = find_standing(cs, &undos, &can_undo);
    words_extend(cs->work.arena, &standing, troubles);
    if (sequence->failure.cause || sequence->failure.is_cancelled)
        return report_failure(cs, standing, can_undo);
    cs->plan.undo = can_undo ? new_object(cs->work.arena) : NULL;
    put_bool(cs->call.result, "changed", changed > 0);
    say(&cs->call, "The plan is complete: %zu step%s made a change, and %zu check%s passed.", changed,
        plural(changed), passed, plural(passed));
    return true;
}
