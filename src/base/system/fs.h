/* This machine's own files. Functions that give an int give 0 or -errno. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/* -EFBIG beyond `limit` bytes. */
int fs_read_fd(struct arena *a, int fd, size_t limit, struct bytes *ret);
int fs_read(struct arena *a, const char *path, size_t limit, struct bytes *ret);
int fs_write_fd(int fd, struct bytes data);
/* Atomic and synced. */
int fs_replace(struct arena *a, const char *path, struct bytes data, mode_t mode);
int fs_make_folders(struct arena *a, const char *path, mode_t mode);
/* The names in a folder, sorted, without . and .. */
int fs_list(struct arena *a, const char *folder, struct words *ret);
/* The paths below the folder that match, sorted. */
struct words fs_glob(struct arena *a, const char *folder, const char *pattern);
/* As much of it as can be removed. It follows no link, and stays on one filesystem. */
void fs_remove_tree(const char *folder);
/* The path of a file that only this process can open, and that ends with the arena. NULL sets errno. */
const char *fs_in_memory(struct arena *a, struct bytes content);

const char *fs_hostname(struct arena *a);
const char *fs_user(struct arena *a);
const char *fs_home(struct arena *a);
/* Expands `~`, and makes a relative path start from `base`, or from the working folder when that is NULL. */
const char *fs_absolute(struct arena *a, const char *path, const char *base);
/* With links resolved, as far as the path exists. */
const char *fs_real(struct arena *a, const char *path);
const char *fs_own_program(struct arena *a);
/* On PATH, or NULL. */
const char *fs_find_program(struct arena *a, const char *name);
/* A variable's value, or NULL when it is unset or empty. */
const char *env_value(const char *name);
