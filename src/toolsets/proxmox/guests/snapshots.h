#pragma once

#include "toolsets/proxmox/guests/guests.h"

struct snapshots {
    json_t *rows;       /* oldest first */
    const char *parent; /* the one that the guest's present state comes from */
};

bool snapshots_list(struct pve *p, const struct guest *g, struct snapshots *ret);
/* Whether its storage can take one; `if_untold` when Proxmox does not say. */
bool snapshots_possible(struct pve *p, const struct guest *g, bool if_untold);
/* Ties the plan to a snapshot that must exist, and gives its row. NULL on failure. */
const json_t *snapshot_plan_existing(struct subject *s, const char *name, struct snapshots *all);
const char *syntax_pve_snapshot(const char *text);
