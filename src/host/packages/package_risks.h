/* What an upgrade is known to reach, by the names and the files of its packages. */
#pragma once

#include "gate/tool/plan.h"
#include "host/packages/packages.h"

/* Refuses packages that hold a protected service or file, or the runtime of a protected container. */
bool packages_admit(struct call *c, const struct host *host, const struct manager *manager,
                    const struct packages *moves);
/* Without it there is no way in, or no system. */
bool package_is_vital(const char *name);
/* The boot, logins or the network may rest on it. An upgrade may replace it, and nothing else removes it. */
bool package_carries_access(const char *name);
/* The first that takes effect only with a reboot, or NULL. */
const char *packages_needing_reboot(const struct packages *moves);
