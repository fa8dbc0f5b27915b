/* ZFS pools, as arrays: read from what zpool prints, and changed with it. */
#pragma once

#include "toolsets/storage/layout.h"

/* The vdevs that have redundancy. */
#define ZFS_GROUPS "mirror", "mirror-[0-9]*", "raidz[1-3]", "raidz[1-3]-[0-9]*", "draid[1-3]:*"

/* `for_change` adds what only a change needs, and is slow on a large pool: its datasets and device ids. */
void zfs_want(struct survey *s, bool for_change);
/* False when the survey shows that there is no pool to read. */
bool zfs_may_run(const struct host *host, const struct survey *s);
/* Whether ZFS runs, with or without pools. The layout needs LAYOUT_ZFS. */
bool zfs_answers(const struct layout *layout);
/* Adds the imported pools to the layout. False when ZFS runs and does not answer. */
bool zfs_read(struct layout *layout);
/* Adds the pools in the text of `zpool status`. `ids` is the same with -g, or NULL. */
void zfs_parse_status(struct layout *layout, const char *status, const char *ids);
/* A count or a size as ZFS prints it: 12, 1.5K, 3.62T. -1 for anything else. */
int64_t zfs_number(const char *text);
/* Whether any drive works in the slot that starts with this member. A slot's members stand together. */
bool zfs_slot_works(const struct array *pool, const struct member *first);
/* Whether ZFS was given the whole disk of this partition, and laid it out itself. */
bool zfs_owns_disk(const struct block *partition);
/* Blocks the plan unless the pool can move `old` to a device of that size. */
void zfs_judge_replacement(struct call *c, const struct array *pool, const struct member *old,
                           int64_t new_bytes);
/* A pool remembers the name that it was given, and a kernel name does not last. That one is the last resort. */
const char *zfs_lasting_name(const struct block *block);

/* The back end's `judge` and `create`. */
void zfs_judge_design(struct call *c, const struct array_design *design);
bool zfs_create(struct layout *layout, const struct array_design *design);
/* Makes a target of the folder that a new pool will cover, and blocks the plan if that holds anything. */
bool zfs_plan_mountpoint(struct call *c, const struct layout *layout, struct array_design *design);
