/* Which processes hold which files. The space of a deleted file comes back only when the last one lets go. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/survey.h"

struct open_file {
    const char *inode; /* "device:number" */
    int64_t pid, links, disk_bytes;
    const char *descriptor; /* its link in /proc */
};

struct open_files {
    struct open_file *items;
    size_t count;
    const char *gap; /* why some may be missing, or NULL */
};

struct holder {
    const char *label; /* "nginx (pid 812, nginx.service)" */
    const char *unit;  /* NULL outside a service */
};

/* Regular files only. It never fails: what could not be seen is the `gap`. */
struct open_files open_files_seen(struct call *c, const struct host *host);
/* The name and the service of every process, for process_holder(). NULL on failure. */
const struct survey *holders_look(struct call *c, const struct host *host);
struct holder process_holder(struct arena *a, const struct survey *holders, int64_t pid);
/* Puts the largest deleted files that still take space on the filesystem `device` into the result. */
void open_files_put_deleted(struct call *c, const struct host *host, const char *device);
