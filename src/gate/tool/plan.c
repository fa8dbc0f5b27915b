#include "base/formats/diff.h"
#include "gate/protect/protect.h"
#include "gate/steps.h"
#include "redact/redact.h"
#include "store/machine.h"

static struct plan *plan_of(const struct call *c)
{
    return &call_state_of(c)->plan;
}

void plan_begin(struct call_state *cs)
{
    struct arena *a = cs->work.arena;

    cs->plan = (struct plan){.changes = new_array(a),
                             .facts = new_object(a),
                             .whole_diffs = new_object(a),
                             .shown = new_object(a),
                             .gate_facts = new_object(a),
                             .view_extras = new_object(a),
                             .approver_extras = new_object(a)};
}

struct target *target_add(struct call *c, enum resource kind, const struct host *host, const char *name)
{
    struct target *target = NEW(c->arena, struct target);

    *target = (struct target){kind, host, name};
    return *PUSH(c->arena, &plan_of(c)->targets) = target;
}

void plan_describe(struct call *c, const char *format, ...)
{
    plan_of(c)->description = FORMATTED(c->arena, format);
}

json_t *plan_change(struct call *c, const char *action, const char *resource_type, const char *resource_id)
{
    json_t *change = push_object(plan_of(c)->changes);

    put_text(change, "action", action);
    put_text(change, "resource_type", resource_type);
    put_text(change, "resource_id", resource_id);
    return change;
}

/* The secrets of `after` that the caller did not write. */
static struct spans foreign_secrets(struct arena *a, const struct edit *edit, const struct spans *all)
{
    size_t from = edit->supplied_at, to = from + edit->supplied_length;
    struct spans foreign = {0};

    EACH (span, all) {
        size_t end = span->at + span->length;

        if (span->at < from)
            *PUSH(a, &foreign) = (struct span){span->at, MIN(end, from) - span->at};
        if (end > to)
            *PUSH(a, &foreign) = (struct span){MAX(span->at, to), end - MAX(span->at, to)};
    }
    return foreign;
}

void plan_diff(struct call *c, json_t *change, const struct edit *edit)
{
    struct arena *a = c->arena;
    struct spans secrets = redact_find(a, edit->after), foreign = foreign_secrets(a, edit, &secrets);
    struct diff_side before = {edit->path, edit->before, redact(a, edit->before)};
    struct diff_side masked = {edit->path, edit->after, redact_spans(a, edit->after, &secrets)};
    struct diff_side whole = {edit->path, edit->after, redact_spans(a, edit->after, &foreign)};
    const char *diff = diff_unified(a, before, whole);

    EACH_ITEM (one, plan_of(c)->changes)
        if (one == change)
            put_text(plan_of(c)->whole_diffs, arena_printf(a, "%zu", one_at), diff);
    /* Masked sides are compared as masked, or the diff would tell whether a guess at a secret was right. */
    before.text = before.shown;
    masked.text = masked.shown;
    put_text(change, "diff",
             plan_of(c)->hides_diffs ? "Only the approver sees it, since the file is outside files.readable.\n"
                                     : diff_unified(a, before, masked));
}

static void add_warning(struct call *c, const char *identity, const char *text)
{
    set_add(c->arena, &plan_of(c)->warnings, text);
    fingerprint_note_shown(call_state_of(c), identity, text);
}

void plan_warn(struct call *c, const char *format, ...)
{
    const char *text = FORMATTED(c->arena, format);

    add_warning(c, text, text);
}

void plan_mention(struct call *c, const char *format, ...)
{
    add_warning(c, format, FORMATTED(c->arena, format));
}

void plan_explain(struct call *c, const char *format, ...)
{
    const char *text = FORMATTED(c->arena, format);

    add_warning(c, text, text);
    set_add(c->arena, &plan_of(c)->explanations, text);
}

