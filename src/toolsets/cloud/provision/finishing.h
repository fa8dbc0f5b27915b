/* What server_provision does to a new server once it is ready, under the same approval. */
#pragma once

#include "toolsets/cloud/coolify/domain.h"
#include "toolsets/cloud/servers.h"

struct finishing {
    struct server *server;
    bool harden;
    struct domain_request naming; /* its `domain` is NULL for none */
};

bool finishing_resolve(struct call *c, struct finishing *f, const char *domain);
void finishing_plan(struct call *c, const struct finishing *f);
/* Each step is verified. A failure says what is left, and suggests the calls that do it. */
bool finishing_run(struct call *c, struct finishing *f);
