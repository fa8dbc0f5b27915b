/* The actions of system_configure. Each setting holds at once, and after a reboot. */
#pragma once

#include "gate/tool/plan.h"
#include "host/files/file_edit.h"

struct setting_args {
    const struct host *host;
    const char *action, *name, *value;

    const char *before;
    struct file_edit file; /* that goes with the setting, if one does */
    struct swap *swap;
    struct relabelings *labels;
};

/* sysctl.c */
step sysctl_resolve, sysctl_plan, sysctl_run, sysctl_verify;

/* swap.c */
step swap_resolve, swap_plan, swap_run, swap_verify;

/* selinux.c */
step boolean_resolve, boolean_plan, boolean_run, boolean_verify, port_resolve, port_plan, port_run, port_verify;
/* Runs a read that starts with selinux_on.sh, and gives what it printed. */
MUST_CHECK bool selinux_ask(struct call *c, const struct host *host, struct command command, const char **ret);

/* labels.c */
step labels_resolve, labels_plan, labels_run, labels_verify;

/* settings.c. Puts the change and its undo into the plan, and gives the undo's arguments. */
json_t *setting_describe(struct call *c, const struct setting_args *a, const char *what);
/* Says so, or fails, by what the host has `now`. */
bool setting_confirm(struct call *c, const struct setting_args *a, const char *what, const char *now);
