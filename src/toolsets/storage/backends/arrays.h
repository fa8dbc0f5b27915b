/* RAID arrays, and the one interface that md, xiRAID and ZFS stand behind. */
#pragma once

#include "host/health.h"
#include "toolsets/storage/disks/blocks.h"

struct layout;

enum process { PROCESS_NONE, PROCESS_INIT, PROCESS_RECON, PROCESS_CHECK, PROCESS_RESHAPE };

struct device_errors {
    int64_t read, write, checksum;
};

struct member {
    struct block *block; /* NULL for an empty slot */
    int64_t slot;        /* -1 without one */
    const char *state;   /* online, offline, faulty, rebuilding, spare, journal, or the back end's own word */
    bool has_errors;     /* md keeps it in, and notes the blocks that it could not write */

    /* In a pool. */
    const char *name, *id; /* the path that ZFS knows, and what its commands take */
    const char *vdev;
    const char *use; /* data, or zpool's heading: logs, special, dedup, cache, spares */
    struct device_errors counts;
    bool being_replaced;
};

/* A pool's latest scrub or resilver. ZFS remembers no earlier one. A number that it does not give is -1. */
struct scan {
    enum process process;
    const char *state; /* none, running, paused, cancelled, finished, unknown */
    int64_t at;        /* seconds, or 0 */
    int64_t errors, repaired_bytes;
    int percent;
    bool errors_only; /* a scrub of the blocks that are known to be damaged, and of no others */
};

struct array {
    const struct backend *backend;
    const char *name, *uuid, *level;
    struct block *block; /* a pool's is no device */
    struct words states; /* in xiRAID's words, on md too */
    int64_t size_bytes, strip_kib, slots, missing, mismatches;
    int64_t data_drives; /* in one stripe; 0 when it is not striped */
    int64_t member_bytes;
    enum process running;
    int percent; /* of what is running; -1 when not known */
    bool frozen, check_cut_short;
    struct {
        struct member *items;
        size_t count;
    } members;
    json_t *tuning;  /* under the names of raid_modify_performance */
    json_t *details; /* the back end's own fields */

    /* Of a pool. */
    struct scan scan;
    int64_t used_bytes; /* -1 when not known */
    struct words datasets, mountpoints;
    bool datasets_unseen; /* only those that are mounted are known */
};

struct level {
    const char *name;
    int64_t min_drives, min_group; /* a level with `min_group` is made of groups */
    int64_t parity;                /* in a group */
};

struct array_design {
    const char *name, *level, *block_size, *sparepool;
    int64_t group_size, synd_cnt, strip_size, memory_limit;
    struct block_list drives;
    const char *mountpoint; /* of a pool */
};

struct restoration {
    const char *name; /* NULL for all */
    bool from_backup;
    const char *backup_file;
};

/* The functions that change something only send the change; the caller reads the state back. ZFS has
 * only create, start, stop and replace. */
struct backend {
    const char *name;
    const struct level *levels;   /* ends with {0} */
    const char *const *arguments; /* those that it honours, of all that only one back end has */
    bool scrubs, restores_backups;
    bool copies_live_drives; /* a drive that works stays in until its replacement is whole */
    /* Blocks the plan for each of its own rules that the design breaks. */
    void (*judge)(struct call *c, const struct array_design *design);
    bool (*create)(struct layout *layout, const struct array_design *design);
    bool (*tune)(struct layout *layout, const struct array *array, const json_t *tuning);
    bool (*start)(struct layout *layout, const struct array *array, enum process process);
    bool (*stop)(struct layout *layout, const struct array *array, enum process process);
    bool (*replace)(struct layout *layout, const struct array *array, const struct member *old,
                    const struct block *new);
    bool (*release)(struct layout *layout, const struct array *array,
                    const struct block *replaced); /* optional */
    bool (*unload)(struct layout *layout, const struct array *array);
    bool (*restore)(struct layout *layout, const struct restoration *wish);
    bool (*destroy)(struct layout *layout, const struct array *array);
};

extern const struct backend md_backend, xiraid_backend, zfs_backend;

const struct level *level_named(const struct backend *backend, const char *name);
/* Fails with ERR_UNSUPPORTED for an argument of the call that only another back end honours. */
bool backend_honours_call(struct call *c, const struct backend *backend);
const char *process_name(enum process process);
bool array_is(const struct array *array, const char *state);
/* Unloaded, or with too few drives to serve. */
bool array_is_down(const struct array *array);
/* The worst state decides, and one that is not known is never OK. */
enum health array_health(const struct array *array);
/* Both must come from one layout. NULL for NULL. */
const struct member *array_member(const struct array *array, const struct block *block);
bool array_is_pool(const struct array *array);
/* Fails with ERR_UNSUPPORTED for a pool. `instead` names the command that does the job there. */
bool array_refuse_pool(struct work *w, const struct array *array, const char *instead);
bool member_works(const struct member *member);
/* Not a pool's cache or spare. */
bool member_holds_data(const struct member *member);
/* Whether the two hold copies of the same data: in a pool, only those of one vdev do. */
bool member_is_beside(const struct member *member, const struct member *other);
void put_array_row(struct arena *a, json_t *row, const struct array *array, bool extended);