void plan_block(struct call *c, const char *format, ...)
{
    set_add(c->arena, &plan_of(c)->blockers, FORMATTED(c->arena, format));
}

void plan_rests_on(struct call *c, const char *name, const char *value)
{
    put_text_or_null(plan_of(c)->facts, name, value);
}

void plan_raise(struct call *c, enum tier tier, const char *format, ...)
{
    struct plan *plan = plan_of(c);
    const char *because = FORMATTED(c->arena, format);

    plan_explain(c, "%s", because);
    if (tier > plan->raised) {
        plan->raised = tier;
        plan->raised_because = because;
    }
}

void plan_destroys(struct call *c)
{
    plan_of(c)->destroys = true;
}

void plan_risks_lockout(struct call *c)
{
    plan_of(c)->risks_lockout = true;
}

void plan_reaches_anything(struct call *c)
{
    struct words things = {0};

    EACH_MEMBER (kind, names, get(c->config->settings, "protected"))
        EACH_ITEM (name, names)
            if (!text_in(kind, WORDS("hosts", "servers")))
                words_add(c->arena, &things, json_string_value(name));
    plan_warn(c, "What this will touch cannot be known beforehand.%s%s",
              things.count ? " It must not touch what is protected: " : "",
              words_join(c->arena, &things, ", "));
}

void plan_nothing_to_do(struct call *c, const char *format, ...)
{
    struct plan *plan = plan_of(c);

    plan->nothing_to_do = FORMATTED(c->arena, format);
    if (!plan->description)
        plan->description = plan->nothing_to_do;
}

/* `label` names the fact to a person. */
static void rest_on(struct plan *plan, const char *name, json_t *value, const char *label)
{
    json_object_set_new(plan->facts, name, value);
    put_text(plan->gate_facts, name, label);
}

static bool add_lock(struct call_state *cs, const struct target *target)
{
    struct arena *a = cs->work.arena;
    const struct identity *known = target->host ? call_identify_host(cs, target->host) : NULL;
    const char *kind = resource_name(target->kind);
    struct lock lock = {target->scope ? target->scope : "", arena_printf(a, "%s %s", kind, target->name),
                        target->name};
    json_t *earlier;

    if (target->host && !known)
        return false;
    if (known)
        lock = (struct lock){known->scope, target->kind == RESOURCE_HOST ? "" : lock.item,
                             target->kind == RESOURCE_HOST
                                 ? target->name
                                 : arena_printf(a, "%s on %s", target->name, target->host->name)};
    *PUSH(a, &cs->plan.locks) = lock;
    cs->plan.on_this_machine |= machine_owns_scope(lock.scope) || (target->host && !target->host->ssh);
    const char *hostname = known ? known->hostname : "", *label = arena_printf(a, "the target %s", lock.label);
    if (hostname)
        rest_on(&cs->plan, arena_printf(a, "lock %s %s", lock.scope, lock.item), json_text(hostname), label);
    rest_on(&cs->plan, arena_printf(a, "target %s %s", lock.scope, lock.item), json_true(), label);
    if (!locks_unsettled(&cs->work, cs->call.store, &lock, &earlier))
        return false;
    if (earlier) {
        cs->plan.follows_unknown = true;
        rest_on(&cs->plan, arena_printf(a, "unsettled %s", lock.item), json_text(get_text(earlier, "plan_id")),
                label);
        plan_warn(&cs->call,
                  "The outcome of the last change to %s (%s, plan %s) is unknown. Check its state first.",
                  lock.label, get_text(earlier, "tool"), get_text(earlier, "plan_id"));
    }
    return true;
}

bool plan_complete(struct call_state *cs)
{
    if (cs->host) {
        set_add(cs->work.arena, &cs->plan.hosts, cs->host->name);
        cs->plan.on_this_machine |= !cs->host->ssh;
    }
    EACH (target, &cs->plan.targets) {
        if ((*target)->host)
            set_add(cs->work.arena, &cs->plan.hosts, (*target)->host->name);
        if (!(*target)->affected_only && !add_lock(cs, *target))
            return false;
    }
    if (!cs->parts)
        cs->plan.reach = grant_reach_of(cs, cs->work.arena);
    return fingerprint_take(cs);
}

