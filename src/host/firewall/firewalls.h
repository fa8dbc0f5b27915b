/*
 * The firewalls of a host. Several may filter at once, and a packet has to pass them all. Each has a driver,
 * which reads its rules into the values of rules.h and turns steps into its commands.
 */
#pragma once

#include "host/firewall/rules.h"
#include "host/ports.h"
#include "host/revert/guard.h"

/* One rule that comes or goes. Each step is meant for the chain as the steps before it have left it. */
struct rule_step {
    bool adds;
    bool saved; /* it is for the rules that a boot loads */
    const struct chain *chain;
    struct filter_rule rule;
    size_t index;
    size_t lines_before;               /* as ufw counts */
    struct filter_rule previous, next; /* without a `raw` at the chain's ends */
};

struct rule_steps {
    struct rule_step *items;
    size_t count;
};

struct firewall_commands {
    struct command *items;
    size_t count;
};

struct firewall {
    const struct firewall_driver *driver;
    bool active;
    struct ruleset live, saved;
    const char *unit; /* that loads the saved rules, where there is one */
    bool starts_at_boot;
    struct words files; /* of the saved rules; nftables's first includes the others */
};

/* How a change to the live rules reaches those that a boot loads. */
enum saving { SAVES_AT_ONCE, SAVES_BY_COMMAND, SAVES_IN_FILE };

struct firewall_driver {
    const char *name;
    enum saving saving;
    bool ranks; /* a rule's `rank` gives its place */
    struct filter_rule (*read)(struct arena *a, const char *raw);
    /* The `raw` of a new rule. `next` is the one that it must come before, or NULL. */
    const char *(*spell)(struct arena *a, const struct chain *chain, const struct traffic *traffic,
                         enum effect effect, const struct filter_rule *next);
    struct firewall_commands (*commands)(struct arena *a, const struct firewall *f,
                                         const struct rule_steps *steps);
    /* Makes the guard's revert take the steps back, however many of them were made. */
    void (*cover)(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                  struct guard *guard);
    /* Optional. A read that fails when that revert would. */
    struct command (*rehearse)(struct arena *a, const struct rule_steps *steps);

    /* With SAVES_IN_FILE: a rule's line there, and a read that fails on a bad file. */
    const char *(*line)(struct arena *a, const struct chain *chain, const struct filter_rule *rule);
    struct command (*check)(struct arena *a, const struct firewall *f, const char *file);
};

extern const struct firewall_driver ufw_driver, firewalld_driver, nftables_driver, iptables_driver;

struct firewalls {
    struct firewall *items; /* ufw and firewalld come before what they build on */
    size_t count;
    const struct survey *survey;
    struct listeners listeners;
    struct words gaps; /* a sentence for each part that could not be read */
};

/* Needs root. With a `unit`, it also reads the rules that this one would load though it is off. */
bool firewalls_look(struct call *c, const struct host *host, const char *unit, struct firewalls *ret);
const struct firewall *firewalls_named(const struct firewalls *all, const char *name);
/* NULL when nothing filters what comes in. */
const struct firewall *firewalls_in_charge(const struct firewalls *all);
/* Short, and the same for a rule's IPv4 and IPv6 halves, and for its saved copy. */
const char *rule_id(struct arena *a, const struct firewall *f, const struct chain *chain,
                    const struct filter_rule *rule);
/* Its name, with "IPv6" where only that tells it from another. */
const char *chain_label(struct arena *a, const struct firewall *f, const struct chain *chain);
/* Each chain that a step of that kind is for, once. */
struct ruleset steps_chains(struct arena *a, const struct rule_steps *steps, bool saved);

/* The drivers' readers. `file` is NULL for the live rules. */
void ufw_read_chains(struct arena *a, const struct survey *s, struct ruleset *set);
void iptables_read(struct arena *a, const char *text, enum family family, const char *file,
                   struct ruleset *set);
/* Gives the globs of its includes. It leaves out the chains of `of_iptables`, which may be NULL. */
struct words nftables_read(struct arena *a, const char *text, const char *file,
                           const struct ruleset *of_iptables, struct ruleset *set);
/* Where a first rule can go when nftables has no chain for what comes in. */
void nftables_offer_chain(struct arena *a, struct ruleset *set);

struct firewalld_facts {
    const char *default_zone;
    const char *interface; /* of the default route, or NULL */
    const char *services;  /* the port lines of their files, each after its path */
};

void firewalld_read(struct arena *a, const char *zones, const struct firewalld_facts *facts,
                    struct ruleset *set);
