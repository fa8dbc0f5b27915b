#include "host/memory.h"

#include "host/kernel.h"

static int64_t kb_of(struct arena *a, const char *meminfo, const char *key)
{
    return amount_in(text_value(a, meminfo, key, ':'), 48);
}

bool parse_memory(struct arena *a, const char *meminfo, const char *zfs_cache, struct memory *ret)
{
    /* A row of the cache's file is a name, a type and a value. */
    struct words size = text_split(a, text_value(a, zfs_cache, "size", ' '), " ");

    *ret = (struct memory){.total_kb = kb_of(a, meminfo, "MemTotal"),
                           .cached_kb = kb_of(a, meminfo, "Cached"),
                           .zfs_cache_kb = size.count == 2 ? amount_in(size.items[1], 58) / 1024 : 0,
                           .swap_total_kb = kb_of(a, meminfo, "SwapTotal"),
                           .swap_free_kb = kb_of(a, meminfo, "SwapFree")};
    if (!ret->total_kb || !text_value(a, meminfo, "MemAvailable", ':'))
        return false;
    ret->available_kb = MIN(kb_of(a, meminfo, "MemAvailable") + ret->zfs_cache_kb, ret->total_kb);
    ret->used_pct = (100 * (ret->total_kb - ret->available_kb) + ret->total_kb / 2) / ret->total_kb;
    return true;
}

bool memory_seen(struct arena *a, const struct survey *s, struct memory *ret)
{
    return parse_memory(a, survey_file(s, MEMINFO_FILE), survey_file(s, ZFS_CACHE_FILE), ret);
}
