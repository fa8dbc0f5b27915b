/* curl, dig and their like: where a listed line of one goes, so that it gets the verdict of network_probe. */
#pragma once

#include "host/probe/verdict.h"
#include "host/shell/invocation.h"

struct sent_probe {
    struct probe_request request;
    bool names_a_site; /* other than its target, which only the host itself may be told unasked */
};

struct sent_probes {
    struct sent_probe *items;
    size_t count;
};

/* Pure. Returns NULL, or why its target cannot be told. */
const char *probes_take(struct arena *a, const struct invocation *invocation, struct sent_probes *all);
/* `host` is NULL for a guest. */
MUST_CHECK bool probes_admit(struct call *c, const struct host *host, const struct sent_probes *all);
