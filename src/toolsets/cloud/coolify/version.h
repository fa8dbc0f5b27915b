/* Coolify's version numbers. */
#pragma once

#include "toolsets/cloud/coolify/coolify.h"

/* Whether it is a number such as 4.3.11 or 4.4-rc.1, and not NULL or a tag such as `latest`. */
bool coolify_is_release(const char *version);
/* Below, at or above zero, in the order of PHP's version_compare(), which Coolify's updater goes by. */
int coolify_version_order(const char *one, const char *other);
/* The installed version's number, also where its image's tag has none. `*ret` is NULL when nothing tells. */
bool coolify_installed_release(struct work *w, const struct host *host, const struct coolify_install *install,
                               const char **ret);
