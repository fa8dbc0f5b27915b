/*
 * Guests that the cluster's list leaves out. An access rule on a guest or its pool replaces the role that the
 * token inherits, so VM.Audit on /vms does not show that the list is whole.
 */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* Whether a guest has this VMID and is not listed. It needs pve_resources() to have been read. */
bool guest_is_unlisted(struct pve *p, int64_t vmid, bool *ret);
/* Why the list may lack a guest, as a sentence; NULL when it is whole. */
const char *guests_gap(struct pve *p);
