/* What the token may do. Proxmox often answers a missing privilege with a shorter list, not a refusal. */
#pragma once

#include "toolsets/proxmox/api/api.h"

/* /access/permissions. NULL on failure. */
json_t *pve_permissions(struct pve *p);
/* Adds one path to them, since they leave out a path on which the token has nothing. */
bool permissions_look_at(struct pve *p, const char *path);
bool privilege_reaches_below(const json_t *permissions, const char *path, const char *privilege);
bool privilege_held(const json_t *permissions, const char *path, const char *privilege);
bool privilege_held_anywhere(const json_t *permissions, const char *privilege);
/*
 * Why a list of `things` may be short, as a sentence; NULL when the token holds `privilege` on all under
 * `path`.
 */
const char *privilege_gap(struct pve *p, const char *things, const char *path, const char *privilege);
/* Sets the message for a list of `count` things. With a gap, it never says that there are none. */
void say_listed(struct call *c, size_t count, const char *thing, const char *gap);
