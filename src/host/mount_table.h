/* What is mounted, and what is to be mounted at boot. Pure functions of text. */
#pragma once

#include "base/lookup.h"

/* Nothing is mounted in these, or unmounted. */
#define SYSTEM_FOLDERS WORDS("/proc", "/sys", "/dev", "/run", "/etc", "/boot", "/usr")

struct mounted {
    const char *source, *path, *type;
    const char *number; /* major:minor; only mountinfo has it */
    struct words options;
    const char *file;  /* for a boot entry: where it stands */
    size_t at, length; /* of its line there */
};

struct mount_table {
    struct mounted *items;
    size_t count;
};

void mount_table_add_mountinfo(struct arena *a, struct mount_table *table, const char *text);
/* For /etc/fstab and /proc/mounts. */
void mount_table_add_fstab(struct arena *a, struct mount_table *table, const char *file, const char *text);
struct mount_table parse_mounts(struct arena *a, const char *text);
void mount_table_add_unit(struct arena *a, struct mount_table *table, const char *file, const char *text);
/* The mount that a clean path lies on, or NULL. */
const struct mounted *mount_table_holder(const struct mount_table *table, const char *path);
/* The topmost mount at exactly that path, or NULL. */
const struct mounted *mount_table_at(const struct mount_table *table, const char *path);
/* At each path, the one on top. */
struct lookup mounts_by_path(struct arena *a, struct mount_table table);
bool mounted_has_option(const struct mounted *mount, const char *option);
/* The value of `name=`, or NULL. */
const char *mounted_option(const struct mounted *mount, const char *name);
