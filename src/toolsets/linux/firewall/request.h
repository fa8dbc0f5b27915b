/* A call of firewall_manage. */
#pragma once

#include "host/files/file_edit.h"
#include "host/firewall/steps.h"

struct firewall_args {
    const struct host *host;
    const char *action, *port, *protocol, *from, *rule, *firewall, *chain;

    struct traffic traffic;
    enum effect effect; /* of the new rule; EFFECT_NONE to delete one */
    struct firewalls all;
    const struct firewall *chosen; /* NULL when there is none to tell */
    struct rule_steps steps;
    struct {
        struct file_edit *items;
        size_t count;
    } files;
    bool outlasts_reboot;
};

/* choice.c. Chooses the firewall, and fills in the steps. */
bool firewall_choose_steps(struct call *c, struct firewall_args *a);

/* cautions.c. What the approver must know beyond the rule itself. */
void firewall_weigh(struct call *c, const struct firewall_args *a);
/* Sets `outlasts_reboot`, and warns when it does not. */
void firewall_weigh_boot(struct call *c, struct firewall_args *a);
