/* ZFS datasets and their snapshots, as `zfs list` gives them. */
#pragma once

#include "transport/shell/host.h"

/* A number that ZFS does not give is -1. */
struct dataset {
    const char *name;       /* tank/home, or tank/home@monday */
    const char *owner;      /* the filesystem or volume: the name up to any @ */
    const char *snapshot;   /* what follows the @; NULL for a filesystem or a volume */
    const char *identity;   /* tells it from an earlier one of its name */
    const char *origin;     /* the snapshot that it is a clone of, or NULL */
    const char *mountpoint; /* NULL unless it is a path */
    int64_t used_bytes, referenced_bytes, snapshot_bytes, holds;
    int64_t created; /* seconds, or 0 */
};

struct datasets {
    struct dataset *items;
    size_t count;
};

/* `top` and all below it, or all when it is NULL. Fails with ERR_NOT_FOUND when there is no such dataset. */
bool datasets_list(struct work *w, const struct host *host, const char *top, struct datasets *ret);
