/* One plan from those of many hosts. */
#include "base/digest.h"
#include "base/formats/ranges.h"
#include "gate/parts/fold.h"
#include "gate/parts/parts.h"

#define USUAL_BATCH 10
#define DESCRIPTIONS_SHOWN 3

static bool put_machine(struct call_state *own, json_t *report)
{
    struct arena *a = own->work.arena;
    const struct known_host *known = call_identify_host(own, own->host);

    if (!known)
        return false;
    const struct identity *identity = &known->identity;
    const struct endpoint *e = &identity->endpoint;
    struct words addresses = identity->own_addresses;
    words_sort(&addresses);
    put_text(report, "machine",
             identity->boot_id
                 ? arena_printf(a, "%s %s %s", identity->boot_id, identity->hostname ? identity->hostname : "",
                                words_join(a, &addresses, " "))
                 : identity->scope);
    put_text(report, "address", !own->host->ssh ? "" : (e->addresses.count ? e->addresses : e->names).items[0]);
    put_int(report, "port", e->port);
    return true;
}

static void put_plan(struct call_state *own, json_t *report)
{
    const struct plan *plan = &own->plan;

    put(report, "view", plan_view(own, false));
    put_text(report, "fingerprint", plan->fingerprint);
    put_text(report, "description", plan->description ? plan->description : own->tool->summary);
    put_text(report, "nothing_to_do", plan->blockers.words.count ? NULL : plan->nothing_to_do);
    put(report, "changes", plan->changes);
    put(report, "whole_diffs", plan->whole_diffs);
    put_words(report, "warnings", &plan->warnings.words);
    put_words(report, "blockers", &plan->blockers.words);
    put(report, "arguments", own->undo_of ? own->arguments : NULL);
    put(report, "basis", basis_of(own));
    put_text(report, "facts_digest", plan->facts_digest);
    put(report, "shown", plan->shown);
}

/* A host on which a roll-out failed may be out of reach or in any state. It must not hold up the others' undo.
 */
static void leave_out_unfinished(struct call_state *own, json_t *report)
{
    struct arena *a = own->work.arena;
    const char *cause =
        own->work.failure.code ? own->work.failure.message : words_join(a, &own->plan.blockers.words, " ");

    json_object_clear(report);
    put_text(report, "nothing_to_do", "It is left as it is.");
    put_printf(report, "left_out", "It is left as it is, and plan_undo of %s can be tried later. %s",
               own->undo_of, cause);
}

static json_t *plan_one(struct call_state *own, const struct call_state *whole, struct member *member)
{
    json_t *report = new_object(own->work.arena);

    (void)member;
    if (!own->work.failure.code && pipeline_resolve(own) && pipeline_plan(own) &&
        (call_is_read(own) || put_machine(own, report))) {
        if (own->host->root && !call_is_read(own) && !whole->options.dry_run)
            plan_block(&own->call, "%s is a folder of files, where nothing is changed.", own->host->name);
        put_plan(own, report);
        put_bool(report, "needs_plan", call_needs_plan(own));
        put_bool(report, "changes_it", !call_is_read(own));
    } else {
        put(report, "failure", envelope_of_failure(own->work.arena, &own->work.failure));
    }
    if (own->call.restores_unfinished && whole->group->members.count > 1 &&
        (own->work.failure.code || own->plan.blockers.words.count))
        leave_out_unfinished(own, report);
    put_int(report, "tier", own->verdict.tier);
    put_int(report, "approval", own->verdict.approval);
    put_text(report, "rule", own->verdict.rule);
    return report;
}

const json_t *member_locks(const struct member *member)
{
    return get(get(member->planned, "basis"), "locks");
}

static const json_t *failure_of(const struct member *member)
{
    return get(member->planned, "failure");
}

static bool fail_as(struct call_state *cs, const struct member *member)
{
    const json_t *failure = failure_of(member);

    cs->verdict.tier = MAX(cs->verdict.tier, (enum tier)get_int(member->planned, "tier"));
    cs->work.failure = (struct failure){
        envelope_error(failure),
        arena_printf(cs->work.arena, "On %s: %s", member->host->name, get_text(failure, "error")),
        get_text(failure, "hint"), get_text(failure, "rule")};
    return false;
}

