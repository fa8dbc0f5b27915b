/* A server as a host of the one inventory, and as a target under each of its names. */
#pragma once

#include "toolsets/cloud/servers.h"

/* What its host key is kept under. It needs an id. */
const char *server_pin_name(struct arena *a, const struct server *server);
/* Its names and groups, also while it has no address. Nothing connects to it. */
const struct host *server_site(struct arena *a, const struct config *config, const struct server *server);
/* Whether `protected.reads: deny` covers it. */
bool server_is_hidden(struct call *c, const struct server *server);
/* Whether opsgate runs on it. */
bool server_is_this_machine(const struct server *server);
/* Why its name would be taken for another host or for a group; else NULL. */
const char *server_name_clash(struct call *c, const struct server *server);

/* The toolset's hooks. */
extern const char *const cloud_groups[];
bool cloud_has_servers(const struct config *config);
void cloud_host_names(struct arena *a, const struct config *config, struct words *names);
bool cloud_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts);
bool cloud_widen(struct call *c, const struct target *target);
bool cloud_find_host(struct call *c, const char *name, const struct host **ret);
