/* The mounts that need a device, and the exports that lie on a mount, without a search of each table. */
#pragma once

#include "toolsets/storage/layout.h"

struct need {
    const struct mount_table *table; /* the layout's mounts, swaps or boot_mounts */
    const struct mounted *mount;
    const char *as; /* "mounted at", "the external log of" or "the realtime device of" */
    size_t order;
};

struct needs {
    struct need *items;
    size_t count;
};

/* In the order of their tables. A UUID or a label without a link counts once the device is probed. */
struct needs needs_of(struct layout *layout, const struct block *block);
bool mount_is_of(struct layout *layout, const struct mounted *mount, const struct block *block);
/* The exported paths at or below it, but not those on another mount further down. */
struct words exports_on(struct layout *layout, const struct mounted *mount);
