/* How far a partition can grow where it lies. Pure functions of what partition_look.sh printed. */
#pragma once

#include "base/text.h"

/* In the disk's own sectors. */
struct table_entry {
    int64_t number, start, size;
};

struct partition {
    const char *disk; /* NULL when the device is no partition */
    const char *table;
    int64_t sector_size;
    struct table_entry own;      /* has a `number` when the table is understood */
    struct table_entry extended; /* has one when it holds this partition */
    int64_t bytes;               /* as the kernel has it */
    int64_t most_bytes;
    const char *limit; /* what stops it there, to follow "since" */
};

struct partition partition_read(struct arena *a, const char *text);
/* The smallest size of at least `bytes` that it can take, ending on a whole MiB where there is room. */
int64_t partition_fit(const struct partition *p, int64_t bytes);
/* For partition_grow.sh. */
const char *const *partition_arguments(struct arena *a, const struct partition *p, int64_t bytes);
