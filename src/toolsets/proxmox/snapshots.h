#pragma once

#include "toolsets/proxmox/guests.h"

struct snapshots {
    json_t *rows;       /* oldest first */
    const char *parent; /* the one that the guest's present state comes from */
};

bool snapshots_list(struct pve *p, const struct guest *g, struct snapshots *ret);
/* False only when Proxmox says that its storage cannot take one. */
bool snapshots_possible(struct pve *p, const struct guest *g);
