/* The search of a command's files for secrets, before it runs. Its memory does not grow with their number. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/paths.h"
#include "host/shell/run/masking.h"

enum content {
    CONTENT_UNSEARCHED, /* or only in part */
    CONTENT_CLEAN,
    CONTENT_MASKED, /* masking changes it, though it is not known to hold a secret */
    CONTENT_SECRET,
    CONTENT_BINARY, /* and too large to search */
    CONTENT_PACKED,
};

struct secrets {
    struct lookup contents; /* by resolved path */
    struct excerpts excerpts;
};

struct read_files {
    const struct read_file **items;
    size_t count;
};

bool secrets_search(struct call *c, const struct file_view *file_view, const struct read_files *files,
                    struct secrets *ret);
enum content secrets_content(const struct secrets *secrets, const struct read_file *file);
/* A log or a process's arguments: a secret may come into it at any time, and its lines are there to be taken
 * apart. */
bool is_running_text(const struct read_file *file);
