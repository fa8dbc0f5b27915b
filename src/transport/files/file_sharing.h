/*
 * The other ways to one file. A hard link or a bind mount leads to the inode and not to the name, so it would
 * go on showing the old content if a new file took the name.
 */
#pragma once

#include "transport/files/files.h"

struct file_sharing {
    bool in_place;            /* the inode has to stay */
    bool read_only;           /* the mount that it lies on */
    struct words mounted_at;  /* where this very file is a mount point, in any mount namespace; sorted */
    struct words other_paths; /* that mounts give it on the host itself */
};

/* For a regular file that exists. */
bool file_sharing_look(struct work *w, const struct host *host, const struct file_info *file,
                       struct file_sharing *ret);
/* The file's hard links at or below `places`, which may be globs. It may find more than those. */
bool file_links_among(struct work *w, const struct host *host, const struct file_info *file,
                      const struct words *places, struct words *ret);
