/* Parsers for the kernel's text files. Each takes NULL for a file that is missing. */
#pragma once

#include "base/lookup.h"

/* A count that a host reports, held between 0 and 2^bits, so that its sums and products cannot overflow. */
int64_t amount_in(const char *text, int bits);

bool parse_loadavg(struct arena *a, const char *text, double ret[3]);
/* In seconds; 0 when it is not known. */
double parse_uptime(const char *text);
/* The number of `cpuN` lines in /proc/stat. */
int count_cpus(const char *stat);
/* A value of os-release, without its quotes. */
const char *os_release_value(struct arena *a, const char *text, const char *key);

#define TICKS_PER_SECOND 100 /* fixed in the kernel's interface */

struct process_stat {
    int64_t pid, parent, cpu_ticks, threads, start_ticks;
    const char *name;
    char state;
};

bool parse_process_stat(struct arena *a, const char *text, struct process_stat *ret);
/* The services in a process's `cgroup`: the system's first, and then any that run within it. */
struct words parse_cgroup_services(struct arena *a, const char *text);
/* "nginx (pid 812, nginx.service)". The name and the unit may be NULL. */
const char *process_label(struct arena *a, const char *name, int64_t pid, const char *unit);

/* An address as /proc/net writes it, in hex words of the host's byte order. NULL when it is none. */
const char *parse_proc_address(struct arena *a, const char *hex, size_t length, bool big_endian);
