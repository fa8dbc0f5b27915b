/* A disk's partition table, read and copied with sfdisk, and what a copy lacks before it can boot. */
#pragma once

#include "toolsets/storage/layout.h"

struct partition {
    int64_t number, size_bytes;
    const char *type;
    bool bootable;
    bool rebuilt; /* an array will fill its copy */
};

struct partition_table {
    struct block *disk;
    const char *label;  /* gpt or dos */
    const char *script; /* for sfdisk, without the identifiers and the disk's end */
    int64_t needed_bytes;
    struct {
        struct partition *items;
        size_t count;
    } partitions;
};

bool partition_table_read(struct layout *layout, struct block *disk, struct partition_table *ret);
bool partition_table_copy(struct layout *layout, const struct partition_table *table, const struct block *to);
/* The partition with that number, or NULL. */
struct block *partition_of(const struct block *disk, int64_t number);
/* The name that it has, or will have. */
const char *partition_path(struct arena *a, const struct block *disk, int64_t number);
bool partition_is_for_boot(const struct partition *partition);
/* Whether it only holds MBR's logical partitions. */
bool partition_is_extended(const struct partition *partition);
/* What a person must still do for the host to boot from the copy. Empty when the original has no part in
 * booting. */
struct words bootloader_steps(struct layout *layout, const struct partition_table *table,
                              const struct block *copy);
