/* secure-setup: the hardening of any host, with what a registered server adds to a move of its SSH port. */
#pragma once

#include "host/secure/harden.h"
#include "toolsets/cloud/servers.h"

struct server_hardening {
    struct hardening hardening;
    struct server *server;
    bool tells_coolify;
};

/* Prepares it too. */
bool server_hardening_plan(struct call *c, struct server_hardening *s);
