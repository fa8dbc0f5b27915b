/*
 * ufw's state and changes to it, as values. The rules come from its own files, which unlike `ufw status` hold
 * them while it is off, give the ports behind an application's name, and are never translated.
 */
#pragma once

#include "base/json.h"

#define UFW_RULE_FILES "/etc/ufw/user.rules", "/etc/ufw/user6.rules"
#define UFW_DEFAULTS "/etc/default/ufw"
#define UFW_CONF "/etc/ufw/ufw.conf"
#define UFW_FILES UFW_RULE_FILES, UFW_DEFAULTS, UFW_CONF

/* "any" stands for every protocol, port or address. A rule that was not understood has only `raw`. */
struct ufw_rule {
    const char *raw;
    const char *action; /* allow, limit, deny or reject */
    const char *protocol, *port, *to, *source_port, *from;
    const char *direction; /* in, out or routed */
    const char *interface, *app, *log, *comment;
    bool v6;
    const char *way; /* as in the tuple: "in", "out_eth0", "in_eth0!out_eth1" */
    const char *source_app;
};

struct ufw_rules {
    struct ufw_rule *items;
    size_t count;
};

struct ufw {
    bool installed, active;
    const char *incoming, *outgoing; /* allow, deny or reject */
    struct ufw_rules rules;
};

/* What is NULL or false stays as it is. */
struct ufw_change {
    struct ufw_rules add, drop;
    const char *incoming, *outgoing;
    bool enable, disable;
};

/* From what follows "### tuple ###". */
struct ufw_rule ufw_read_rule(struct arena *a, const char *text);
void ufw_read_rules(struct arena *a, const char *text, struct ufw_rules *rules);
/* NULL reads as a fresh install's. */
void ufw_read_defaults(struct arena *a, const char *text, struct ufw *ufw);

struct ufw_rule ufw_allow(const char *port, const char *protocol);
/* As ufw's command line takes it. A rule's IPv4 and IPv6 halves read the same. */
const char *ufw_rule_text(struct arena *a, const struct ufw_rule *rule);
void ufw_rule_put(struct arena *a, json_t *object, const struct ufw_rule *rule);
bool ufw_rule_admits(const struct ufw_rule *rule);
/* Whether it speaks of this incoming port, for some sender or for all. */
bool ufw_rule_covers(const struct ufw_rule *rule, const char *port, const char *protocol);
/* Whether it names this port alone, so that deleting it touches no other. */
bool ufw_rule_is_only_for(const struct ufw_rule *rule, const char *port, const char *protocol);
bool ufw_rule_is_for_all(const struct ufw_rule *rule);

/* The first rule that settles the port for every sender, or NULL. */
const struct ufw_rule *ufw_decider(const struct ufw *ufw, const char *port, const char *protocol);
/* The first rule that lets some sender in, or NULL. */
const struct ufw_rule *ufw_opener(const struct ufw *ufw, const char *port, const char *protocol);
bool ufw_shuts(const struct ufw *ufw, const char *port, const char *protocol);

/* The rules that treat TCP port `to` as the ports in `from` are treated, so that a move widens nothing. */
struct ufw_change ufw_mirror(struct arena *a, const struct ufw *ufw, const struct words *from, const char *to);

/* Leaves out what is so already. */
struct ufw_change ufw_needed(struct arena *a, const struct ufw *ufw, const struct ufw_change *change);
struct ufw ufw_after(struct arena *a, const struct ufw *ufw, const struct ufw_change *change);
struct ufw_change ufw_inverse(const struct ufw *before, const struct ufw_change *change);
/* Arguments for ufw, parted by blanks, in an order that never shuts a port which ends up open. */
struct words ufw_commands(struct arena *a, const struct ufw_change *change);
/* The state, a line for each setting and rule. */
const char *ufw_listing(struct arena *a, const struct ufw *ufw);

void ufw_change_save(json_t *object, const struct ufw_change *change);
struct ufw_change ufw_change_load(struct arena *a, const json_t *object);
