/*
 * Every step is planned against what is there now. One that follows a change may not be ready for that: its
 * folder or its service is yet to come. It is then postponed, and keeps what could be found out.
 */
#include "gate/parts/rollout.h"
#include "gate/protect/protect.h"
#include "gate/sequence/state.h"

void step_settle_undo(struct call_state *own, const struct part *part)
{
    struct plan *plan = &own->plan;

    put_int(plan->view_extras, "step", (int64_t)part->step->of->number);
    if (part->step->rolls_back)
        put_bool(plan->view_extras, "rolls_back", true);
    if (plan->undo || !plan->after_undo || !part->step->follows_undoable)
        return;
    plan->undo = plan->after_undo;
    plan->undo_how = plan->after_undo_how;
    plan->reach = grant_reach_of(own, own->work.arena);
    put_bool(plan->view_extras, "follows_undo", true);
}

bool step_has_lapsed(const struct call_state *own)
{
    return call_follows_undo(&own->call) && own->work.failure.code == ERR_NOT_FOUND;
}

/* A refusal or a mistake in the arguments stays one, whatever runs before. */
static bool may_pass_later(const struct call_state *own, const struct part *part)
{
    enum error code = own->work.failure.code;

    if (!part->step->follows_change || own->stage < STAGE_RESOLVED)
        return false;
    if (code == ERR_NOT_FOUND)
        return part->step->follows_creation;
    return code == ERR_PRECONDITION_FAILED || code == ERR_UNSUPPORTED || code == ERR_UNAVAILABLE ||
           code == ERR_CONFLICT || code == ERR_FAILED;
}

static void add_spelt_targets(struct call_state *own)
{
    for (const struct param *param = own->tool->params; param && param->name; param++) {
        struct words names = get_words(own->work.arena, own->arguments, param->name);

        if (get_text(own->arguments, param->name))
            words_add(own->work.arena, &names, get_text(own->arguments, param->name));
        EACH (name, &names)
            if (param->names &&
                !ANY(known, &own->plan.targets,
                     (*known)->kind == param->names &&
                         protect_matching_entry(own->work.arena, &(struct words){name, 1}, *known)))
                target_add(&own->call, param->names, own->host, *name);
    }
}

/* In place of a plan that could not be made: its targets as far as they are known, and a lock on its host. */
static bool plan_blindly(struct call_state *own)
{
    struct plan failed = own->plan;

    work_clear_error(&own->work);
    plan_begin(own);
    own->plan.targets = failed.targets;
    own->plan.description = failed.description;
    add_spelt_targets(own);
    bool may_be_undone = !(own->action.traits & (TOOL_DESTROYS | TOOL_FREE_FORM));
    if (may_be_undone && !call_is_read(own))
        plan_undo(&own->call, own->tool->name, "Whether it can be undone is known only when its turn comes.");
    if (!policy_judge(own))
        return false;
    const struct identity *known = own->host ? call_identify_host(own, own->host) : NULL;
    if (known)
        *PUSH(own->work.arena, &own->plan.locks) = (struct lock){known->scope, "", own->host->name};
    if (!own->work.failure.code)
        return plan_complete(own);
    /* A machine that an earlier step starts cannot be locked yet. */
    work_clear_error(&own->work);
    set_add(own->work.arena, &own->plan.hosts, own->host->name);
    own->plan.on_this_machine = !own->host->ssh;
    return fingerprint_take(own);
}

static const char *postpone(struct call_state *own, struct part *part, bool planned)
{
    struct plan *plan = &own->plan;
    const char *why = !planned                     ? own->work.failure.message
                      : plan->blockers.words.count ? words_join(own->work.arena, &plan->blockers.words, " ")
                                                   : plan->nothing_to_do;

    if (!why || !part->step->follows_change || (!planned && !(may_pass_later(own, part) && plan_blindly(own))))
        return NULL;
    part->step->is_blind = !planned || plan->nothing_to_do;
    plan->blockers = (struct word_set){0};
    plan->nothing_to_do = NULL;
    return arena_strdup(&part->arena, why);
}

