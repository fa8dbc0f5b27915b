/* Which guests have left a node for its maintenance. Proxmox does not remember that, so opsgate's state does.
 */
#pragma once

#include "toolsets/proxmox/api/api.h"

/* From each VMID to {identity, shut_down}. `*ret` is NULL for a node that is not drained. */
bool drained_read(struct pve *p, const char *node, json_t **ret);
/* NULL ends it. */
bool drained_write(struct pve *p, const char *node, const json_t *guests);
