/* Moving one guest to another node, for migrate_guest and node_maintenance. */
#pragma once

#include "toolsets/proxmox/guests/change.h"

struct migration {
    struct pve *p;
    struct guest g;        /* read already */
    const char *storage;   /* for its local disks; NULL keeps their storage's name */
    const json_t *preview; /* Proxmox's own, where it has one */
};

bool migration_preview(struct migration *m, const char *to);
/* Why it cannot go there, as sentences. */
struct words migration_obstacles(const struct migration *m, const char *to);
/* Warns of what is copied, and makes targets of the guests that HA moves with it. */
bool migration_plan(const struct migration *m);
/* The VMIDs of those guests. */
struct words migration_companions(const struct migration *m);
/* Whether a disk in its config is on a storage of its node alone. */
bool migration_disk_is_local(const struct migration *m, const char *key);

bool migration_send(struct migration *m, const char *to);
/* Sees it there, in the state that it had. */
bool migration_verify(struct migration *m, const char *to);