/* A refusal anywhere refuses the whole. Other failures become blockers, where there is a plan to show. */
static bool admit_failures(struct call_state *cs, bool needs_plan)
{
    const struct member *first = NULL, *refused = NULL;
    size_t failed = 0;

    EACH (each, &cs->group->members) {
        if (!failure_of(*each))
            continue;
        failed++;
        first = first ? first : *each;
        if (!refused && envelope_error(failure_of(*each)) == ERR_PERMISSION_DENIED)
            refused = *each;
    }
    if (first && (failed == cs->group->members.count || cs->stored.id || (refused && needs_plan)))
        return fail_as(cs, refused ? refused : first);
    if (needs_plan && cs->group->beyond_reach)
        return deny(&cs->work, "hosts", "%s" NEXT "Name the hosts, or ask the admin for a wider token.",
                    cs->group->beyond_reach);
    if (first && !needs_plan)
        cs->plan.raised_because =
            arena_printf(cs->work.arena, "It would fail on %zu host%s. On %s: %s", failed, plural(failed),
                         first->host->name, get_text(failure_of(first), "error"));
    return true;
}

/* As for protection, ports at one address lead to different machines. */
static void find_same_machines(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const struct members *members = &cs->group->members;
    json_t *by_machine = new_object(a), *by_port = new_object(a);

    EACH (each, members) {
        const json_t *planned = (*each)->planned;
        const char *machine = get_text(planned, "machine"), *address = get_text(planned, "address");

        (*each)->same_as = NULL;
        if (!machine)
            continue;
        const char *port = arena_printf(a, "%s|%s|%" PRId64, machine, address, get_int(planned, "port"));
        const struct member *first = members->items[get_int(by_machine, machine)];
        if (get(by_port, port))
            (*each)->same_as = members->items[get_int(by_port, port)];
        else if (get(by_machine, machine) && !text_is(get_text(first->planned, "address"), address))
            (*each)->same_as = first;
        else
            put_int(by_port, port, each - members->items);
        if (!get(by_machine, machine))
            put_int(by_machine, machine, each - members->items);
    }
}

static void choose_rollout(struct call_state *cs)
{
    struct group *group = cs->group;

    group->rollout = (struct members){0};
    EACH (each, &group->members)
        if (!failure_of(*each) && !(*each)->same_as && !get((*each)->planned, "nothing_to_do"))
            *PUSH(cs->work.arena, &group->rollout) = *each;
    size_t quarter = MIN((group->rollout.count + 3) / 4, USUAL_BATCH);
    group->batch = (size_t)config_number(cs->call.config, "fleet", "batch", (int64_t)MAX(quarter, 1));
    if (cs->action.traits & TOOL_ONE_AT_A_TIME)
        group->batch = 1;
}

static void judge(struct call_state *cs)
{
    struct verdict all = {0};

    EACH (each, &cs->group->members) {
        const json_t *planned = (*each)->planned;
        struct verdict one = {(enum tier)get_int(planned, "tier"), (enum approval)get_int(planned, "approval"),
                              get_text(planned, "rule")};
        enum approval approval = !all.tier || one.approval == all.approval ? one.approval : APPROVAL_HUMAN;

        if (failure_of(*each))
            continue;
        all = one.tier > all.tier ? one : all;
        all.approval = approval;
    }
    if (all.tier < TIER_RED && !cs->only_reads &&
        (int64_t)cs->group->rollout.count > config_number(cs->call.config, "fleet", "unasked", 1))
        all = (struct verdict){TIER_RED, all.approval, "many_hosts"};
    cs->verdict = all;
}

/* Things that hosts have in common, in the order of their first appearance. */
struct tally {
    struct arena *arena;
    json_t *rows; /* by key: {value, hosts} */
};

static json_t *tally_add(struct tally *t, const char *key, const json_t *value, const struct member *member)
{
    json_t *row = put_object(t->rows, key), *hosts = put_array(row, "hosts");
    size_t count = json_array_size(hosts);

    if (!count)
        put(row, "value", value);
    if (!count || !text_is(json_string_value(json_array_get(hosts, count - 1)), member->host->name))
        push_text(hosts, member->host->name);
    return row;
}

static void tally_text(struct tally *t, const json_t *text, const struct member *member)
{
    if (json_is_string(text))
        tally_add(t, fold_without_name(t->arena, json_string_value(text), member->host->name), text, member);
}