static bool refuse_field(struct call_state *own, const char *field, const json_t *sample)
{
    struct words known = words_of(own->work.arena, own->tool->fields);

    EACH_MEMBER (key, value, sample)
        words_add_once(own->work.arena, &known, key);
    return fail(&own->work, ERR_INVALID_ARGUMENT,
                "expect names %.100s, which is no field of the result of %s." NEXT "%s", field, own->tool->name,
                known.count ? text_suggest(own->work.arena, field, &known)
                            : "A change checks its own effect. To check more, add a read as the next step.");
}

/* A slip in a field's name must not cost an approval and a rollback, so a plain read is tried once. */
static bool check_expectation(struct call_state *own, const struct call_state *whole, const struct part *part)
{
    struct arena *a = own->work.arena;
    const struct sequence_step *of = part->step->of;
    const char *field = expect_unknown_field(a, of->expect, own->tool, NULL);
    bool is_change = !call_is_read(own) && !(part->step->postponed && (own->action.traits & TOOL_MAY_READ));

    if (is_change && of->within_seconds)
        return fail(&own->work, ERR_INVALID_ARGUMENT,
                    "within is for a read, and this call of %s is a change." NEXT
                    "Add a read with within as the next step.",
                    own->tool->name);
    if (field && is_change)
        return refuse_field(own, field, NULL);
    if (!field || whole->stored.id || whole->explains || part->step->postponed || call_needs_plan(own) ||
        part != of->parts.items[0])
        return true;
    struct call_state *trial = call_new(a, own->call.gate, own->call.caller, own->tool->name, own->arguments);
    trial->call.config = own->call.config;
    trial->is_part = true;
    if (pipeline_admit(trial) && pipeline_resolve(trial) && !call_needs_plan(trial))
        pipeline_run(trial);
    const json_t *sample = pipeline_finish(trial);
    field = envelope_error(sample) ? NULL : expect_unknown_field(a, of->expect, own->tool, sample);
    return !field || refuse_field(own, field, sample);
}

static bool plan_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    struct step_part *step_part = part->step;

    part_forget_plan(part);
    step_part->is_blind = false;
    bool planned = part_try_plan(own, part), lapsed = step_has_lapsed(own);
    if (planned)
        step_settle_undo(own, part);
    step_part->postponed = lapsed ? NULL : postpone(own, part, planned);
    if (!own->work.failure.code && check_expectation(own, whole, part))
        bounds_note(own, part);
    part_keep_plan(own, part);
    if (!call_needs_plan(own))
        part->plan.hook_input = NULL;
    if (lapsed)
        part->plan = (struct part_plan){.nothing_to_do = "What it would act on is gone."};
    else if (own->call.restores_unfinished && whole->parts->all.count > 1 &&
             (own->work.failure.code || own->plan.blockers.words.count))
        part_leave_out(own, part);
    return true;
}

/* What the steps so far will have done. */
struct course {
    bool changes, creates;
    struct word_set undoable_on;
};

static bool plan_step(struct call_state *cs, struct sequence_step *one, struct course *course)
{
    struct arena *a = cs->work.arena;

    EACH (part, &one->parts) {
        (*part)->step->follows_change = course->changes;
        (*part)->step->follows_creation = course->creates;
        (*part)->step->follows_undoable = (*part)->step->host && set_has(&course->undoable_on, (*part)->name);
    }
    const struct fan_out how = {plan_part, arena_printf(a, "Planning step %zu", one->number), one->number - 1,
                                sequence_of(cs)->steps.count, .counts_steps = true};
    if (!parts_fan_out(cs, &one->parts, &how) || work_stopped(&cs->work))
        return work_fail_stopped(&cs->work);
    parts_find_same_machines(a, &one->parts);
    one->changes = false;
    EACH (each, &one->parts) {
        const struct part *part = *each;

        if (part->plan.failure.code) {
            cs->verdict.tier = MAX(cs->verdict.tier, part->plan.verdict.tier);
            return sequence_fail_at(cs, step_label(a, part), &part->plan.failure);
        }
        if (part->plan.nothing_to_do || part->same_as)
            continue;
        *PUSH(a, &cs->parts->to_run) = *each;
        if (!part->plan.changes_host)
            continue;
        one->changes = course->changes = true;
        course->creates |= part->step->may_create;
        if (part->plan.undoable)
            set_add(a, &course->undoable_on, part->name);
    }
    return true;
}

