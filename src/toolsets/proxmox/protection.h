/* Protection follows a guest into the other toolsets, which know it only by a number, a unit or a file. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* Makes bystanders of the protected guests on a node, or in the whole cluster when `node` is NULL. */
bool protection_add_guests(struct pve *p, const char *node);
/* For a VMID that the cluster does not list. Fails when a guest has it, unseen, and may be protected. */
bool protection_add_unlisted(struct pve *p, const char *id);
/* The toolset's `widen`. */
bool protection_widen(struct call *c, const struct target *target);