static const char *hosts_of(struct arena *a, const json_t *row)
{
    struct words names = get_words(a, row, "hosts");

    return ranges_text(a, &names);
}

static const char *text_of(const char *key, const json_t *row)
{
    return json_array_size(get(row, "hosts")) > 1 ? key : get_text(row, "value");
}

static void add_lines(const struct tally *t, struct word_set *lines)
{
    EACH_MEMBER (key, row, t->rows)
        set_add(t->arena, lines,
                arena_printf(t->arena, "On %s: %s", hosts_of(t->arena, row), text_of(key, row)));
}

static void gather_remarks(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally warnings = {a, new_object(a)}, blockers = {a, new_object(a)};

    EACH (each, &cs->group->rollout) {
        EACH_ITEM (warning, get((*each)->planned, "warnings"))
            tally_text(&warnings, warning, *each);
    }
    EACH (each, &cs->group->members) {
        EACH_ITEM (blocker, get((*each)->planned, "blockers"))
            tally_text(&blockers, blocker, *each);
        tally_text(&blockers, get(failure_of(*each), "error"), *each);
        tally_text(&warnings, get((*each)->planned, "left_out"), *each);
    }
    add_lines(&warnings, &cs->plan.warnings);
    add_lines(&blockers, &cs->plan.blockers);
    EACH (gap, &cs->group->gaps)
        set_add(a, &cs->plan.blockers, *gap);
}

/* Changes fold only where the approver would see the very same, but for a host that is itself what changes. */
static void gather_changes(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally changes = {a, new_object(a)};

    EACH (each, &cs->group->rollout)
        EACH_ITEM (planned, get((*each)->planned, "changes")) {
            const char *diff =
                get_text(get((*each)->planned, "whole_diffs"), arena_printf(a, "%zu", planned_at));
            json_t *change = keep(a, json_copy(planned));

            if (text_is(get_text(change, "resource_id"), (*each)->host->name))
                put_text(change, "resource_id", FOLD_HOST);
            put_text(tally_add(&changes, DIGEST_OF(a, json_canonical(a, change), diff), change, *each), "diff",
                     diff);
        }
    EACH_MEMBER (key, row, changes.rows) {
        put_text(get(row, "value"), "hosts", hosts_of(a, row));
        put(cs->plan.whole_diffs, arena_printf(a, "%zu", json_array_size(cs->plan.changes)), get(row, "diff"));
        json_array_append(cs->plan.changes, get(row, "value"));
    }
}

/* The first target is what a person types to approve a plan that cannot be undone. */
static void gather_targets(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally targets = {a, new_object(a)};
    json_t *shown = put_array(cs->group->view, "targets"), *all = push_object(shown);

    put_text(all, "kind", "group");
    put_printf(all, "name", "%zu host%s", cs->group->rollout.count, plural(cs->group->rollout.count));
    EACH (each, &cs->group->rollout)
        EACH_ITEM (planned, get(get((*each)->planned, "view"), "targets")) {
            json_t *target = keep(a, json_copy(planned));

            if (text_is(get_text(target, "host"), (*each)->host->name))
                json_object_del(target, "host");
            if (!text_is(get_text(target, "kind"), "host") ||
                !text_is(get_text(target, "name"), (*each)->host->name))
                tally_add(&targets, json_canonical(a, target), target, *each);
        }
    EACH_MEMBER (key, row, targets.rows) {
        if (!get(get(row, "value"), "host"))
            put_text(get(row, "value"), "host", hosts_of(a, row));
        json_array_append(shown, get(row, "value"));
    }
}

static const char *first_lines(const struct tally *t)
{
    struct word_set all = {0};

    add_lines(t, &all);
    struct words lines = all.words;
    size_t more = lines.count - MIN(lines.count, DESCRIPTIONS_SHOWN);
    lines.count -= more;
    if (more)
        words_add(t->arena, &lines, arena_printf(t->arena, "And %zu more like these.", more));
    return words_join(t->arena, &lines, " ");
}

