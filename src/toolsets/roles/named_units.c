#include "toolsets/roles/named_units.h"

#include "base/lookup.h"
#include "host/revert/lockout.h"
#include "host/units/protected_units.h"
#include "host/units/unit_reach.h"
#include "host/units/unit_risks.h"
#include "toolsets/roles/risks.h"

#define UNITS_LIMIT 500

struct mention {
    const char *unit, *action;
};

struct search {
    struct arena *arena;
    struct {
        struct mention *items;
        size_t count;
    } mentions;
    struct word_set mentioned, words;
};

/* Where a value stands. */
struct place {
    const char *key;   /* the nearest one above it, in lower case */
    bool holds_units;  /* by that key, or by the list that its map is in */
    const char *verbs; /* the keys above it, and the state and switches beside it */
};

/* What the role will do, as a verb of systemctl. When in doubt it is a restart, which reaches the most. */
static const char *action_in(const char *verbs)
{
    static const char *const actions[][2] = {
        {"*restart*", "restart"}, {"*start*", "start"},   {"*stop*", "stop"},    {"*reload*", "reload"},
        {"*enable*", "enable"},   {"*unmask*", "enable"}, {"*mask*", "disable"}, {"*disable*", "disable"}};

    for (size_t i = 0; i < COUNT(actions); i++)
        if (text_matches(verbs, actions[i][0]))
            return actions[i][1];
    return "restart";
}

/* {state: stopped, masked: true, enabled: false} gives " stopped masked disabled". */
static const char *verbs_beside(struct arena *a, const json_t *map)
{
    const char *state = get_text(map, "state");

    return arena_printf(a, " %.40s%s%s", state ? state : "", json_is_true(get(map, "masked")) ? " masked" : "",
                        json_is_false(get(map, "enabled")) ? " disabled" : "");
}

static void take_text(struct search *s, const char *text, const struct place *place)
{
    struct words words = text_split(s->arena, text, " \t\r\n;,|&<>()='\"`");

    EACH (word, &words)
        set_add(s->arena, &s->words, *word);
    /* A setting such as Conflicts=shutdown.target starts nothing. */
    if ((words.count > 1 && !place->holds_units) ||
        text_matches_any(place->key, WORDS("*before", "*after", "*conflicts", "*wanted*by", "*required*by")))
        return;
    EACH (word, &words) {
        const char *unit = unit_full_name(s->arena, *word), *action = action_in(place->verbs);

        if (!syntax_unit(*word) && (place->holds_units || unit == *word) &&
            set_add(s->arena, &s->mentioned, arena_printf(s->arena, "%s %s", action, unit)))
            *PUSH(s->arena, &s->mentions) = (struct mention){unit, action};
    }
}

static void search_in(struct search *s, const json_t *value, const struct place *place)
{
    if (json_is_string(value) && !strstr(json_string_value(value), "{{"))
        take_text(s, json_string_value(value), place);
    EACH_ITEM (item, value)
        search_in(s, item, place);
    EACH_MEMBER (spelt, member, value) {
        const char *key = text_lower(s->arena, spelt);
        bool is_list = text_matches_any(key, WORDS("*unit", "*units", "*service", "*services", "*service_name*",
                                                   "*unit_name*")) ||
                       (json_is_array(member) && text_matches_any(key, WORDS("*services_*", "*units_*")));
        struct place inner = {
            key, is_list || (place->holds_units && text_in(key, WORDS("name", "item"))),
            arena_printf(s->arena, "%.200s %.100s%s", place->verbs, key, verbs_beside(s->arena, value))};

        /* services: {ssh: stopped} */
        if (place->holds_units && !text_in(key, WORDS("name", "item", "state", "enabled", "masked", "user")))
            take_text(s, spelt,
                      &(struct place){key, true,
                                      arena_printf(s->arena, "%.200s %.40s%s", place->verbs,
                                                   json_is_string(member) ? json_string_value(member) : "",
                                                   verbs_beside(s->arena, member))});
        search_in(s, member, &inner);
    }
}

static bool winds_down(const struct mention *mention)
{
    return text_in(mention->action, WORDS("stop", "disable"));
}

static void add_unit(struct call *c, struct words *names, const char *unit, const struct mention *mention)
{
    words_add(c->arena, names, unit);
    if (lockout_of_unit(unit) && text_in(mention->action, WORDS("enable", "disable")))
        plan_warn(c,
                  "A change to whether %s starts takes effect at the next boot, when no revert can guard "
                  "against a lock-out.",
                  unit);
    if (unit_carries_cluster(unit))
        plan_warn(c, "%s carries a cluster, shared storage or the host's logins.", unit);
}

static bool resolve_mention(struct call *c, const struct request *r, const struct mention *mention,
                            const struct unit *unit, struct words *names)
{
    struct units reached;

    /* To stop or mask the likes of suspend.target is harmless, and common. */
    if (text_is(unit_property(c->arena, unit, "LoadState"), "not-found") ||
        (winds_down(mention) && unit_ends_uptime(c->arena, unit, unit->properties)))
        return true;
    if (!units_reached(c, r->host, unit, mention->action, &reached))
        return false;
    unit_target_with(c, r->host, unit, &reached)->affected_only = true;
    add_unit(c, names, unit->id, mention);
    EACH (other, &reached)
        add_unit(c, names, other->id, mention);
    return true;
}

static bool resolve_mentions(struct call *c, const struct request *r, const struct search *s,
                             struct words *names)
{
    struct words asked = {0};
    struct lookup by_name = {0};
    struct units units;

    EACH (mention, &s->mentions)
        words_add(c->arena, &asked, mention->unit);
    if (!units_among(c, r->host, &asked, &units))
        return false;
    EACH (unit, &units) {
        struct words aliases = unit_relatives(c->arena, unit, WORDS("Id", "Names"));

        EACH (alias, &aliases)
            lookup_add(c->arena, &by_name, *alias, unit);
    }
    EACH (mention, &s->mentions) {
        const struct unit *unit = lookup_find(&by_name, mention->unit);

        if (unit && !resolve_mention(c, r, mention, unit, names))
            return false;
    }
    return true;
}

bool named_units_resolve(struct call *c, const struct request *r, struct words *ret)
{
    struct search s = {c->arena};

    *ret = (struct words){0};
    set_add(c->arena, &s.words, r->role->short_name);
    search_in(&s, risks_open_variables(c->arena, r), &(struct place){"", false, ""});
    if (s.mentions.count > UNITS_LIMIT)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "role_vars names more than 500 units." NEXT "Split it into several runs.");
    /* By its name too, since the role may install it first. */
    EACH (mention, &s.mentions) {
        add_unit(c, ret, mention->unit, mention);
        if (!winds_down(mention) && unit_name_ends_uptime(mention->unit))
            return unit_refuse_end_of_uptime(c, mention->unit);
    }
    return r->host->root || (resolve_mentions(c, r, &s, ret) && protected_units_among(c, r->host, &s.words));
}
