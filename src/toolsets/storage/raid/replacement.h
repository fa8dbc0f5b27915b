/* What replacing one drive comes to: the members that leave, and where each goes on the new drive. */
#pragma once

#include "toolsets/storage/raid/partition_table.h"

struct move {
    const struct array *array;
    struct member leaving;
    const struct partition *partition; /* of the copied table; NULL when the drive goes in as it is */
};

struct replacement {
    struct layout *layout;
    struct block *drive;
    struct block *old_disk;       /* when its partitions are members, and it is still there */
    struct partition_table table; /* without a `disk` when none is copied */
    struct {
        struct move *items;
        size_t count;
    } moves;
    struct words left_behind; /* a sentence for each partition that stays empty */
};

/* `old` and `new` are as the caller named them. */
bool replacement_find(struct layout *layout, const struct array *array, const char *old, const char *new,
                      struct replacement *ret);
