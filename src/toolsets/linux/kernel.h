/* Parsers for the kernel's text files. Each takes NULL for a file that is missing. */
#pragma once

#include "base/text.h"

struct memory {
    int64_t total_kb, available_kb, cached_kb, swap_total_kb, swap_free_kb;
    int64_t used_pct;
};

bool parse_meminfo(struct arena *a, const char *text, struct memory *ret);
bool parse_loadavg(struct arena *a, const char *text, double ret[3]);
/* The number of `cpuN` lines in /proc/stat. */
int count_cpus(const char *stat);
/* A value of os-release, without its quotes. */
const char *os_release_value(struct arena *a, const char *text, const char *key);

struct process_stat {
    int64_t pid, parent, cpu_ticks, threads, start_ticks;
    const char *name;
    char state;
};

bool parse_process_stat(struct arena *a, const char *text, struct process_stat *ret);

struct mount {
    const char *source, *path, *type, *options;
};

struct mounts {
    struct mount *items;
    size_t count;
};

/* /proc/mounts or fstab. */
struct mounts parse_mounts(struct arena *a, const char *text);
bool mount_has_option(struct arena *a, const struct mount *mount, const char *option);

/* An address as /proc/net writes it, in hex words of the host's byte order. NULL when it is none. */
const char *parse_proc_address(struct arena *a, const char *hex, size_t length, bool big_endian);
