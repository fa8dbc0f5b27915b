/*
 * Whether a grant covers a plan. Each plan has a reach: a line for each thing that it acts on, and for each
 * warning and side effect. A grant keeps the reach of the plan that it was given with, and covers another
 * only when it has every line of that one's.
 */
#include "store/grants.h"

#include "gate/steps.h"

static const char *why_never(const struct call_state *cs)
{
    if (cs->plan.reach.opens.words.count)
        return "opens a folder, which lasts for an hour by itself";
    if (cs->action.traits & TOOL_FREE_FORM)
        return "is a free-form command";
    if (cs->plan.risks_lockout)
        return "can lock you out";
    if (cs->plan.destroys || (cs->action.traits & TOOL_DESTROYS))
        return "destroys data or costs money";
    return call_is_read(cs) || cs->plan.undo ? NULL : "cannot be undone";
}

struct reach grant_reach_of(const struct call_state *cs, struct arena *a)
{
    const char *action = get_text(cs->arguments, "action"), *host = cs->host ? cs->host->name : NULL;
    const char *verb = arena_printf(a, "%s%s%s", cs->tool->name, action ? " " : "", action ? action : "");
    struct reach reach = {.never = why_never(cs), .opens = cs->plan.reach.opens};
    struct word_set names = {0};

    EACH (target, &cs->plan.targets) {
        set_add(a, &names, (*target)->name);
        set_add(a, (*target)->affected_only ? &reach.tolerates : &reach.allows,
                arena_printf(a, "%s: %s%s", verb, target_text(a, *target),
                             (*target)->takes_down ? ", with all in it" : ""));
    }
    /* A target may be a whole host, where the changes name the packages. */
    EACH_ITEM (change, cs->plan.changes)
        if (!set_has(&names, get_text(change, "resource_id")))
            set_add(a, &reach.allows,
                    arena_printf(a, "%s: %s %s%s%s", verb, get_text(change, "resource_type"),
                                 get_text(change, "resource_id"), host ? " on " : "", host ? host : ""));
    if (!reach.allows.words.count || call_is_read(cs) || cs->tool->definition)
        set_add(a, &reach.allows, arena_printf(a, "%s: %s", verb, json_canonical(a, cs->arguments)));
    EACH_MEMBER (identity, text, cs->plan.shown)
        set_add(a, &reach.tolerates, arena_printf(a, "%s: %s %s", verb, identity, host ? host : ""));
    return reach;
}

void grant_reach_join(struct arena *a, struct reach *all, const struct reach *more)
{
    EACH (line, &more->allows.words)
        set_add(a, &all->allows, arena_strdup(a, *line));
    EACH (line, &more->tolerates.words)
        set_add(a, &all->tolerates, arena_strdup(a, *line));
    EACH (line, &more->opens.words)
        set_add(a, &all->opens, arena_strdup(a, *line));
    all->never = all->never ? all->never : more->never;
}

json_t *grant_reach_to_json(struct arena *a, const struct reach *reach)
{
    json_t *stored = new_object(a);

    put_text(stored, "never", reach->never);
    if (reach->opens.words.count)
        put_words(stored, "opens", &reach->opens.words);
    if (reach->never)
        return stored;
    put_words(stored, "allows", &reach->allows.words);
    put_words(stored, "tolerates", &reach->tolerates.words);
    return stored;
}

static bool has_all(struct arena *a, const struct grant *grant, const char *key, const struct word_set *lines)
{
    struct words listed = get_words(a, grant->reach, key);
    struct word_set held = set_of(a, &listed);

    return ALL(line, &lines->words, set_has(&held, *line));
}

bool grant_find(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const struct reach *reach = &cs->plan.reach;
    struct grants held;

    cs->grant = NULL;
    if (reach->never || !reach->allows.words.count || cs->verdict.approvers > 1)
        return true;
    if (!grants_standing(&cs->work, cs->call.store, cs->stored.principal, cs->stored.token, &held))
        return false;
    const struct grant *found =
        FIND(grant, &held,
             text_is(grant->machine, cs->stored.machine) && has_all(a, grant, "allows", &reach->allows) &&
                 has_all(a, grant, "tolerates", &reach->tolerates));
    cs->grant = found ? found->id : NULL;
    return true;
}

bool grant_use(struct call_state *cs)
{
    return grant_find(cs) && (!cs->grant || grants_count_use(&cs->work, cs->call.store, cs->grant));
}
