/* One host's storage at one moment: its devices, mounts, arrays and exports, from a single survey. */
#pragma once

#include "toolsets/linux/mount_table.h"
#include "toolsets/storage/arrays.h"
#include "toolsets/storage/exports.h"

#define EFI_FOLDER "/sys/firmware/efi"
#define PROXMOX_BOOT_FILE "/etc/kernel/proxmox-boot-uuids"

struct site {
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

enum site_part {
    SITE_FILES = 0,         /* all that the host's files tell */
    SITE_ARRAYS = 1 << 0,   /* and xiRAID's arrays */
    SITE_POOLS = 1 << 1,    /* xiRAID's spare pools */
    SITE_ZFS = 1 << 2,      /* it needs zfs_want() */
    SITE_DATASETS = 1 << 3, /* what a change to a ZFS pool, or to a device that may rest on one, must know */
    SITE_ALL = SITE_ARRAYS | SITE_POOLS | SITE_ZFS,
};

void site_want(struct survey *s);
/* It does not fail: see `arrays_failure` and `gaps`. */
struct site *site_seen(struct work *w, const struct host *host, const struct survey *s, unsigned parts);
/* NULL when the host's files cannot be read. */
struct site *site_load(struct work *w, const struct host *host, unsigned parts);
/* As site_load(), and NULL too when xiRAID's arrays cannot be listed. It adds SITE_ARRAYS and SITE_ZFS. */
struct site *site_load_arrays(struct work *w, const struct host *host, unsigned parts);

/* By name, device or UUID. Both fail with ERR_NOT_FOUND. */
struct array *site_array(struct site *site, const char *id);
/* By path, link, kernel name or serial. */
struct block *site_block(struct site *site, const char *id);

const json_t *storage_settings(const struct host *host);
/* Runs a program that changes the host, and waits until udev has caught up. */
bool site_change(struct site *site, const char *const argv[]);
