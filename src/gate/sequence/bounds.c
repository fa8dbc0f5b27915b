/*
 * What was approved is what runs. A step with no change before it must be just as it was shown. One that
 * follows a change finds other facts, so it is held to its tool and arguments, which are stored, and to what is
 * below.
 */
#include "gate/protect/protect.h"
#include "gate/sequence/state.h"

static struct words deletions_of(const struct plan *plan, struct arena *a)
{
    struct words names = {0};

    EACH_ITEM (change, plan->changes)
        if (text_is(get_text(change, "action"), "delete"))
            words_add(a, &names, arena_strdup(a, get_text(change, "resource_id")));
    return names;
}

static bool only_edits_files(const struct plan *plan)
{
    EACH_ITEM (change, plan->changes)
        if (!text_is(get_text(change, "action"), "modify") || !get(change, "diff"))
            return false;
    return json_array_size(plan->changes) > 0;
}

static bool destroys(const struct call_state *own)
{
    return own->plan.destroys || (own->action.traits & TOOL_DESTROYS);
}

void bounds_note(struct call_state *own, struct part *part)
{
    struct step_part *known = part->step;
    const struct plan *plan = &own->plan;
    struct arena *a = &part->arena;

    known->targets = (struct words){0};
    EACH (target, &plan->targets)
        words_add(a, &known->targets, target_text(a, *target));
    known->deletions = deletions_of(plan, a);
    known->destroys = destroys(own);
    known->risks_lockout = plan->risks_lockout;
    known->is_free_form = (own->action.traits & TOOL_FREE_FORM) && !call_is_read(own);
    known->ends_uptime = ANY(target, &plan->targets, (*target)->kind == RESOURCE_HOST && (*target)->takes_down);
    known->may_create = !only_edits_files(plan);
    known->toolset = gate_find(own->call.gate, own->tool->name)->toolset->name;
    known->approver_arguments =
        part_keep(part, known->postponed ? own->arguments : get(plan_view(own, true), "arguments"));
}

static struct words texts_in(struct arena *a, const json_t *arguments)
{
    struct words texts = {0};

    EACH_MEMBER (key, value, arguments) {
        struct words listed = get_words(a, arguments, key);

        words_extend(a, &texts, &listed);
        if (json_is_string(value) && !text_is(key, "host"))
            words_add(a, &texts, json_string_value(value));
    }
    return texts;
}

/* A path counts only as it really is: an earlier step may have made its name a link to anywhere. */
static bool is_named(struct call_state *own, const struct target *target)
{
    struct words texts = texts_in(own->work.arena, own->arguments);

    if (target->host && target->host != own->host)
        return false;
    if (target->kind == RESOURCE_PATH)
        return words_have(&texts, target->name);
    if (target->kind == RESOURCE_HOST && own->host)
        return !target->takes_down && text_is(target->name, own->host->name);
    return ANY(text, &texts,
               !strpbrk(*text, "*?[") &&
                   protect_matching_entry(own->work.arena, &(struct words){text, 1}, target));
}

/* Where a warning explains the tier or the targets, those are what counts. */
static const char *new_warning(const struct call_state *own, const struct part *part)
{
    EACH_MEMBER (identity, text, own->plan.shown)
        if (!get(part->plan.shown, identity) && set_has(&own->plan.warnings, json_string_value(text)) &&
            !set_has(&own->plan.explanations, json_string_value(text)))
            return json_string_value(text);
    return NULL;
}

static const char *excess_of_later_step(struct call_state *own, const struct call_state *whole,
                                        const struct part *part)
{
    struct arena *a = own->work.arena;
    const struct step_part *known = part->step;
    struct words deletions = deletions_of(&own->plan, a), texts = texts_in(a, own->arguments);

    EACH (target, &own->plan.targets)
        if (!set_has(&sequence_of(whole)->shown_targets, target_text(a, *target)) && !is_named(own, *target))
            return arena_printf(a, "It would reach the %s.", target_text(a, *target));
    EACH (name, &deletions)
        if (!words_have(&known->deletions, *name) && !words_have(&texts, *name) && !own->undo_of)
            return arena_printf(a, "It would delete %s.", *name);
    if (destroys(own) && !known->destroys)
        return "It would destroy data or cost money.";
    if (part->plan.undoable && !own->plan.undo && !known->is_blind && !own->undo_of)
        return arena_printf(a, "It could not be undone. %s", own->plan.undo_how ? own->plan.undo_how : "");
    const char *warning = known->postponed ? NULL : new_warning(own, part);
    return warning ? arena_printf(a, "It has a new warning: %s", warning) : NULL;
}

static const char *excess(struct call_state *own, const struct call_state *whole, const struct part *part)
{
    const struct verdict *approved = &whole->verdict;

    if (own->verdict.tier > approved->tier || own->verdict.approvers > MAX(approved->approvers, 1))
        return arena_printf(own->work.arena, "It needs an approval that the plan did not. %s",
                            own->plan.raised_because ? own->plan.raised_because : "");
    if (part->step->rolls_back)
        return NULL;
    if (!part->plan.needs_plan || (!part->plan.changes_host && !call_is_read(own)))
        return "It was planned as a plain read, and is none.";
    if (part->step->follows_change)
        return excess_of_later_step(own, whole, part);
    if (text_is(own->plan.fingerprint, part->plan.fingerprint))
        return NULL;
    return basis_difference(own) ? basis_difference(own) : "What it rests on has changed.";
}

bool bounds_admit(struct call_state *own, const struct call_state *whole, const struct part *part)
{
    const char *how = excess(own, whole, part);

    return !how || fail(&own->work, ERR_CONFLICT,
                        "It is not as it was shown, so it was not run. %s" NEXT
                        "Make this step a plan of its own, once those before it have run.",
                        text_trim(own->work.arena, how));
}
