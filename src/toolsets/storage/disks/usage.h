/* The one in-use check. */
#pragma once

#include "toolsets/storage/targets.h"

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
    struct membership in; /* when the use is that of a member */
};

struct uses {
    struct use *items;
    size_t count;
};

/* Of the device, its partitions and all above them. Signatures and claims count once they are probed. */
struct uses uses_of(struct layout *layout, struct block *block);
/* The same for a list of many disks: after the first few, it does not look further up. */
struct uses first_uses_of(struct layout *layout, struct block *block);
/* Probes the devices and all above them; for xiRAID it asks about metadata that wipefs does not know. */
void usage_probe(struct layout *layout, const struct block_list *list);

enum dormant_data { DORMANT_BLOCKS, DORMANT_WARNS, DORMANT_IS_KEPT };

/* Blocks the plan unless nothing uses the devices. What rests on them becomes an affected target. */
void plan_require_unused(struct call *c, struct layout *layout, const struct block_list *list,
                         enum dormant_data dormant);
void plan_require_one_unused(struct call *c, struct layout *layout, struct block *block,
                             enum dormant_data dormant);
