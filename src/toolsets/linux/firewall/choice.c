/* Which firewall, chain and rule a call of firewall_manage means. */
#include "toolsets/linux/firewall/request.h"

#define CANDIDATES_SHOWN 8

static bool is_asked_chain(const struct firewall_args *a, const struct chain *chain)
{
    return text_is(chain->name, a->chain) ||
           (*chain->table && text_is(strrchr(chain->name, ' ') + 1, a->chain) && strchr(chain->table, ' '));
}

static bool shuts(struct arena *arena, const struct firewall_args *a, const struct firewall *f,
                  const struct chain *chain)
{
    const struct filter_rule *by;

    return chain->incoming && chain_shuts(arena, &f->live, chain, &a->traffic, &by);
}

static bool has_asked_chain(const struct firewall_args *a, const struct firewall *f)
{
    return ANY(chain, &f->live.chains, !(*chain)->managed && is_asked_chain(a, *chain));
}

static const struct firewall *choose_firewall(struct arena *arena, const struct firewall_args *a)
{
    const struct firewall *chief = firewalls_in_charge(&a->all), *other = NULL;

    if (a->chain)
        return chief && has_asked_chain(a, chief) ? chief : FIND(f, &a->all, has_asked_chain(a, f));
    if (chief && chief->driver->saving != SAVES_IN_FILE)
        return chief;
    if (a->effect == EFFECT_ADMITS)
        other = FIND(f, &a->all, f->active && ANY(chain, &f->live.chains, shuts(arena, a, f, *chain)));
    if (other || chief || (a->effect == EFFECT_ADMITS && !a->from))
        return other ? other : chief;
    other = firewalls_named(&a->all, "iptables");
    return other ? other : firewalls_named(&a->all, "nftables");
}

static bool fits(const struct firewall_args *a, const struct chain *chain)
{
    return !chain->managed && (chain->families & a->traffic.families);
}

/*
 * A packet has to pass every chain that hooks into its way. So a rule that allows goes into each that shuts it
 * out, and otherwise one chain for each family is enough.
 */
static size_t add_to_chains(struct arena *arena, struct firewall_args *a)
{
    const struct firewall *f = a->chosen;
    bool where_shut = a->effect == EFFECT_ADMITS && f->driver->saving == SAVES_IN_FILE &&
                      ANY(chain, &f->live.chains, shuts(arena, a, f, *chain));
    struct chain **zone =
        FIND(chain, &f->live.chains,
             a->from && ANY(source, &(*chain)->sources, network_holds(*source, a->traffic.source)));
    unsigned covered = 0;
    size_t count = 0;

    EACH (chain, &f->live.chains)
        if (fits(a, *chain) && (a->chain     ? is_asked_chain(a, *chain)
                                : zone       ? chain == zone
                                : where_shut ? shuts(arena, a, f, *chain)
                                             : (*chain)->incoming && ((*chain)->families & ~covered))) {
            steps_add_rule(arena, f, *chain, &a->traffic, a->effect, &a->steps);
            covered |= (*chain)->families;
            count++;
        }
    return count;
}

static bool fail_without_chain(struct call *c, const struct firewall_args *a)
{
    struct word_set names = {0};

    EACH (f, &a->all)
        EACH (chain, &f->live.chains)
            if ((!a->chosen || f == a->chosen) && fits(a, *chain))
                set_add(c->arena, &names, (*chain)->name);
    return fail(c->w, ERR_NOT_FOUND, "The firewall of %s has no chain %s for %s." NEXT "%s", a->host->name,
                a->chain ? a->chain : "of what comes in", traffic_text(c->arena, &a->traffic),
                names.words.count ? text_suggest(c->arena, a->chain ? a->chain : "input", &names.words)
                                  : "IPv6 may be turned off in it.");
}

static bool is_spelt(struct arena *arena, const struct firewall_args *a, const struct firewall *f,
                     const struct filter_rule *rule)
{
    struct filter_rule asked = f->driver->read(arena, a->rule);

    return text_is(rule->text, a->rule) || (f->driver != &ufw_driver && text_is(rule->key, asked.key));
}

struct search {
    struct word_set ids;
    struct words found, near;
};

static void search_chain(struct arena *arena, struct firewall_args *a, const struct firewall *f,
                         const struct chain *chain, struct search *s)
{
    EACH (rule, &chain->rules) {
        if (rule->managed || (a->chain ? !is_asked_chain(a, chain) : chain->absent))
            continue;
        const char *id = rule_id(arena, f, chain, rule),
                   *label =
                       arena_printf(arena, "%s (%s %s: %.200s)", id, f->driver->name, chain->name, rule->text);
        bool in_force = f->active || a->firewall;

        if (a->rule ? text_is(id, a->rule) || (in_force && is_spelt(arena, a, f, rule))
                    : in_force && rule_is_for(rule, &a->traffic)) {
            a->chosen = f;
            if (set_add(arena, &s->ids, id))
                words_add(arena, &s->found, label);
        } else if (s->near.count < CANDIDATES_SHOWN && !a->rule &&
                   (a->port ? rule->traffic.ports : rule->traffic.source) &&
                   traffic_overlaps(&rule->traffic, &a->traffic)) {
            words_add_once(arena, &s->near, label);
        }
    }
}

static bool choose_deletion(struct call *c, struct firewall_args *a)
{
    struct search s = {0};

    EACH (f, &a->all)
        for (int saved = 0; saved < 2 && (!a->firewall || text_is(a->firewall, f->driver->name)); saved++)
            EACH (chain, saved ? &f->saved.chains : &f->live.chains)
                search_chain(c->arena, a, f, *chain, &s);
    if (s.found.count > 1)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%zu rules on %s fit that." NEXT "Give one id as rule: %.2000s.", s.found.count,
                    a->host->name, words_join(c->arena, &s.found, "; "));
    if (!s.found.count)
        return fail(c->w, ERR_NOT_FOUND,
                    "%s has no rule %s%s." NEXT "Give an id from firewall_list as rule%s%s.", a->host->name,
                    a->rule ? "" : "just for ", a->rule ? a->rule : traffic_text(c->arena, &a->traffic),
                    s.near.count ? ", such as " : "", words_join(c->arena, &s.near, "; "));
    steps_delete_rule(c->arena, a->chosen, s.ids.words.items[0], &a->steps);
    return true;
}

bool firewall_choose_steps(struct call *c, struct firewall_args *a)
{
    struct words names = {0};

    EACH (f, &a->all)
        words_add(c->arena, &names, f->driver->name);
    if (a->firewall && !(a->chosen = firewalls_named(&a->all, a->firewall)))
        return fail(c->w, ERR_NOT_FOUND, "%s is not installed or not running on %s." NEXT "It has %s.",
                    a->firewall, a->host->name, words_join(c->arena, &names, ", "));
    if (c->restore) {
        const char *gone = steps_invert(c->arena, a->chosen, get(c->restore, "steps"), &a->steps);

        if (gone)
            plan_block(c, "The chain %s is gone, so its rule cannot be put back.", gone);
        return true;
    }
    if (a->effect == EFFECT_NONE)
        return choose_deletion(c, a);
    if (!a->chosen && !(a->chosen = choose_firewall(c->arena, a)))
        return !a->chain || fail_without_chain(c, a);
    return add_to_chains(c->arena, a) || fail_without_chain(c, a);
}