bool plan_admits_hosts(struct call_state *cs)
{
    EACH (target, &cs->plan.targets)
        if ((*target)->host && (*target)->host->root)
            return fail(&cs->work, ERR_UNSUPPORTED,
                        "%s is a folder of files, where nothing is changed." NEXT
                        "Use dry_run there, or reach the host with ssh.",
                        (*target)->host->name);
    return true;
}

const char *target_text(struct arena *a, const struct target *target)
{
    const char *place = target->host ? target->host->name : target->scope;

    return target->kind == RESOURCE_HOST || !place
               ? arena_printf(a, "%s %s", resource_name(target->kind), target->name)
               : arena_printf(a, "%s %s on %s", resource_name(target->kind), target->name, place);
}

static void put_targets(json_t *view, const struct plan *plan)
{
    json_t *targets = put_array(view, "targets");

    EACH (each, &plan->targets) {
        if ((*each)->guessed)
            continue;
        json_t *target = push_object(targets);
        put_text(target, "kind", resource_name((*each)->kind));
        put_text(target, "name", (*each)->name);
        put_text(target, "host", (*each)->host ? (*each)->host->name : NULL);
        if ((*each)->affected_only)
            put_bool(target, "affected_only", true);
    }
}

static json_t *approver_arguments(struct call_state *cs)
{
    json_t *arguments = keep(cs->work.arena, json_deep_copy(cs->arguments));

    for (const struct param *param = cs->tool->params; param && param->name; param++)
        if (param->in_diff && json_object_size(cs->plan.whole_diffs) && !cs->plan.hides_diffs)
            json_object_del(arguments, param->name);
    return arguments;
}

json_t *plan_view(struct call_state *cs, bool for_approver)
{
    struct arena *a = cs->work.arena;
    const struct plan *plan = &cs->plan;
    json_t *view = new_object(a);

    put_text(view, "mode", "plan");
    put_text(view, "tool", cs->tool->name);
    put_text(view, "tier", tier_name(cs->verdict.tier));
    put_text(view, "description", plan->description ? plan->description : cs->tool->summary);
    put_text(view, "reason", cs->options.reason);
    put(view, "arguments", for_approver ? approver_arguments(cs) : record_arguments(cs));
    put_targets(view, plan);
    json_object_update_recursive(view, keep(a, json_deep_copy(plan->view_extras)));
    put(view, "changes", keep(a, json_deep_copy(plan->changes)));
    put_words(view, "warnings", &plan->warnings.words);
    put_bool(view, "preflight_passed", !plan->blockers.words.count);
    if (plan->blockers.words.count)
        put_words(view, "blocking_resources", &plan->blockers.words);
    put_bool(view, "undoable", plan->undo != NULL);
    put_text(view, "undo",
             call_is_read(cs) ? "It changes nothing."
             : plan->undo_how ? plan->undo_how
                              : "It cannot be undone.");
    if (call_is_read(cs))
        put_bool(view, "only_reads", true);
    put_text(view, "undo_of", cs->undo_of);
    if (cs->verdict.tier == TIER_RED && cs->verdict.approvers > 1)
        put_int(view, "approvers", cs->verdict.approvers);
    if (plan->offers_preview && !cs->previews)
        put_bool(view, "preview_on_request", true);
    put_printf(view, "fingerprint", "%.16s", plan->fingerprint);
    if (!for_approver) {
        redact_json(view);
        return view;
    }
    json_object_update(view, plan->approver_extras);
    EACH_MEMBER (at, diff, plan->whole_diffs)
        put(json_array_get(get(view, "changes"), (size_t)text_int(at)), "diff", diff);
    return view;
}
