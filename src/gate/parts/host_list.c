/* Which hosts a group or a list means. */
#include "gate/parts/rollout.h"

#include "base/formats/ranges.h"
#include "base/formats/utf8.h"
#include "base/lookup.h"
#include "gate/tool/inventory.h"

struct selection {
    struct call_state *cs;
    struct arena *arena;
    struct inventory all;
    json_t *groups; /* for each, in lower case, the positions of its hosts in `all` */
    struct hosts chosen;
    struct words gaps;
    const char *beyond_reach;
};

static void take_inventory(struct selection *s, enum inventory_source source)
{
    s->all = inventory_list(&s->cs->work, s->cs->call.gate, source);
    s->groups = new_object(s->arena);
    EACH (host, &s->all.hosts)
        EACH (group, &host->groups)
            json_array_append_new(put_array(s->groups, text_lower(s->arena, *group)),
                                  json_integer(host - s->all.hosts.items));
}

static json_t *toolset_names(const struct selection *s)
{
    struct words names = inventory_names(s->arena, s->cs->call.gate);
    json_t *set = new_object(s->arena);

    for (const struct toolset *const *toolset = s->cs->call.gate->toolsets; *toolset; toolset++)
        words_add_all(s->arena, &names, (*toolset)->groups);
    EACH (name, &names)
        put_bool(set, text_lower(s->arena, *name), true);
    return set;
}

/* A cluster is asked for its nodes only when a name may be one of its groups. */
static void look_around(struct selection *s, const struct words *names)
{
    const json_t *theirs = toolset_names(s);

    take_inventory(s, INVENTORY_KNOWN);
    EACH (name, names)
        if (!hosts_find(&s->all.hosts, *name) && get(theirs, text_lower(s->arena, *name))) {
            take_inventory(s, INVENTORY_ASKED);
            s->gaps = s->all.gaps;
            return;
        }
}

/* A host's own name comes before a group's. */
static const json_t *group_named(const struct selection *s, const char *name)
{
    return hosts_find(&s->all.hosts, name) ? NULL : get(s->groups, text_lower(s->arena, name));
}

static void choose_group(struct selection *s, const char *name)
{
    EACH_ITEM (position, group_named(s, name)) {
        const struct host *host = &s->all.hosts.items[json_integer_value(position)];

        if (caller_reaches(s->cs->call.caller, host))
            hosts_add(s->arena, &s->chosen, host);
        else
            s->beyond_reach = name;
    }
}

static bool choose(struct selection *s, const char *name)
{
    const struct host *host = hosts_find(&s->all.hosts, name);

    if (group_named(s, name)) {
        choose_group(s, name);
        return true;
    }
    if (!host && !(host = arguments_find_host(s->cs, name)))
        return false;
    hosts_add(s->arena, &s->chosen, host);
    return true;
}

static bool refuse(struct call_state *cs, const char *problem)
{
    return fail(&cs->work, ERR_INVALID_ARGUMENT,
                "host cannot be used: %s." NEXT "Give a host, a group, or several with commas between.",
                problem);
}

static bool add_names(struct call_state *cs, const json_t *item, struct words *spelt, struct words *names)
{
    struct arena *a = cs->work.arena;
    const char *text = json_is_integer(item) ? json_compact(a, item) : json_string_value(item);
    struct words parts = text_split(a, text, ", ");

    if (!parts.count || utf8_has_hidden(text))
        return refuse(cs, "each item must be a name, free of control and invisible characters");
    EACH (part, &parts) {
        const char *problem = ranges_expand(a, *part, HOSTS_LIMIT, names);

        if (problem)
            return refuse(cs, problem);
        words_add(a, spelt, *part);
    }
    return true;
}

static void make_rollout(struct selection *s)
{
    struct call_state *cs = s->cs;
    struct rollout *rollout = NEW(s->arena, struct rollout);

    inventory_adopt_all(&cs->call, &s->chosen);
    *rollout = (struct rollout){.parts.gaps = s->gaps, .hosts = s->chosen};
    cs->parts = &rollout->parts;
    cs->kind = &rollout_kind;
    if (s->beyond_reach)
        cs->parts->beyond_reach = arena_printf(
            s->arena, "The token of %s is limited to %s, so it cannot reach all of the group %s.",
            cs->call.caller->principal, words_join(s->arena, &cs->call.caller->hosts, ", "), s->beyond_reach);
}

static bool select_list(struct selection *s, const json_t *list, json_t **ret)
{
    struct words spelt = {0}, names = {0};

    if (!json_array_size(list))
        return refuse(s->cs, "the list is empty");
    EACH_ITEM (item, list)
        if (!add_names(s->cs, item, &spelt, &names))
            return false;
    look_around(s, &names);
    names = set_of(s->arena, &names).words;
    EACH (name, &names)
        if (!choose(s, *name))
            return false;
    make_rollout(s);
    *ret = new_array(s->arena);
    EACH (part, &spelt)
        push_text(*ret, *part);
    return true;
}

bool rollout_select(struct call_state *cs, const json_t *value, json_t **ret)
{
    struct selection s = {cs, cs->work.arena};
    const char *name = json_string_value(value);

    *ret = NULL;
    if (name && config_host(cs->call.config, name))
        return true;
    if (json_is_array(json_unwrapped(s.arena, value)))
        return select_list(&s, json_unwrapped(s.arena, value), ret);
    if (!name)
        return true;
    if (strpbrk(name, ",["))
        return select_list(&s, keep(s.arena, json_pack("[O]", value)), ret);
    look_around(&s, &(struct words){&name, 1});
    if (group_named(&s, name)) {
        choose_group(&s, name);
        make_rollout(&s);
        *ret = keep(s.arena, json_text(text_lower(s.arena, name)));
    }
    return true;
}
