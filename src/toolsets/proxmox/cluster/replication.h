/* Storage replication. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

struct replication {
    size_t jobs;
    struct words faults, gaps;
};

/* For the guests of one node, or of all when that is NULL. It needs pve_resources() to have been read. */
struct replication replication_read(struct pve *p, const char *node);
/* The nodes that a guest is replicated to. None when that cannot be read. */
struct words replication_targets(struct pve *p, const struct guest *g);