static void gather_descriptions(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally doings = {a, new_object(a)}, undos = {a, new_object(a)}, idle = {a, new_object(a)};
    bool undoable = true;

    EACH (each, &cs->group->rollout) {
        tally_text(&doings, get((*each)->planned, "description"), *each);
        tally_text(&undos, get(get((*each)->planned, "view"), "undo"), *each);
        undoable &= get_bool(get((*each)->planned, "view"), "undoable");
    }
    EACH (each, &cs->group->members)
        tally_text(&idle, get((*each)->planned, "nothing_to_do"), *each);
    cs->plan.description = first_lines(cs->group->rollout.count ? &doings : &idle);
    cs->plan.nothing_to_do = cs->group->rollout.count ? NULL : cs->plan.description;
    cs->plan.undo_how = cs->group->rollout.count ? first_lines(&undos) : NULL;
    cs->plan.undo = undoable ? new_object(a) : NULL;
}

static const char *describe_order(const struct call_state *cs)
{
    const struct group *group = cs->group;
    const char *canary = group->rollout.count ? group->rollout.items[0]->host->name : NULL;

    if (group->rollout.count < 2 || cs->only_reads)
        return NULL;
    return arena_printf(cs->work.arena, "%s first, then %s at a time. It stops at the first failure.", canary,
                        group->batch > 1 ? arena_printf(cs->work.arena, "up to %zu", group->batch) : "one");
}

static void list_hosts(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct group *group = cs->group;
    struct words names = {0}, idle = {0};

    EACH (each, &group->members)
        words_add(a, &names, (*each)->host->name);
    put_int(group->view, "host_count", (int64_t)names.count);
    group_put_names(a, group->view, "hosts", &names);
    put_text(group->view, "rollout", describe_order(cs));
    EACH (each, &group->members)
        if ((*each)->same_as)
            put_text(put_object(group->view, "same_machine"), (*each)->host->name,
                     (*each)->same_as->host->name);
        else if (get((*each)->planned, "nothing_to_do"))
            words_add(a, &idle, (*each)->host->name);
    put_text(group->view, "nothing_to_do_on", idle.count ? ranges_text(a, &idle) : NULL);
}

static void gather_facts(struct call_state *cs)
{
    json_t *hosts = put_array(cs->plan.facts, "hosts");

    EACH (each, &cs->group->members) {
        json_t *fact = push_object(hosts);

        put_text(fact, "name", (*each)->host->name);
        put(fact, "fingerprint", get((*each)->planned, "facts_digest"));
        put_bool(fact, "left_out", (*each)->same_as || get((*each)->planned, "nothing_to_do"));
    }
    EACH (each, &cs->group->rollout)
        EACH_MEMBER (identity, text, get((*each)->planned, "shown"))
            fingerprint_note_shown(
                cs, arena_printf(cs->work.arena, "%s %s", identity, (*each)->host->name),
                arena_printf(cs->work.arena, "On %s: %s", (*each)->host->name, json_string_value(text)));
    put_int(cs->plan.facts, "batch", (int64_t)cs->group->batch);
}

bool group_plan(struct call_state *cs)
{
    bool needs_plan = false;

    group_sweep(cs, &cs->group->members, &(struct sweep){plan_one, "Planning"});
    cs->only_reads = true;
    EACH (each, &cs->group->members) {
        if (!((*each)->planned = (*each)->report) || work_stopped(&cs->work))
            return work_fail_stopped(&cs->work);
        needs_plan |= get_bool((*each)->planned, "needs_plan");
        cs->only_reads &= !get_bool((*each)->planned, "changes_it");
    }
    if (!admit_failures(cs, needs_plan))
        return false;
    cs->group->view = new_object(cs->work.arena);
    find_same_machines(cs);
    choose_rollout(cs);
    judge(cs);
    if (!needs_plan && !cs->stored.id && cs->explains)
        return true;
    list_hosts(cs);
    gather_targets(cs);
    gather_changes(cs);
    gather_descriptions(cs);
    gather_remarks(cs);
    gather_facts(cs);
    return plan_complete(cs);
}

void group_extend_view(const struct call_state *cs, json_t *view)
{
    json_object_update(view, keep(cs->work.arena, json_deep_copy(cs->group->view)));
    /* In an undo each host has arguments of its own, and the call's are only those of the first. */
    EACH_MEMBER (name, value, cs->undo_of ? cs->arguments : NULL)
        EACH (each, &cs->group->rollout)
            if (!text_is(name, "host") && !json_equal(value, get(get((*each)->planned, "arguments"), name)))
                put_text(get(view, "arguments"), name, "(differs by host)");
}
