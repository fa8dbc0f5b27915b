/* What the share tools have in common. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/storage/layout.h"
#include "transport/files/files.h"

struct share {
    struct layout *layout;
    struct file_info folder;
    const char *path;              /* as the exports files spell it, or else with its links resolved */
    struct export_clients clients; /* in the files; none when it is not there */
    bool live;
};

/* Loads the host's storage and makes the path a target. It need not exist, nor be exported. */
bool share_resolve(struct call *c, const struct host *host, const char *path, struct share *ret);
/* Fails with ERR_NOT_FOUND unless it is exported. */
bool share_require(struct call *c, const struct share *share);
/* Fails with ERR_INVALID_ARGUMENT unless the folder lies under the host's export roots. */
bool share_require_root(struct call *c, const struct share *share);
/* A row for each client that uses the share, or may. NULL on failure. */
json_t *share_sessions(struct call *c, const struct share *share);

bool nfs_is_serving(const struct survey *s);
/* Empty while the server is stopped. */
struct words nfs_versions(struct arena *a, const struct survey *s);
bool nfs_listens_on_rdma(const struct survey *s);
