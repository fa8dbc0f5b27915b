/* /proc/PID/mountinfo, as proc(5) describes it. */
#pragma once

#include "base/text.h"

struct mountinfo_line {
    int64_t id;
    const char *device; /* major:minor */
    const char *root;   /* the path within the filesystem that is mounted */
    const char *point, *type, *source;
    bool read_only;       /* this mount; another of the same filesystem may not be */
    struct words options; /* of the filesystem */
};

struct mountinfo {
    struct mountinfo_line *items;
    size_t count;
};

/* Lines of any other form are passed over. */
struct mountinfo mountinfo_parse(struct arena *a, const char *text);
