#include "host/firewall/firewalls.h"
#include "toolsets/linux/linux.h"

struct list_args {
    const struct host *host;
    int64_t offset;
};

struct listing {
    struct call *c;
    const struct firewall *f;
    json_t *rows;
    size_t managed;
};

/* `other` is the same chain in the other set, where a rule is expected too. */
static void put_rules(struct listing *l, const struct chain *chain, const struct chain *other, bool saved)
{
    struct arena *a = l->c->arena;
    struct word_set keys = chain_keys(a, other);

    EACH (rule, &chain->rules) {
        bool in_both = set_has(&keys, rule->key);

        l->managed += rule->managed && !saved;
        if (rule->managed || (saved && in_both))
            continue;
        json_t *row = push_object(l->rows);
        put_text(row, "id", rule_id(a, l->f, chain, rule));
        put_text(row, "firewall", l->f->driver->name);
        put_text(row, "chain", chain_label(a, l->f, chain));
        put_text(row, "rule", rule->text);
        if (saved || !l->f->active)
            put_bool(row, "in_force", false);
        put_bool(row, "at_boot", l->f->starts_at_boot && (saved || in_both));
    }
}

static void put_firewall(struct listing *l, json_t *summaries)
{
    const struct firewall *f = l->f;
    struct arena *a = l->c->arena;
    json_t *policies = new_object(a);
    size_t rows_before = json_array_size(l->rows);

    EACH (each, &f->live.chains) {
        const struct chain *chain = *each;

        if (chain->absent || (chain->managed && !chain->rules.count))
            continue;
        if (!chain->managed && (chain->incoming || chain->shut_by_default || f->driver->ranks)) {
            struct words bound = words_of(a, words_argv(a, &chain->interfaces));

            words_extend(a, &bound, &chain->sources);
            put_printf(policies, chain_label(a, f, chain), "%s%s%s", chain->policy ? chain->policy : "",
                       bound.count ? ", for " : "", words_join(a, &bound, " "));
        }
        put_rules(l, chain, ruleset_find(a, &f->saved, chain->name, chain->families), false);
    }
    EACH (chain, &f->saved.chains)
        if (!(*chain)->absent)
            put_rules(l, *chain, ruleset_find(a, &f->live, (*chain)->name, (*chain)->families), true);
    if (!json_object_size(policies) && rows_before == json_array_size(l->rows))
        return;
    json_t *summary = push_object(summaries);
    put_text(summary, "name", f->driver->name);
    put_bool(summary, "active", f->active);
    put_bool(summary, "starts_at_boot", f->starts_at_boot);
    put(summary, "policies", policies);
}

static bool run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct listing l = {c, .rows = new_array(c->arena)};
    struct firewalls all;

    if (!firewalls_look(c, a->host, NULL, &all))
        return false;
    const struct firewall *chief = firewalls_in_charge(&all);
    put_text_or_null(c->result, "in_charge", chief ? chief->driver->name : NULL);
    EACH (f, &all) {
        l.f = f;
        put_firewall(&l, put_array(c->result, "firewalls"));
    }
    EACH (gap, &all.gaps)
        note(c, "%s", *gap);
    if (l.managed)
        note(c,
             "%zu of the kernel's rules are left out, since a program such as ufw, firewalld or Docker makes "
             "them.",
             l.managed);
    say(c, "%zu rule%s on %s. %s%s", json_array_size(l.rows), plural(json_array_size(l.rows)), a->host->name,
        chief ? chief->driver->name : "No firewall was seen that filters what comes in.",
        chief ? " is in charge." : "");
    result_page(c, "rules", l.rows, a->offset, 0);
    return true;
}

const struct tool tool_firewall_list = {
    .name = "firewall_list",
    .summary = "List the rules of ufw, firewalld, nftables and iptables.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)}, {OFFSET_FIELD(struct list_args)}),
    .run = run,
};
