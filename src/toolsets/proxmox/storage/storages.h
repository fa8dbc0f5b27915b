/* Storages and what they hold. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* A part that is not set selects all. */
struct volume_query {
    const char *node, *storage, *content;
    int64_t vmid;
};

struct volumes {
    json_t *rows; /* as the server gave them, newest first, with `storage`, and `node` unless it is shared */
    struct words gaps; /* why there may be more */
    bool unread;       /* one of them is a storage that gave no list */
};

/* The rows of /cluster/resources for the query, a shared storage once, with the nodes that cannot use it under
 * `unavailable_on`. An unknown name fails with the candidates. */
json_t *storages_find(struct pve *p, const struct volume_query *query);
/* NULL when the token sees none. It needs pve_resources() to have been read. */
const json_t *storage_row(const struct pve *p, const char *node, const char *storage);
/* Whether its last verification failed. */
bool backup_is_damaged(const json_t *volume);
/* Fails with the candidates unless the node can put `content` there. */
bool storage_check(struct pve *p, const char *node, const char *storage, const char *content);
bool volumes_list(struct pve *p, const struct volume_query *query, struct volumes *ret);
/* The row for a volume ID, or NULL after a failure that names the candidates. `node` may be NULL. */
const json_t *volume_find(struct pve *p, const char *node, const char *volid, const char *content);
