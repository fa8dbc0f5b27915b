/* The steps of server_backup's snapshot actions. The tool resolves the server and names its targets. */
#pragma once

#include "gate/tool/call.h"

struct server;

/* Each `run` follows the change until the provider shows it, so there is no `verify`. They need TOOL_JOB. */
bool snapshot_create_plan(struct call *c, const struct server *server);
bool snapshot_create_run(struct call *c, const struct server *server);
bool snapshot_list_run(struct call *c, const struct server *server, int64_t offset);
/* `id` may be NULL, which is refused with the choices. */
bool snapshot_delete_plan(struct call *c, const struct server *server, const char *id);
bool snapshot_delete_run(struct call *c, const struct server *server, const char *id);
