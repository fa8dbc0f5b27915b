#include "host/units/unit_reach.h"

#include "base/lookup.h"
#include "host/units/unit_risks.h"

#define RELATIVES_LIMIT 2000

struct search {
    struct call *c;
    const struct host *host;
    const struct unit *unit;
    struct units *found;
};

/* Follows `links` from the units in `names` for as long as they are up, or down. Adds each one that is. */
static bool follow(const struct search *s, struct words names, const char *const links[], bool up)
{
    struct arena *a = s->c->arena;
    struct word_set seen = {0};

    set_add(a, &seen, s->unit->id);
    while (names.count) {
        struct words fresh = {0};
        struct units units;

        EACH (name, &names)
            if (set_add(a, &seen, *name) &&
                !text_matches_any(*name, WORDS("*.device", "*.slice", "-.mount", "*@.*")))
                words_add(a, &fresh, *name);
        if (seen.words.count > RELATIVES_LIMIT)
            return fail(s->c->w, ERR_PRECONDITION_FAILED,
                        "Over 2,000 units hang on %s, too many to judge." NEXT
                        "A person must do this by other means.",
                        s->unit->id);
        if (!units_show(s->c, s->host, &fresh, &units))
            return false;
        names = (struct words){0};
        EACH (unit, &units) {
            struct words next = unit_relatives(a, unit, links);

            if (unit_is_up(a, unit) != up || !text_is(unit_property(a, unit, "LoadState"), "loaded"))
                continue;
            *PUSH(a, s->found) = *unit;
            words_extend(a, &names, &next);
        }
    }
    return true;
}

bool units_reached(struct call *c, const struct host *host, const struct unit *unit, const char *action,
                   struct units *ret)
{
    static const char *const dependents[] = {"RequiredBy", "RequisiteOf",      "BoundBy",
                                             "ConsistsOf", "PropagatesStopTo", NULL};
    static const char *const needs[] = {"Requires", "Wants", "BindsTo", "Triggers", NULL};
    static const char *const reloads[] = {"PropagatesReloadTo", NULL};
    const struct search s = {c, host, unit, ret};
    bool starts = text_in(action, WORDS("start", "restart"));
    struct words stopped =
        unit_relatives(c->arena, unit, text_in(action, WORDS("stop", "restart")) ? dependents : WORDS(NULL));
    struct words rivals =
        unit_relatives(c->arena, unit, starts ? WORDS("Conflicts", "ConflictedBy") : WORDS(NULL));

    *ret = (struct units){0};
    EACH (rival, &rivals)
        if (!unit_name_ends_uptime(*rival))
            words_add(c->arena, &stopped, *rival);
    return follow(&s, stopped, dependents, true) &&
           (!(starts || text_is(action, "enable")) ||
            follow(&s, unit_relatives(c->arena, unit, needs), needs, false)) &&
           (!text_is(action, "reload") || follow(&s, unit_relatives(c->arena, unit, reloads), reloads, true));
}

bool unit_refuse_end_of_uptime(struct call *c, const char *name)
{
    plan_raise(c, TIER_BLACK, "%s powers the machine off, reboots it or ends its normal operation.", name);
    return true;
}

struct target *unit_target_with(struct call *c, const struct host *host, const struct unit *unit,
                                const struct units *reached)
{
    struct target *target = unit_target(c, host, unit);

    if (unit_ends_uptime(c->arena, unit, unit->properties))
        unit_refuse_end_of_uptime(c, unit->id);
    EACH (other, reached) {
        unit_target(c, host, other)->affected_only = true;
        if (unit_ends_uptime(c->arena, other, other->properties))
            unit_refuse_end_of_uptime(c, other->id);
    }
    return target;
}
