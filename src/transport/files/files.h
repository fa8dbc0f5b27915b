/* Single files on a host. Nothing here decides what may be read: the gate's path policy does. */
#pragma once

#include "transport/shell/host.h"

#include <sys/stat.h>

struct file_info {
    const char *path; /* with links and `..` resolved on the host, as far as it exists */
    bool exists;
    bool folder_exists;
    const char *obstacle;      /* why it could not be looked at, when that is not just its absence */
    const char *closed_folder; /* the deepest folder above it that others may not enter */
    mode_t mode;
    int64_t uid, gid, size, links, modified;
    const char *owner, *group;
};

/* A missing file is no failure. */
bool file_inspect(struct work *w, const struct host *host, const char *path, struct file_info *ret);

struct file_range {
    int64_t offset;
    size_t limit;
    bool unzip;               /* gzip; from its start only */
    struct consumer consumer; /* optional: it gets the content, in place of `ret` */
};

/* Fails with ERR_CONFLICT when what it opened is not what was inspected. */
bool file_fetch(struct work *w, const struct host *host, const struct file_info *file, struct file_range range,
                struct bytes *ret);

/*
 * Both act only while the file still has the SHA-256 `expected`, or is absent when that is NULL; else they fail
 * with ERR_CONFLICT. The file gets `mode` and, when `uid` is not negative, that owner, and keeps its
 * attributes. The replacement is atomic, unless the file has to be written in place: see file_sharing.h.
 */
bool file_replace(struct work *w, const struct host *host, const struct file_info *file, const char *expected,
                  struct bytes content);
bool file_remove(struct work *w, const struct host *host, const struct file_info *file, const char *expected);

/* A script's status for a file that is no longer the one that was looked at, and the failure for that. */
#define FILE_MOVED_STATUS 75
bool file_fail_moved(struct work *w, const struct host *host, const struct file_info *file);

/*
 * The first of `others` that is `path` or a folder above it under another name: by a link or a bind mount. With
 * `or_below`, one that lies below `path` counts too. NULL when there is none.
 */
bool file_same_as(struct work *w, const struct host *host, const char *path, const struct words *others,
                  bool or_below, const char **ret);

const char *file_mode_text(struct arena *a, mode_t mode);
const char *file_type_name(mode_t mode);
