/* The plan of a roll-out as people see it: what hosts have in common stands once, with their names. */
#include "base/digest.h"
#include "base/formats/ranges.h"
#include "gate/parts/fold.h"
#include "gate/parts/rollout.h"

#define NAMES_SHOWN 20
#define DESCRIPTIONS_SHOWN 3

/* One thing, and the hosts that have it. */
struct common {
    const char *key, *text;
    json_t *value;
    struct words hosts;
};

/* In the order of their first appearance. */
struct tally {
    struct arena *arena;
    struct lookup by_key;
    struct common **items;
    size_t count;
};

static void tally_add(struct tally *t, struct common thing, const struct part *part)
{
    struct common *row = lookup_find(&t->by_key, thing.key);

    if (!row) {
        *(row = *PUSH(t->arena, t) = NEW(t->arena, struct common)) = thing;
        lookup_add(t->arena, &t->by_key, thing.key, row);
    }
    if (!row->hosts.count || !text_is(row->hosts.items[row->hosts.count - 1], part->name))
        words_add(t->arena, &row->hosts, part->name);
}

static void tally_text(struct tally *t, const char *text, const struct part *part)
{
    if (text)
        tally_add(t, (struct common){fold_without_name(t->arena, text, part->name), text}, part);
}

static void add_lines(const struct tally *t, struct word_set *lines)
{
    EACH (row, t)
        set_add(t->arena, lines,
                arena_printf(t->arena, "On %s: %s", ranges_text(t->arena, &(*row)->hosts),
                             (*row)->hosts.count > 1 ? (*row)->key : (*row)->text));
}

static const char *first_lines(const struct tally *t)
{
    struct word_set all = {0};

    add_lines(t, &all);
    struct words lines = all.words;
    size_t more = lines.count - MIN(lines.count, DESCRIPTIONS_SHOWN);
    lines.count -= more;
    if (more)
        words_addf(t->arena, &lines, "And %zu more like these.", more);
    return words_join(t->arena, &lines, " ");
}

static void gather_remarks(struct call_state *cs)
{
    struct tally warnings = {cs->work.arena}, blockers = {cs->work.arena};

    EACH (part, &cs->parts->to_run)
        EACH (warning, &(*part)->plan.warnings)
            tally_text(&warnings, *warning, *part);
    EACH (part, &cs->parts->all) {
        EACH (blocker, &(*part)->plan.blockers)
            tally_text(&blockers, *blocker, *part);
        tally_text(&blockers, (*part)->plan.failure.message, *part);
        tally_text(&warnings, (*part)->plan.left_out, *part);
    }
    add_lines(&warnings, &cs->plan.warnings);
    add_lines(&blockers, &cs->plan.blockers);
    EACH (gap, &cs->parts->gaps)
        set_add(cs->work.arena, &cs->plan.blockers, *gap);
}

/* Changes fold only where the approver would see the very same, but for a host that is itself what changes. */
static void gather_changes(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally changes = {a};

    EACH (part, &cs->parts->to_run)
        EACH_ITEM (planned, (*part)->plan.changes) {
            const char *diff = get_text((*part)->plan.whole_diffs, arena_printf(a, "%zu", planned_at));
            json_t *change = keep(a, json_copy(planned));

            if (text_is(get_text(change, "resource_id"), (*part)->name))
                put_text(change, "resource_id", FOLD_HOST);
            tally_add(&changes, (struct common){DIGEST_OF(a, json_canonical(a, change), diff), diff, change},
                      *part);
        }
    EACH (row, &changes) {
        put_text((*row)->value, "hosts", ranges_text(a, &(*row)->hosts));
        put_text(cs->plan.whole_diffs, arena_printf(a, "%zu", json_array_size(cs->plan.changes)), (*row)->text);
        json_array_append(cs->plan.changes, (*row)->value);
    }
}

