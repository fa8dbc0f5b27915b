#include "host/firewall/unit_rules.h"

#include "host/firewall/firewalls.h"

#define RULES_SHOWN 100

static const struct firewall_driver *driver_of(const char *unit)
{
    return text_is(unit, "ufw.service")         ? &ufw_driver
           : text_is(unit, "firewalld.service") ? &firewalld_driver
           : text_is(unit, "nftables.service")  ? &nftables_driver
           : text_in(unit, WORDS("netfilter-persistent.service", "iptables.service", "ip6tables.service"))
               ? &iptables_driver
               : NULL;
}

static struct words saved_lines(struct arena *a, const struct firewall *f)
{
    struct words lines = {0};

    words_extend(a, &lines, &f->saved.statements);
    EACH (each, &f->saved.chains) {
        const struct chain *chain = *each;

        if (chain->absent)
            continue;
        if (chain->policy)
            words_addf(a, &lines, "%s: by default %s", chain_label(a, f, chain), chain->policy);
        EACH (rule, &chain->rules)
            words_addf(a, &lines, "%s: %s", chain_label(a, f, chain), rule->text);
    }
    return lines;
}

/* A rule that admits some senders may be the one for us, and the revert will tell. */
static bool shuts_for_all(struct arena *a, const struct firewall *f, const struct traffic *traffic)
{
    const struct filter_rule *by;

    EACH (chain, &f->saved.chains)
        if (ANY(rule, &(*chain)->rules,
                !(*chain)->absent && !rule_is_plain(rule) && rule_opposes(rule, traffic, EFFECT_STOPS)) ||
            ANY(rule, &(*chain)->rules, rule->traffic.source && rule_opposes(rule, traffic, EFFECT_STOPS)))
            return false;
    return ANY(chain, &f->saved.chains, (*chain)->incoming && chain_shuts(a, &f->saved, *chain, traffic, &by));
}

static void warn_of_ports(struct call *c, const struct firewalls *all, const struct firewall *f)
{
    struct word_set cut = {0};

    EACH (one, &all->listeners)
        /* The firewalls' own rules let DHCP through. */
        if (!listener_is_local(one) && !text_in(one->port, WORDS("68", "546")) &&
            shuts_for_all(c->arena, f, &(struct traffic){FAMILY_V4, one->protocol, one->port}))
            set_add(c->arena, &cut,
                    arena_printf(c->arena, "%s/%s (%s)", one->port, one->protocol,
                                 *one->owner ? one->owner : "the kernel"));
    if (cut.words.count)
        plan_mention(c, "These rules shut ports that are in use: %.1500s.",
                     words_join(c->arena, &cut.words, ", "));
}

void firewall_plan_unit(struct call *c, const struct host *host, const char *unit)
{
    const struct firewall_driver *driver = driver_of(unit);
    struct firewalls all = {0};

    if (!driver)
        return;
    const struct firewall *f = firewalls_look(c, host, unit, &all) ? firewalls_named(&all, driver->name) : NULL;
    if (!f) {
        plan_warn(c, "The rules that %s will load could not be read. %s", unit,
                  c->w->failure.code ? work_clear_error(c->w) : words_join(c->arena, &all.gaps, " "));
        return;
    }
    struct words lines = saved_lines(c->arena, f);
    json_t *change = plan_change(c, "modify", "firewall", driver->name);

    plan_rests_on(c, unit, words_join(c->arena, &lines, "\n"));
    if (f->files.count)
        put_words(change, "files", &f->files);
    if (lines.count > RULES_SHOWN)
        put_int(change, "rules_not_shown", (int64_t)(lines.count - RULES_SHOWN));
    put_words(change, "rules", &(struct words){lines.items, MIN(lines.count, RULES_SHOWN)});
    EACH (gap, &all.gaps)
        plan_warn(c, "%s", *gap);
    if (!lines.count)
        plan_warn(c,
                  driver == &ufw_driver ? "ufw.conf does not say ENABLED=yes, so %s loads no rules."
                                        : "No saved rules were found for %s.",
                  unit);
    if (words_have(&lines, "flush ruleset"))
        plan_warn(c, "Its file starts by removing every rule, also those of Docker, ufw and fail2ban.");
    warn_of_ports(c, &all, f);
}
