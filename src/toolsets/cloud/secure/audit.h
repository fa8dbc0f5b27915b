/* secure-audit and firewall-status. */
#pragma once

#include "toolsets/cloud/servers.h"

bool audit_security(struct call *c, const struct server *server);
bool audit_firewall(struct call *c, const struct server *server, int64_t offset);
