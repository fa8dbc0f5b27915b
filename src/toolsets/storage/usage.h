/* The one in-use check, and how disks and arrays become the targets of a plan. */
#pragma once

#include "gate/plan.h"
#include "toolsets/storage/site.h"

enum use_kind {
    USE_LIVE = 1, /* the running system holds it */
    USE_AT_BOOT,  /* the next boot needs it */
    USE_UNKNOWN,  /* evidence that could not be read */
    USE_DORMANT,  /* it holds data that nothing uses now */
};

struct use {
    enum use_kind kind;
    const char *what; /* a sentence */
    const char *mount_path;
    const struct array *array;
};

struct uses {
    struct use *items;
    size_t count;
};

/* Of the device, its partitions and all above them. Signatures and claims count once they are probed. */
struct uses uses_of(struct site *site, struct block *block);
/* Probes the devices and all above them; for xiRAID it asks about metadata that wipefs does not know. */
void usage_probe(struct site *site, const struct block_list *list);
bool mount_is_of(struct site *site, const struct mounted *mount, const struct block *block);

enum dormant_data { DORMANT_BLOCKS, DORMANT_WARNS, DORMANT_IS_KEPT };

/* Blocks the plan unless nothing uses the devices. What rests on them becomes a bystander. */
void plan_require_unused(struct call *c, struct site *site, const struct block_list *list,
                         enum dormant_data dormant);
void plan_require_one_unused(struct call *c, struct site *site, struct block *block, enum dormant_data dormant);

/* Both also bind the plan to the target's identity. */
struct target *target_disk(struct call *c, struct site *site, const struct block *block);
struct target *target_array(struct call *c, struct site *site, const struct array *array);
/* For a change to a pool, whose site was loaded with SITE_DATASETS. */
void plan_require_datasets_seen(struct call *c, const struct array *array);
/* To write to a device is to write to the arrays and disks beneath it, so their protection applies. */
void target_carriers(struct call *c, struct site *site, struct block *block);
/* The disk that `id` is or lies on, as a target. NULL on failure. */
const struct block *resolve_whole_disk(struct call *c, const struct host *host, const char *id);
void put_disk_identity(json_t *row, const struct block *block);
/* Whether protection keeps it out of a list. */
bool disk_is_hidden(struct call *c, const struct block *block);
bool array_is_hidden(struct call *c, const struct array *array);

/* Turns a failure to find something into a blocker. False for any other failure. */
bool plan_block_if_missing(struct call *c);
/* After a failed `run`: when only the reply was lost, `verify` may still see the change. */
bool read_back(struct call *c, void *args, step *verify);