/* A rule for the tool itself counts too, on each of the hosts. It can only raise the tier. */
static bool judge_whole(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct word_set changed = {0};
    struct verdict all = {TIER_GREEN, cs->call.config->approval.by, "tier"};

    cs->only_reads = !ANY(part, &cs->parts->to_run, (*part)->plan.changes_host);
    EACH (part, &cs->parts->to_run) {
        const struct host *host = (*part)->step->host ? config_host(cs->call.config, (*part)->name) : NULL;

        if (host && (*part)->plan.changes_host && set_add(a, &changed, host->name))
            target_add(&cs->call, RESOURCE_HOST, host, host->name);
    }
    bool admitted = policy_judge(cs);
    cs->plan.targets.count = 0;
    if (!admitted)
        return false;
    if (cs->verdict.tier == TIER_RED)
        all = cs->verdict;
    EACH (part, &cs->parts->to_run) {
        struct verdict one = (*part)->plan.verdict;

        if (!(*part)->plan.needs_plan)
            continue;
        /* How a step that needs no approval would be approved says nothing. */
        if (all.tier < TIER_RED)
            all = one.tier > all.tier ? one : all;
        else if (one.tier == TIER_RED)
            all = verdict_stricter(all, one);
    }
    cs->verdict = all;
    rollout_weigh(cs, changed.words.count);
    return true;
}

static void rest_on_change(struct call_state *cs, const struct part *part)
{
    struct arena *a = cs->work.arena;

    put_printf(cs->plan.facts, text_lower(a, step_label(a, part)), "%s %s", part->plan.facts_digest,
               part->step->postponed ? "postponed" : "");
    EACH (lock, &part->plan.locks)
        *PUSH(a, &cs->plan.locks) = (struct lock){arena_strdup(a, lock->scope), arena_strdup(a, lock->item),
                                                  arena_strdup(a, lock->label)};
}

/* A plain read is no part of what is approved, so nothing rests on it. */
static void rest_on_part(struct call_state *cs, const struct part *part)
{
    struct arena *a = cs->work.arena;
    const char *label = step_label(a, part);

    cs->plan.on_this_machine |= part->plan.on_this_machine;
    EACH (host, &part->plan.hosts)
        set_add(a, &cs->plan.hosts, arena_strdup(a, *host));
    /* So that an approver who is limited to some hosts does not decide on a cluster or a provider. */
    if (!part->plan.hosts.count && part->plan.needs_plan)
        set_add(a, &cs->plan.hosts, part->step->toolset);
    if (!part->plan.needs_plan)
        return;
    if (part->plan.changes_host)
        rest_on_change(cs, part);
    EACH_MEMBER (identity, text, part->plan.shown)
        fingerprint_note_shown(cs, arena_printf(a, "%s %s", identity, label),
                               arena_printf(a, "%s: %s", label, json_string_value(text)));
    EACH (target, &part->step->targets)
        set_add(a, &sequence_of(cs)->shown_targets, arena_strdup(a, *target));
    grant_reach_join(a, &cs->plan.reach, &part->plan.reach);
    if (part->step->postponed && !cs->plan.reach.never)
        cs->plan.reach.never = "has a step that cannot be planned yet";
    if (part->plan.changes_host && !part->plan.undoable)
        cs->plan.undo = NULL;
}

bool sequence_plan(struct call_state *cs)
{
    struct sequence *sequence = sequence_of(cs);
    struct course course = {0};

    cs->parts->to_run = (struct part_list){0};
    sequence->shown_targets = (struct word_set){0};
    EACH (one, &sequence->steps)
        if (!plan_step(cs, *one, &course))
            return false;
    if (!judge_whole(cs))
        return false;
    cs->plan.undo = cs->only_reads ? NULL : new_object(cs->work.arena);
    EACH (part, &cs->parts->to_run)
        rest_on_part(cs, *part);
    if (cs->tool->definition)
        plan_rests_on(&cs->call, "the runbook", json_canonical(cs->work.arena, cs->tool->definition));
    sequence_order(cs);
    plan_rests_on(&cs->call, "the order", sequence->order);
    sequence_describe(cs);
    return plan_complete(cs);
}
