#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* Puts what waits for a restart under `pending`, and tells whether anything does. */
bool guest_put_pending(struct pve *p, const struct guest *g);
