/* A server as a target under each of its names, so that protection, policy and locks apply to it. */
#pragma once

#include "toolsets/cloud/servers.h"

/* For what goes through its record or its provider. Nothing logs in. */
void server_target(struct call *c, const struct server *server);
/* For what logs in: a change locks the whole host too. It needs `host`. */
void server_target_host(struct call *c, const struct server *server);
/* What its provider calls it may be on the protected list too. */
void server_target_label(struct call *c, const struct server *server, const char *label);

/* Those that are within this caller's reach, and not hidden by `protected.reads: deny`. */
struct servers servers_in_sight(struct call *c, const struct servers *all);
bool server_is_visible(struct call *c, const struct server *server);

/* The toolset's hook. */
bool cloud_widen(struct call *c, const struct target *target);
