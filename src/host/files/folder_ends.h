/* Where a walk through a folder must stop. find's -xdev does not see a bind mount of the same filesystem. */
#pragma once

#include "host/mount_table.h"
#include "transport/shell/host.h"

/* What is mounted on the host. Fails when that cannot be told. */
bool folder_ends_load(struct work *w, const struct host *host, struct mount_table *ret);
