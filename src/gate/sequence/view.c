/* A plan of steps as people see it: a row for each step, and each change and warning with its step's number. */
#include "base/formats/ranges.h"
#include "gate/parts/rollout.h"
#include "gate/sequence/state.h"

#define DESCRIPTIONS_SHOWN 3

struct viewing {
    struct call_state *cs;
    struct arena *arena;
    json_t *rows, *approver_rows, *lasting_targets, *targets;
    struct word_set seen_targets, acted_on;
    struct words descriptions, lasting;
};

static struct plan plan_of_part(struct arena *a, const struct part *part)
{
    const struct part_plan *own = &part->plan;
    struct plan plan = {
        .description = own->nothing_to_do ? own->nothing_to_do : own->description,
        .changes = own->nothing_to_do ? NULL : own->changes,
        .whole_diffs = own->whole_diffs,
        .blockers = set_of(a, &own->blockers),
        .undo_how = own->undo_how,
        .view_extras = own->nothing_to_do ? NULL : own->view,
    };

    if (!own->nothing_to_do)
        plan.warnings = set_of(a, &own->warnings);
    if (own->left_out)
        set_add(a, &plan.warnings, own->left_out);
    return plan;
}

/* The hosts of a step fold as those of a roll-out do. */
static struct plan plan_of_step(const struct viewing *v, const struct sequence_step *one)
{
    struct parts parts = {one->parts};
    struct call_state rollout = {.work = {v->arena}, .parts = &parts};

    if (!one->group)
        return plan_of_part(v->arena, one->parts.items[0]);
    EACH (part, &one->parts)
        if (!(*part)->plan.nothing_to_do && !(*part)->same_as)
            *PUSH(v->arena, &parts.to_run) = *part;
    plan_begin(&rollout);
    rollout_describe(&rollout);
    return rollout.plan;
}

static const char *caveat(struct viewing *v, const struct sequence_step *one)
{
    struct part *const *waits = FIND(part, &one->parts, (*part)->step->postponed);
    bool overlaps = false;

    EACH (part, &one->parts)
        EACH (target, &(*part)->step->targets)
            if ((*part)->plan.changes_host && !(*part)->plan.nothing_to_do)
                overlaps |= set_has(&v->acted_on, *target) && json_object_size((*part)->plan.whole_diffs);
    EACH (part, &one->parts)
        EACH (target, &(*part)->step->targets)
            if ((*part)->plan.changes_host && !(*part)->plan.nothing_to_do)
                set_add(v->arena, &v->acted_on, *target);
    if (waits)
        return arena_printf(
            v->arena,
            "It rests on earlier steps, so it is planned when its turn comes, and is bound to its "
            "arguments and targets. As things are now: %s",
            (*waits)->step->postponed);
    return overlaps ? "An earlier step changes the same file first. The diff is against what is there now."
                    : NULL;
}

static const char *check_of(struct arena *a, const struct sequence_step *one)
{
    const char *wanted = one->expect ? expect_text(a, one->expect) : one->changes ? NULL : "it succeeds";

    return wanted && one->within_seconds
               ? arena_printf(a, "%s, within %" PRId64 " s", wanted, one->within_seconds)
               : wanted;
}

static void add_details(struct viewing *v, const struct sequence_step *one, const struct plan *own, bool lasts)
{
    struct plan *whole = &v->cs->plan;

    EACH_ITEM (planned, own->changes) {
        json_t *change = push_object(whole->changes);

        put_int(change, "step", (int64_t)one->number);
        json_object_update(change, planned);
        put(whole->whole_diffs, arena_printf(v->arena, "%zu", json_array_size(whole->changes) - 1),
            get(own->whole_diffs, arena_printf(v->arena, "%zu", planned_at)));
    }
    EACH (warning, &own->warnings.words)
        set_add(v->arena, &whole->warnings, arena_printf(v->arena, "Step %zu: %s", one->number, *warning));
    EACH (blocker, &own->blockers.words)
        set_add(v->arena, &whole->blockers, arena_printf(v->arena, "Step %zu: %s", one->number, *blocker));
    EACH_ITEM (target, one->changes ? get(own->view_extras, "targets") : NULL)
        if (set_add(v->arena, &v->seen_targets, json_canonical(v->arena, target)))
            json_array_append(lasts ? v->lasting_targets : v->targets, target);
}

static const char *call_in_words(struct arena *a, const struct sequence_step *one, const struct part *part)
{
    const char *action = get_text(part->plan.arguments, "action"),
               *host = one->group ? one->group : part->step->host;
    const json_t *target = json_array_get(get(part->plan.view, "targets"), 0);
    struct buf words = {a};

    buf_printf(&words, "%s %s", one->changes ? "Call" : "Check with", get_text(part->plan.view, "tool"));
    if (action)
        buf_printf(&words, " %s", action);
    if (target && !text_is(get_text(target, "kind"), "host"))
        buf_printf(&words, " for %s", get_text(target, "name"));
    buf_printf(&words, "%s%s.", host ? " on " : "", host ? host : "");
    return buf_text(&words);
}

static const char *undo_in_words(const struct viewing *v)
{
    if (v->lasting.count)
        return arena_printf(v->arena, "Step%s %s cannot be undone.", plural(v->lasting.count),
                            words_join(v->arena, &v->lasting, ", "));
    return ANY(part, &v->cs->parts->to_run, (*part)->step->is_blind && (*part)->plan.changes_host)
               ? "plan_undo takes it back, with one approval. For a step that cannot be planned yet, that is "
                 "not certain."
               : "plan_undo takes back all of it, with one approval.";
}

