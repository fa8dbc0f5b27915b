/* Protection follows a guest into the other toolsets, which know it only by a number, a unit or a file. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* Fails when the token cannot see what the protected list asks about, so that a change cannot be judged. */
MUST_CHECK bool protection_is_visible(struct pve *p);
/* The same for a read, which needs it only under `protected.reads: deny`. */
MUST_CHECK bool protection_allows_reads(struct pve *p);
/* Fails when the protected list has names, and the cluster's list has none for this guest. */
MUST_CHECK bool guest_is_identifiable(struct pve *p, const struct guest *g);
/* Fails when `protected.hosts` may mean a node by its address, and the token cannot read the addresses. */
MUST_CHECK bool nodes_are_identifiable(struct pve *p);
/* Adds the protected hosts whose names are this node's with a domain. */
void protection_add_long_names(struct pve *p, const char *node, struct words *aliases);

/* Makes affected targets of the protected guests on a node, or in the whole cluster when `node` is NULL. */
bool protection_add_guests(struct pve *p, const char *node);
/* For a VMID that the cluster does not list. Fails when a guest has it, unseen, and may be protected. */
bool protection_add_unlisted(struct pve *p, const char *id);
/* The toolset's `widen`. */
bool protection_widen(struct call *c, const struct target *target);
