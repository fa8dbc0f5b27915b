/* The files of a `root:` host. Paths are the host's own, and no link leads out of its folder. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

/* The path with links followed, as far as it exists. `*ret_error` is 0, or the errno that ended the walk. */
const char *folder_resolve(struct arena *a, const char *root, const char *path, int *ret_error);
/* These return 0 or -errno. Only a regular file is ever opened. */
int folder_stat(struct arena *a, const char *root, const char *path, bool follow_last, struct stat *ret);
int folder_read(struct arena *a, const char *root, const char *path, int64_t offset, size_t limit,
                struct bytes *ret);
int folder_names(struct arena *a, const char *root, const char *path, struct words *ret);
/* Calls `take` for each entry, in no order, and holds none of them. Links are not followed. */
int folder_each(struct arena *a, const char *root, const char *path,
                void (*take)(void *context, const char *name, const struct stat *seen), void *context);
/* What the link says, or NULL. */
const char *folder_link(struct arena *a, const char *root, const char *path);
struct words folder_glob(struct arena *a, const char *root, const char *glob);
