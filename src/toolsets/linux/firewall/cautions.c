#include "toolsets/linux/firewall/request.h"

#define RULES_NAMED 5

/* The rules that do the opposite for some senders: those ahead of the new one still hold, and the others no
 * longer. */
static void warn_of_exceptions(struct call *c, const struct firewall_args *a, const struct rule_step *added)
{
    struct filter_rules rules = steps_outcome(c->arena, &a->steps, added->chain);
    struct words ahead = {0}, behind = {0};

    for (size_t i = 0; i < rules.count; i++) {
        struct words *list = i < added->index ? &ahead : &behind;

        if (rules.items[i].traffic.source && rule_opposes(&rules.items[i], &a->traffic, a->effect) &&
            list->count < RULES_NAMED)
            words_add(c->arena, list, rules.items[i].text);
    }
    if (ahead.count)
        plan_mention(c, "Some senders stay under earlier rules, such as: %s.",
                     words_join(c->arena, &ahead, "; "));
    if (behind.count)
        plan_mention(c, "The new rule overrides rules for certain senders, such as: %s.",
                     words_join(c->arena, &behind, "; "));
}

static void weigh_other_firewall(struct call *c, const struct firewall_args *a, const struct firewall *f,
                                 const struct chain *chain)
{
    const struct filter_rule *by;

    if (!chain->incoming || !chain_shuts(c->arena, &f->live, chain, &a->traffic, &by) || (by && by->managed))
        return;
    const char *told = arena_printf(c->arena, "%s keeps %s shut all the same, by %s.", f->driver->name,
                                    traffic_text(c->arena, &a->traffic),
                                    by ? arena_printf(c->arena, "the rule `%s`", by->text)
                                       : arena_printf(c->arena, "the policy of %s", chain->name));
    if (a->steps.count)
        plan_warn(c, "%s", told);
    else
        plan_block(c, "%s Delete that rule, or give firewall: %s.", told, f->driver->name);
    if (by && by >= chain->rules.items && by < chain->rules.items + chain->rules.count && by->traffic.ports)
        suggest(c, "Deletes the rule that keeps it shut.", "firewall_manage",
                WORDS("action", "delete", "rule", rule_id(c->arena, f, chain, by)));
}

static void warn_of_docker(struct call *c, const struct firewall_args *a, const struct traffic *shut)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){WORDS("docker"), posture_docker_sh}, &said)) {
        plan_warn(c, "Docker could not be asked which ports it publishes. Those pass by this rule.");
        work_clear_error(c->w);
        return;
    }
    struct listeners published = listeners_of_docker(c->arena, said.out.data);
    EACH (one, &published)
        if (traffic_overlaps(&(struct traffic){FAMILY_BOTH, one->protocol, one->port}, shut))
            plan_warn(c, "Docker publishes port %s/%s for %s. That passes by this rule, and stays open.",
                      one->port, one->protocol, one->owner);
}

static void warn_of_shutting(struct call *c, const struct firewall_args *a, const struct traffic *shut)
{
    EACH (one, &a->all.listeners)
        if (shut->ports && !listener_is_local(one) &&
            traffic_overlaps(&(struct traffic){FAMILY_BOTH, one->protocol, one->port}, shut))
            plan_warn(c, "Port %s/%s is in use by %s.", one->port, one->protocol,
                      *one->owner ? one->owner : "the kernel");
    warn_of_docker(c, a, shut);
}

static void warn_of_zones(struct call *c, const struct firewall_args *a, const struct chain *chosen)
{
    if (chosen->absent)
        plan_warn(c, "The zone %s has no interface and no source, so its rules decide nothing.", chosen->name);
    EACH (zone, &a->chosen->live.chains)
        if (*zone != chosen && !(*zone)->absent && !a->from)
            plan_warn(c, "What arrives in the zone %s is not under this rule.", (*zone)->name);
}

void firewall_weigh(struct call *c, const struct firewall_args *a)
{
    const struct rule_step *added = FIND(one, &a->steps, one->adds && !one->saved),
                           *shuts = FIND(one, &a->steps,
                                         !one->saved && one->chain->incoming && !one->rule.bystander &&
                                             one->rule.effect == (one->adds ? EFFECT_STOPS : EFFECT_ADMITS));

    EACH (gap, &a->all.gaps)
        plan_warn(c, "%s", *gap);
    if (a->chosen && !a->chosen->active)
        plan_warn(c, "%s is off, so its rules decide nothing now.", a->chosen->driver->name);
    if (shuts)
        warn_of_shutting(c, a, &shuts->rule.traffic);
    if (c->restore || a->effect == EFFECT_NONE)
        return;
    EACH (one, &a->steps)
        if (one->adds && !one->saved)
            warn_of_exceptions(c, a, one);
    if (added && a->chosen->driver->ranks)
        warn_of_zones(c, a, added->chain);
    if (a->effect != EFFECT_ADMITS || a->chain)
        return;
    if (added && !a->from)
        plan_warn(c, "This opens %s to every sender.", traffic_text(c->arena, &a->traffic));
    EACH (f, &a->all)
        if (f != a->chosen && f->active)
            EACH (chain, &f->live.chains)
                weigh_other_firewall(c, a, f, *chain);
}

/* A file may say the same in other words, as with a variable. */
static bool may_hold_it_otherwise(struct arena *arena, const struct firewall_args *a, const struct chain *live,
                                  const struct chain *twin)
{
    struct word_set keys = chain_keys(arena, live);

    return a->chosen->driver->saving == SAVES_IN_FILE && !ANY(one, &a->steps, one->chain == twin) &&
           (ANY(line, &a->chosen->saved.statements,
                text_matches_any(*line, WORDS("add rule*", "insert*", "-I*"))) ||
            (twin && ANY(rule, &twin->rules, !set_has(&keys, rule->key))));
}

/* Why the step does not hold after a reboot, or NULL. */
static const char *lost_at_boot(struct arena *arena, const struct firewall_args *a, const struct rule_step *one)
{
    const struct firewall *f = a->chosen;
    const struct chain *twin = ruleset_find(arena, &f->saved, one->chain->name, one->chain->families);

    if (!one->adds)
        return f->starts_at_boot && may_hold_it_otherwise(arena, a, one->chain, twin)
                   ? arena_printf(arena,
                                  "The rule may be back after a reboot: it was not found in %s, where it may "
                                  "be written in other words.",
                                  words_join(arena, &f->files, ", "))
                   : NULL;
    if (!f->starts_at_boot)
        return arena_printf(arena,
                            "The rule does not outlast a reboot, since nothing that opsgate knows of loads the "
                            "rules of %s at boot.",
                            f->driver->name);
    return twin && (f->driver->saving != SAVES_IN_FILE || twin->file)
               ? NULL
               : arena_printf(arena,
                              "The rule does not outlast a reboot, since the saved rules have no chain %s.",
                              chain_label(arena, f, one->chain));
}

void firewall_weigh_boot(struct call *c, struct firewall_args *a)
{
    a->outlasts_reboot = true;
    EACH (one, &a->steps) {
        const char *why = one->saved ? NULL : lost_at_boot(c->arena, a, one);

        if (why)
            plan_warn(c, "%s", why);
        a->outlasts_reboot &= !why;
    }
}
