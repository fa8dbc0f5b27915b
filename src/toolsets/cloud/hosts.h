/* A server as a host of the one inventory. */
#pragma once

#include "toolsets/cloud/servers.h"

/* What its host key is kept under. It needs an id. */
const char *server_pin_name(struct arena *a, const struct server *server);
/* NULL while it has no address. A copy with another `port` reaches it there, under the same pinned key. */
const struct host *server_host(struct arena *a, const struct config *config, const struct server *server);
/* Its names and groups, also while it has no address. Nothing connects to it. */
const struct host *server_carrier(struct arena *a, const struct config *config, const struct server *server);

/* The toolset's hooks. */
extern const char *const cloud_groups[];
bool cloud_has_servers(const struct config *config);
void cloud_host_names(struct arena *a, const struct config *config, struct words *names);
bool cloud_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts);
bool cloud_find_host(struct call *c, const char *name, const struct host **ret);
