/*
 * Coolify's update, the way that Coolify does it itself: upgrade.sh, with the version from versions.json. Its
 * installer is no updater, since it takes over all files under /data/coolify and may overwrite daemon.json.
 */
#pragma once

#include "toolsets/cloud/coolify/coolify.h"

struct coolify_update {
    const struct host *host;
    struct coolify_install before;
    const char *version, *helper_version; /* to install */
};

bool coolify_update_plan(struct call *c, struct coolify_update *update);
/* True once the planned version runs; `*ret_summary` is then a sentence about it. Health is not checked. */
bool coolify_update_run(struct call *c, const struct coolify_update *update, const char **ret_summary);
