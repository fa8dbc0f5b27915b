/*
 * Deleting files that were listed first. Each is known by its inode, and goes only from inside the folder that
 * was listed, so neither a swapped link nor a newer file is caught. Nothing is written on the host.
 */
#pragma once

#include "gate/plan.h"
#include "toolsets/linux/free_space.h"
#include "toolsets/linux/mount_table.h"
#include "toolsets/linux/open_files.h"

#include <sys/stat.h>

#define REMOVAL_LIMIT 100000

struct found_file {
    const char *path;
    const char *inode, *birth; /* a birth time tells a new file from an old one whose inode it got */
    mode_t mode;
    int64_t links, size, disk_bytes, modified;
    bool is_mount; /* or on another filesystem in some other way; nothing below it is listed */

    const char *group;              /* set by the tool for those that go: the plan's line for it */
    const struct open_file *opened; /* after removal_find_holders() */
    int64_t frees;
};

struct found_files {
    struct found_file *items;
    size_t count;
};

struct removal {
    const struct host *host;
    struct words roots; /* resolved, and none below another; missing ones are passed over */
    struct mount_table mounts;
    struct found_files files; /* a folder comes before its content */
    struct open_files open;

    size_t count; /* of those that go; these two are set by removal_plan() */
    int64_t frees;
    struct free_space space;
};

/* removal.c */
/* Lists the roots and all below them. It follows no link and enters no other mount. */
bool removal_list(struct call *c, struct removal *r);
bool removal_run(struct call *c, struct removal *r);
bool removal_verify(struct call *c, struct removal *r);

/* removal_plan.c */
/* `protected.paths`, as spelt and as they resolve on the host. */
bool removal_protected_paths(struct call *c, const struct host *host, const char *const **ret);
void removal_find_holders(struct call *c, struct removal *r);
/* Adds the changes, the warnings and the facts for the files that have a group, and their holders as targets.
 */
bool removal_plan(struct call *c, struct removal *r);
