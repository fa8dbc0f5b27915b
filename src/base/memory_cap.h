/* How much memory the system lets this process have. */
#pragma once

#include "base/common.h"

struct memory_cap {
    int64_t bytes;
    bool of_address_space; /* a ulimit, under which memory counts even if it is never touched */
};

/* `root` stands before /proc and /sys. */
struct memory_cap memory_cap_find(const char *root);
