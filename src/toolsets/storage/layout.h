/* One host's storage at one moment: its devices, mounts, arrays and exports, from a single survey. */
#pragma once

#include "host/mount_table.h"
#include "toolsets/storage/backends/arrays.h"
#include "toolsets/storage/shares/exports.h"

#define EFI_FOLDER "/sys/firmware/efi"
#define PROXMOX_BOOT_FILE "/etc/kernel/proxmox-boot-uuids"

struct layout {
    struct work *w;
    struct arena *arena;
    const struct host *host;
    const struct survey *survey;
    const struct backend *backend; /* for new arrays; md arrays are seen on every host */
    struct blocks blocks;
    struct mount_table mounts, boot_mounts, swaps;
    struct export_lines exports, live_exports;
    struct {
        struct array *items;
        size_t count;
    } arrays;
    struct lookup pooled; /* from a device's path to the name of its xiRAID spare pool */
    struct failure arrays_failure;
    struct failure zfs_failure; /* the other arrays are still listed */
    const char *exports_gap;    /* an exports file that cannot be read */
    struct words gaps;          /* evidence of use that could not be read */

    /* Made on first use. */
    struct mount_index *mount_index;
    struct lookup by_identity, shared_identities;
};

enum layout_part {
    LAYOUT_FILES = 0,         /* all that the host's files tell */
    LAYOUT_ARRAYS = 1 << 0,   /* and xiRAID's arrays */
    LAYOUT_POOLS = 1 << 1,    /* xiRAID's spare pools */
    LAYOUT_ZFS = 1 << 2,      /* it needs zfs_want() */
    LAYOUT_DATASETS = 1 << 3, /* what a change to a ZFS pool, or to a device that may rest on one, must know */
    LAYOUT_ALL = LAYOUT_ARRAYS | LAYOUT_POOLS | LAYOUT_ZFS,
};

void layout_want(struct survey *s);
/* It does not fail: see `arrays_failure` and `gaps`. */
struct layout *layout_seen(struct work *w, const struct host *host, const struct survey *s, unsigned parts);
/* NULL when the host's files cannot be read. */
struct layout *layout_load(struct work *w, const struct host *host, unsigned parts);
/* As layout_load() with LAYOUT_ARRAYS and LAYOUT_ZFS, and NULL too when xiRAID's arrays cannot be listed. */
struct layout *layout_load_arrays(struct work *w, const struct host *host, unsigned parts);

/* By name, device or UUID. Both fail with ERR_NOT_FOUND. */
struct array *layout_array(struct layout *layout, const char *id);
/* By path, link, kernel name or serial. */
struct block *layout_block(struct layout *layout, const char *id);

const json_t *storage_settings(const struct host *host);
/* Runs a program that changes the host, and waits until udev has caught up. */
bool layout_change(struct layout *layout, const char *const argv[]);
