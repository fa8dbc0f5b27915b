/*
 * Deleting files that were listed first. Each is known by its inode, and goes only from inside the folder that
 * was listed, so neither a swapped link nor a newer file is caught. Nothing is written on the host.
 */
#pragma once

#include "gate/tool/plan.h"
#include "host/mount_table.h"
#include "toolsets/linux/space/free_space.h"
#include "toolsets/linux/space/open_files.h"

#include <sys/stat.h>

/* A file as the listing meets it. Its texts last only for the look at it. */
struct found_file {
    const char *path;
    const char *inode, *birth; /* a birth time tells a new file from an old one whose inode it got */
    mode_t mode;
    int64_t links, size, disk_bytes, modified;
    bool is_mount; /* or on another filesystem in some other way; nothing below it is listed */
};

/* One that is kept for the plan. A folder that has run out of inodes holds very many, so it is packed. */
struct listed_file {
    const char *folder;
    const char *group; /* for those that go: the plan's line for it */
    int64_t size, disk_bytes, modified;
    uint32_t links;
    uint16_t mode;
    bool is_open : 1, frees : 1; /* after removal_find_holders() and removal_plan() */
    char name[];                 /* and after it the inode and the birth time */
};

struct listed_files {
    struct listed_file **items;
    size_t count;
};

struct removal {
    const struct host *host;
    struct words roots; /* resolved, and none below another; missing ones are passed over */
    /* Sees every file, and sets `*ret_keep` for one that may go. A failure ends the plan. */
    bool (*look)(struct call *c, void *context, struct arena *scratch, const struct found_file *file,
                 bool *ret_keep);
    void *context;

    struct mount_table mounts;
    struct words other_mounts;  /* below the roots */
    struct listed_files files;  /* by folder, so that a folder comes before its content */
    const char *first_unlisted; /* when one plan cannot hold them all */
    size_t unlisted;
    struct open_files open;
    struct lookup open_by_inode;

    size_t count; /* of those that go; these two are set by removal_plan() */
    int64_t frees;
    struct free_space space;
};

/* removal.c */
const char *listed_path(struct arena *a, const struct listed_file *file);
const char *listed_inode(const struct listed_file *file);
const char *listed_birth(const struct listed_file *file);
/* Lists the roots and all below them. It follows no link and enters no other mount. */
bool removal_list(struct call *c, struct removal *r);
const char *removal_root_of(const struct removal *r, const char *path);
/* The kept folder at that path, or NULL. */
struct listed_file *removal_folder(struct arena *a, const struct removal *r, const char *path);
bool removal_run(struct call *c, struct removal *r);
bool removal_verify(struct call *c, struct removal *r);

/* removal_plan.c */
void removal_find_holders(struct call *c, struct removal *r);
/* One process that has it open, or NULL. */
const struct open_file *removal_holder(const struct removal *r, const struct listed_file *file);
/* Adds the changes, warnings and facts for the files that have a group, and their holders as targets. */
bool removal_plan(struct call *c, struct removal *r);
