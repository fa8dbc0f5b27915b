/* The state of HA: of its guests, and of the daemons that act for them. */
#pragma once

#include "toolsets/proxmox/api/api.h"

struct ha {
    size_t guests;
    struct words faults, gaps;
    bool busy; /* it is moving, starting or stopping a guest */
};

/* For one node, or for all when that is NULL. It needs pve_resources() to have been read. */
struct ha ha_read(struct pve *p, const char *node);
