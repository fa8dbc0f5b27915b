/* A host's block devices and how they are stacked, from sysfs. */
#pragma once

#include "base/json.h"
#include "base/lookup.h"
#include "transport/shell/survey.h"

struct block_list {
    struct block **items;
    size_t count;
};

/* Each device once, in the order of arrival. */
struct block_set {
    struct block_list list;
    struct lookup seen;
};

struct membership {
    const struct array *array;
    const struct member *member;
};

struct signature {
    const char *type, *uuid, *label;
};

struct block {
    const char *name, *path;
    const char *number; /* major:minor */
    const char *model, *serial, *firmware, *wwid, *controller;
    const char *mapping;      /* device-mapper's kind: LVM, CRYPT, mpath */
    const char *backing_file; /* of a loop device */
    int64_t size_bytes, logical_block_size, physical_block_size, partition, namespace_id;
    bool rotational, read_only, in_btrfs;
    bool unlisted;      /* something names it, and sysfs does not show it */
    struct block *disk; /* of a partition */
    struct block_list partitions, holders;
    struct block_list beneath; /* those that it is a holder of */
    struct block_list *paths;  /* see block_paths() */
    struct words links;

    /* Set by layout_seen(). */
    const struct array *array; /* that this device is */
    struct {
        struct membership *items;
        size_t count;
    } memberships;

    /* Set by blocks_probe(). */
    bool claimed;
    int64_t writer; /* a process that has it open for writing, or 0 */
    const char *unreadable;
    struct {
        struct signature *items;
        size_t count;
    } signatures;
};

struct blocks {
    struct block_list all;
    struct lookup by_path; /* and by link */
    bool links_unseen;
};

void blocks_want(struct survey *s);
struct blocks blocks_seen(struct arena *a, const struct host *host, const struct survey *s);
/* By kernel name, path or link. NULL when there is none. */
struct block *blocks_find(struct arena *a, const struct blocks *blocks, const char *name);
/* As blocks_find(), but a device that is not there is added as `unlisted`. */
struct block *blocks_ensure(struct arena *a, struct blocks *blocks, const char *name);
/* Reads signatures and kernel claims, in one round trip. What cannot be read gets `unreadable`. */
void blocks_probe(struct work *w, const struct host *host, const struct block_list *list);

/* A whole disk, and not an array, a mapping or memory. */
bool block_is_disk(const struct block *block);
bool block_is_nvme(const struct block *block);
/* A name that stays with the hardware across boots: the serial, with namespace and partition. Else the path. */
const char *block_identity(struct arena *a, const struct block *block);
/* "/dev/sdb (serial X, 1.8 TiB)" */
const char *block_label(struct arena *a, const struct block *block);
/* The disk of a partition, else the device itself. */
const struct block *block_whole(const struct block *block);
/* A drive with two cables shows twice. The device itself comes first. */
struct block_list block_paths(struct arena *a, const struct block *block);
/* Whether it was new. NULL is passed over. */
bool block_set_add(struct arena *a, struct block_set *set, struct block *block);
void block_set_add_all(struct arena *a, struct block_set *set, const struct block_list *more);
/* The devices, their partitions and all that is stacked on them. */
struct block_list block_stack(struct arena *a, const struct block_list *bottom);