/* The first target is what a person types to approve a plan that cannot be undone. */
static void gather_targets(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct tally targets = {a};
    json_t *shown = put_array(cs->plan.view_extras, "targets"), *all = push_object(shown);

    put_text(all, "kind", "group");
    put_printf(all, "name", "%zu host%s", cs->parts->to_run.count, plural(cs->parts->to_run.count));
    EACH (part, &cs->parts->to_run)
        EACH_ITEM (planned, get((*part)->plan.view, "targets")) {
            json_t *target = keep(a, json_copy(planned));

            if (text_is(get_text(target, "host"), (*part)->name))
                json_object_del(target, "host");
            if (!text_is(get_text(target, "kind"), "host") || !text_is(get_text(target, "name"), (*part)->name))
                tally_add(&targets, (struct common){json_canonical(a, target), .value = target}, *part);
        }
    EACH (row, &targets) {
        if (!get((*row)->value, "host"))
            put_text((*row)->value, "host", ranges_text(a, &(*row)->hosts));
        json_array_append(shown, (*row)->value);
    }
}

static void gather_descriptions(struct call_state *cs)
{
    struct tally doings = {cs->work.arena}, undos = {cs->work.arena}, idle = {cs->work.arena};
    bool has_work = cs->parts->to_run.count > 0;

    EACH (part, &cs->parts->to_run) {
        tally_text(&doings, (*part)->plan.description, *part);
        tally_text(&undos, (*part)->plan.undo_how, *part);
    }
    EACH (part, &cs->parts->all)
        tally_text(&idle, (*part)->plan.nothing_to_do, *part);
    cs->plan.description = first_lines(has_work ? &doings : &idle);
    cs->plan.nothing_to_do = has_work ? NULL : cs->plan.description;
    cs->plan.undo_how = has_work ? first_lines(&undos) : NULL;
}

void rollout_put_names(struct arena *a, json_t *object, const char *key, const struct words *names)
{
    struct words shown = names->count > NAMES_SHOWN ? ranges_of(a, names) : *names;

    put_words(object, key, &shown);
}

struct words rollout_listed_hosts(struct arena *a, const json_t *view)
{
    struct words listed = get_words(a, view, "hosts"), all = {0}, names = {0};

    EACH (one, &listed)
        ranges_expand(a, *one, HOSTS_LIMIT, &all);
    EACH (name, &all)
        if (!get(get(view, "same_machine"), *name))
            words_add(a, &names, *name);
    return names;
}

static void list_hosts(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const struct parts *parts = cs->parts;
    json_t *view = cs->plan.view_extras;
    struct words names = {0}, idle = {0};

    EACH (part, &parts->all)
        words_add(a, &names, (*part)->name);
    put_int(view, "host_count", (int64_t)names.count);
    rollout_put_names(a, view, "hosts", &names);
    if (parts->to_run.count > 1 && !cs->only_reads)
        put_printf(view, "rollout", "%s first, then %s at a time. It stops at the first failure.",
                   parts->to_run.items[0]->name,
                   parts->batch > 1 ? arena_printf(a, "up to %zu", parts->batch) : "one");
    EACH (part, &parts->all)
        if ((*part)->same_as)
            put_text(put_object(view, "same_machine"), (*part)->name, (*part)->same_as->name);
        else if ((*part)->plan.nothing_to_do)
            words_add(a, &idle, (*part)->name);
    put_text(view, "nothing_to_do_on", idle.count ? ranges_text(a, &idle) : NULL);
}

void rollout_describe(struct call_state *cs)
{
    list_hosts(cs);
    gather_targets(cs);
    gather_changes(cs);
    gather_descriptions(cs);
    gather_remarks(cs);
    /* In an undo each host has arguments of its own, and the call's are only those of the first. */
    EACH_MEMBER (name, value, cs->undo_of ? cs->arguments : NULL)
        EACH (part, &cs->parts->to_run)
            if (!text_is(name, "host") && !json_equal(value, get((*part)->plan.arguments, name)))
                put_text(put_object(cs->plan.view_extras, "arguments"), name, "(differs by host)");
}
