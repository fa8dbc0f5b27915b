/* Parsers for the kernel's text files. Each takes NULL for a file that is missing. */
#pragma once

#include "base/lookup.h"

/* A count that a host reports, held between 0 and 2^bits, so that its sums and products cannot overflow. */
int64_t amount_in(const char *text, int bits);

struct memory {
    int64_t total_kb, available_kb, cached_kb, swap_total_kb, swap_free_kb;
    int64_t used_pct;
};

bool parse_meminfo(struct arena *a, const char *text, struct memory *ret);
bool parse_loadavg(struct arena *a, const char *text, double ret[3]);
/* In seconds; 0 when it is not known. */
double parse_uptime(const char *text);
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
/* The services in a process's `cgroup`: the system's first, and then any that run within it. */
struct words parse_cgroup_services(struct arena *a, const char *text);

struct mount {
    const char *source, *path, *type, *options;
};

struct mounts {
    struct mount *items;
    size_t count;
};

/* /proc/mounts or fstab. */
struct mounts parse_mounts(struct arena *a, const char *text);
/* At each path, the one on top. */
struct lookup mounts_by_path(struct arena *a, struct mounts mounts);
bool mount_has_option(struct arena *a, const struct mount *mount, const char *option);

/* An address as /proc/net writes it, in hex words of the host's byte order. NULL when it is none. */
const char *parse_proc_address(struct arena *a, const char *hex, size_t length, bool big_endian);
