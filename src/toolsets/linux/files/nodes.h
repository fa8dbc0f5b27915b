/* What a path names on a host, and all that lies below it, without following a link or entering a mount. */
#pragma once

#include "gate/tool/paths.h"
#include "gate/tool/plan.h"

struct node {
    const char *path, *id; /* device and inode */
    const char *owner;     /* user:group, by their names where they have any */
    const char *acl;       /* only where it was asked for; a link has none */
    mode_t mode;
    int64_t links, size, uid, gid, modified;
};

struct nodes {
    struct node *items; /* a folder comes before its content */
    size_t count;
    struct words mounts; /* at or below the path */
};

/* A path whose folder is resolved on the host. Its last name is not. */
struct location {
    const struct host *host;
    const char *spelt, *path;
    struct file_info folder;
    struct nodes nodes; /* after location_list(); none when the name is free */
};

/* With `follows`, the last name is resolved too. */
bool location_find(struct call *c, const struct host *host, const char *spelt, bool follows,
                   struct location *ret);
/* Makes it a target, with the unit that it configures. */
struct target *location_target(struct call *c, const struct location *at);
/* With `deep`, at most 100,000 names. */
bool location_list(struct call *c, struct location *at, bool deep);
/* Always false. */
bool location_fail_absent(struct call *c, const struct location *at);
/* Who could read `node` if it stood at `path` in or below that location. A folder counts as a file in it. */
enum exposure node_exposure(struct call *c, const struct location *at, const char *path, mode_t mode);
/* "file, root:root 0644" */
const char *node_text(struct arena *a, const struct node *node);
