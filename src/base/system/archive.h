/* Checks of gzip files and tar archives on this machine. Memory does not grow with their content. */
#pragma once

#include "base/buf.h"
#include "base/work.h"

#include <sys/types.h>

#define ARCHIVE_MEMBER_LIMIT 100000

/* Reads the whole stream, to prove its checksum. `*ret_tail` gets the end of the content: up to 4 KiB. */
bool gzip_check(struct work *w, const char *path, struct bytes *ret_tail);

struct member {
    const char *name;      /* without a leading ./ or a trailing / */
    const char *hard_link; /* the member that it is another name for, or NULL */
    mode_t mode;           /* with the type */
    int64_t size;
};

struct members {
    struct member *items;
    size_t count;
};

/* Lists a .tar.gz, after gzip_check(). A damaged file is ERR_PRECONDITION_FAILED in both. */
bool archive_members(struct work *w, const char *path, struct members *ret);
