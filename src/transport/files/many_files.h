/* Many files on a host, one round trip for each question. Nothing here decides what may be read. */
#pragma once

#include "transport/files/files.h"

#define MANY_FILES_LIMIT 20000

struct file_view {
    struct work *w;
    const struct host *host;
    const char *folder; /* where the reader will run, which /proc/self/cwd leads to; NULL for the root */
    bool elevated;      /* as root, if sudo lets us, since the reader will be root too */
    /* For files inside a guest: runs a command there. `host` then only lends its name. */
    bool (*run)(void *context, const struct command *command, struct output *ret);
    void *context;
};

/* What each glob matches, as the shell has it. `ret` has a list for each, empty without a match. */
bool files_expand(const struct file_view *l, const struct words *globs, struct words *ret);
/* All but folders below `folder`. */
bool files_walk(const struct file_view *l, const char *folder, bool follow_links, struct words *ret);
/* Each absolute path with links and `..` resolved, as far as it exists. */
bool files_resolve(const struct file_view *l, const struct words *paths, struct words *ret);
/* Maps each path that exists, and each folder above one, to its `mode`, its `size` and a unique `id`. */
bool files_stat(const struct file_view *l, const struct words *paths, json_t **ret);
/* The first or the last `limit` bytes of each file. `ret` has room for all; an unreadable one is empty. */
bool files_sample(const struct file_view *l, const struct words *paths, size_t limit, bool from_end,
                  struct bytes *ret);
