/* The first entries of a folder in some order. Memory grows with those kept, not with the folder. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

struct entry {
    const char *name;
    int64_t size, modified; /* a folder's size is that of all below it; -1 when not measured */
    int64_t hollow;         /* how much of a sparse file's size takes no space */
    int64_t inodes;         /* of a folder, when they were counted */
    uid_t uid;
    gid_t gid;
    mode_t mode;
    uint32_t name_room; /* the listing's own */
};

enum order { BY_SIZE, BY_NAME, BY_MODIFIED, BY_INODES };

struct listing {
    struct arena *arena;
    enum order order;
    size_t room, offered;
    struct entry **items; /* until listing_sort(), a heap with the last in order on top */
    size_t count;
};

/* Copies the entry, name and all, if it is among the first `room` so far. */
void listing_offer(struct listing *l, const struct entry *entry);
void listing_sort(struct listing *l);
