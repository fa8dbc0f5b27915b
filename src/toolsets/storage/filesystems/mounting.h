/* What filesystem_create, filesystem_mount and filesystem_unmount share. */
#pragma once

#include "host/files/fstab_edit.h"
#include "toolsets/storage/targets.h"

/* With nofail, an array that does not come up does not stop the boot. */
#define USUAL_OPTIONS "defaults,nofail"
#define XFS_OPTIONS USUAL_OPTIONS ",prjquota,usrquota,grpquota"

struct mounting {
    const struct host *host;
    struct layout *layout;
    struct block *device; /* NULL for what is on no block device */
    const struct array *array;
    struct file_info folder;
    struct file_edit fstab;
};

/* Loads the layout, the mount point and /etc/fstab. */
bool mounting_load(struct call *c, const struct host *host, const char *mountpoint, struct mounting *ret);
/* By an array's name, or a disk's path, serial or tag. It becomes a target. */
bool mounting_find_device(struct call *c, struct mounting *m, const char *id);
const char *mounting_label(struct arena *a, const struct mounting *m);
/* Where a mount `is_usual`, as by an entry in /etc/fstab, it may hide files. */
bool mounting_check_folder(struct call *c, const struct mounting *m, bool is_usual);
const char *mounting_line(struct arena *a, const struct mounting *m, const char *source, const char *type,
                          const char *options);
/* Saves /etc/fstab, and mounts. `arguments` are for mount(8); with none, the entry decides. */
bool mounting_run(struct call *c, const struct mounting *m, const struct words *arguments);
/* Puts the result's fields. `*ret` has the options as /proc/mounts shows them. */
bool mounting_verify(struct call *c, const struct mounting *m, struct words *ret);

struct words mount_options_shown(const struct layout *layout, const struct mounted *mount);
/* Whether its filesystem is mounted at another path too, as by a bind mount. */
bool mount_is_shared(const struct layout *layout, const struct mounted *mount);
/* The system cannot do without it. */
bool mount_is_vital(const char *path);

#define MOUNTPOINT_FIELD(args) \
    FIELD(args, mountpoint), .required = true, .aliases = WORDS("path", "mount_point"), .syntax = syntax_path, \
                             .names = RESOURCE_PATH, .help = "Absolute."
#define PERSIST_FIELD(args) FIELD(args, persist), .preset = "true", .help = "Edit fstab."
