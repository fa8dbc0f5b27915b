/* What clone_guest, create_guest and restore_backup share: a guest that is not there yet. */
#pragma once

#include "toolsets/proxmox/guests/change.h"

#define VMID_LIMITS .min = 100, .max = 999999999

/* Makes it a target. With `vmid` 0, it takes the first that is free and not protected. `name` may be NULL. */
bool new_guest_resolve(struct pve *p, const char *type, const char *node, int64_t vmid, const char *name,
                       struct guest *ret);
bool new_guest_plan(struct pve *p, const struct guest *g);
/* Creates or restores it. */
bool new_guest_send(struct pve *p, const struct guest *g, const json_t *fields);
/* Sees that it is there and whole. */
bool new_guest_verify(struct pve *p, struct guest *g);
