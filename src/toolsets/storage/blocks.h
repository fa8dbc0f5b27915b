/* A host's block devices and how they are stacked, from sysfs. */
#pragma once

#include "base/json.h"
#include "transport/survey.h"

struct block_list {
    struct block **items;
    size_t count;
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
    bool rotational, read_only;
    bool unlisted;      /* something names it, and sysfs does not show it */
    struct block *disk; /* of a partition */
    struct block_list partitions, holders;
    struct words links;

    /* Set by blocks_probe(). */
    bool probed, claimed;
    const char *unreadable;
    struct {
        struct signature *items;
        size_t count;
    } signatures;
};

struct blocks {
    struct block_list all;
    json_t *places; /* from each path and link to its place in `all` */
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
bool block_list_has(const struct block_list *list, const struct block *block);
/* Adds the device, its partitions and all that is stacked on them. */
void block_list_add_stack(struct arena *a, struct block_list *list, struct block *block);
