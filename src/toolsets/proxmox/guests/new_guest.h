/* What clone_guest, create_guest and restore_backup share: a guest that is not there yet. */
#pragma once

#include "toolsets/proxmox/guests/change.h"

#define VMID_LIMITS .min = 100, .max = 999999999
#define POOL_FIELD(args) FIELD(args, pool), .syntax = syntax_pve_pool, .help = "That it joins."

/* Makes it a target. With `vmid` 0, it takes the first that is free and not protected. `name` and `pool` may be
 * NULL. */
bool new_guest_resolve(struct pve *p, const char *type, const char *node, int64_t vmid, const char *name,
                       const char *pool, struct guest *ret);
/* Blocks the plan for what a config holds that Proxmox lets no token, or not this one, give to a new guest. */
void new_guest_judge_copy(struct pve *p, const struct guest *g, const json_t *config);
bool new_guest_plan(struct pve *p, const struct guest *g);
/* Creates or restores it. */
bool new_guest_send(struct pve *p, const struct guest *g, json_t *fields);
/* Sees that it is there and whole. */
bool new_guest_verify(struct pve *p, struct guest *g);
