/* How much memory a host uses. Every tool takes its figures from here. */
#pragma once

#include "transport/shell/survey.h"

#define MEMINFO_FILE "/proc/meminfo"
#define ZFS_CACHE_FILE "/proc/spl/kstat/zfs/arcstats"
#define MEMORY_FILES MEMINFO_FILE, ZFS_CACHE_FILE

struct memory {
    int64_t total_kb, cached_kb, zfs_cache_kb, swap_total_kb, swap_free_kb;
    int64_t
        available_kb; /* with ZFS's cache, which is given back on demand though the kernel counts it as used */
    int64_t used_pct;
};

/* Either text may be NULL. */
bool parse_memory(struct arena *a, const char *meminfo, const char *zfs_cache, struct memory *ret);
/* From a survey that wanted MEMORY_FILES. */
bool memory_seen(struct arena *a, const struct survey *s, struct memory *ret);
