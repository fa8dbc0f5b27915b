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
};

/* settings_sysctl.c */
step sysctl_resolve, sysctl_plan, sysctl_run, sysctl_verify;

/* settings_swap.c */
step swap_resolve, swap_plan, swap_run, swap_verify;

/* settings.c. Puts the change and its undo into the plan, and gives the undo's arguments. */
json_t *setting_describe(struct call *c, const struct setting_args *a, const char *what);
/* Says so, or fails, by what the host has `now`. */
bool setting_confirm(struct call *c, const struct setting_args *a, const char *what, const char *now);
