/* The free space of the filesystems that a change touches, as seen before it and after it. */
#pragma once

#include "gate/tool/call.h"

struct space {
    int64_t free, available; /* with and without what is kept for root */
    int64_t inodes;          /* that are free */
};

struct free_space {
    const struct host *host;
    struct words paths; /* one on each filesystem */
    struct space *before;
};

bool free_space_before(struct call *c, struct free_space *f);
/* Puts `filesystems` and `freed_bytes` into the result, and gives the latter in `*ret`. */
bool free_space_after(struct call *c, const struct free_space *f, int64_t expected_bytes, int64_t *ret);