static void add_step(struct viewing *v, const struct sequence_step *one)
{
    struct arena *a = v->arena;
    struct plan own = plan_of_step(v, one);
    struct part *const *planned = FIND(part, &one->parts, (*part)->plan.view);
    const char *tool = planned ? get_text((*planned)->plan.view, "tool") : "plan_undo";
    bool lasts = ANY(part, &one->parts,
                     (*part)->plan.changes_host && !(*part)->plan.nothing_to_do && !(*part)->plan.undoable);
    json_t *row = push_object(v->rows);

    /* Its tool's summary says what the tool can do, not what this call does. */
    if (planned && text_is((*planned)->plan.description, gate_find(v->cs->call.gate, tool)->tool->summary))
        own.description = call_in_words(a, one, *planned);
    put_int(row, "step", (int64_t)one->number);
    put_text(row, "tool", tool);
    put_text(row, "description", own.description);
    put_text(row, "check",
             own.description && planned && !(*planned)->plan.nothing_to_do ? check_of(a, one) : NULL);
    put_text(row, "provisional", caveat(v, one));
    if (one->changes) {
        put_bool(row, "undoable", !lasts);
        put_text(row, "undo", own.undo_how);
        words_add(a, &v->descriptions, own.description);
    }
    if (lasts)
        words_addf(a, &v->lasting, "%zu", one->number);
    json_t *approver_row = keep(a, json_copy(row));
    put(approver_row, "arguments", planned ? keep(a, json_copy((*planned)->step->approver_arguments)) : NULL);
    put_text(get(approver_row, "arguments"), "host", one->group);
    json_array_append(v->approver_rows, approver_row);
    /* The asker needs to hear of a step's undo only where there is none. */
    if (!lasts)
        json_object_del(row, "undo");
    add_details(v, one, &own, lasts);
}

static void warn_of_reverts(struct viewing *v)
{
    struct word_set asked = {0};
    struct words guarded = {0};

    EACH (part, &v->cs->parts->to_run) {
        const struct host *host = (*part)->step->host ? config_host(v->cs->call.config, (*part)->name) : NULL;

        if (host && host->ssh && ((*part)->step->risks_lockout || (*part)->step->is_free_form) &&
            set_add(v->arena, &asked, host->name) && escort_guarded_until(sequence_of(v->cs), host->name))
            words_add(v->arena, &guarded, host->name);
    }
    if (guarded.count)
        set_add(
            v->arena, &v->cs->plan.warnings,
            arena_printf(v->arena,
                         "If opsgate is cut off from %s, the host itself puts back the files that these steps "
                         "wrote, and restarts what had read them. That needs root there.",
                         ranges_text(v->arena, &guarded)));
}

static const char *headline(const struct viewing *v)
{
    struct words shown = {v->descriptions.items, MIN(v->descriptions.count, DESCRIPTIONS_SHOWN)};
    size_t steps = json_array_size(v->rows);

    return arena_printf(v->arena, "%zu step%s%s%s%s", steps, plural(steps),
                        shown.count ? ": " : ", all of them checks.", words_join(v->arena, &shown, " "),
                        v->descriptions.count > shown.count ? " And more." : "");
}

void sequence_describe(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const struct sequence *sequence = sequence_of(cs);
    struct plan *plan = &cs->plan;
    struct viewing v = {cs,
                        a,
                        put_array(plan->view_extras, "steps"),
                        put_array(plan->approver_extras, "steps"),
                        put_array(plan->view_extras, "targets"),
                        new_array(a)};

    EACH (one, &sequence->steps)
        add_step(&v, *one);
    /* The first target is what a person types to approve a plan that cannot be undone. */
    json_array_extend(v.lasting_targets, v.targets);
    warn_of_reverts(&v);
    if (get(cs->call.restore, "stays"))
        set_add(a, &plan->warnings, get_text(cs->call.restore, "stays"));
    EACH (gap, &cs->parts->gaps)
        set_add(a, &plan->blockers, *gap);
    put_text(plan->view_extras, "rollout", sequence->order);
    put_text(plan->view_extras, "on_failure", sequence->rolls_back_on_failure ? "rollback" : "stop");
    put(plan->approver_extras, "arguments", keep(a, json_copy(cs->arguments)));
    for (const char *const *key = WORDS("steps", "on_failure"); !cs->tool->definition && *key; key++)
        json_object_del(get(plan->approver_extras, "arguments"), *key);
    plan->description = headline(&v);
    if (!cs->parts->to_run.count)
        plan->nothing_to_do = cs->undo_of ? "All is as it was before that plan, so there is nothing to undo."
                                          : "Every step finds things as asked already.";
    plan->undo_how = undo_in_words(&v);
}

json_t *sequence_outline(const struct call_state *cs, const json_t *view)
{
    bool wrote_steps = !cs->undo_of && !cs->tool->definition;
    size_t count = json_array_size(get(view, "steps"));
    json_t *outline = new_object(cs->work.arena);

    put_members(outline, view, wrote_steps ? WORDS("tier") : WORDS("tool", "tier"));
    put_printf(outline, "description", "%zu step%s. plan_get shows all.", count, plural(count));
    EACH_ITEM (row, get(view, "steps"))
        if (!wrote_steps || get(row, "provisional") || get(row, "undo"))
            put_members(push_object(put_array(outline, "steps")), row,
                        WORDS("step", "description", "provisional", "undo"));
    if (!sequence_of(cs)->rolls_back_on_failure)
        put_members(outline, view, WORDS("on_failure"));
    put_members(outline, view, WORDS("rollout", "warnings", "undoable", "only_reads", "approvers"));
    if (!get_bool(view, "undoable"))
        put_members(outline, view, WORDS("undo"));
    return outline;
}
