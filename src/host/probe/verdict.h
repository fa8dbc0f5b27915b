/*
 * Whether a probe from a host runs at once, asks, or is refused. A request can carry data out or make a server
 * act, so only places and paths that the admin or the host's own files name run unasked.
 */
#pragma once

#include "gate/tool/plan.h"
#include "host/probe/request.h"
#include "host/probe/surroundings.h"

/* One for a call. Start it as {c, host}. Without a host, as in a guest, only loopback is known. */
struct probe_judge {
    struct call *c;
    const struct host *host;
    struct surroundings around; /* loaded when it is first needed */
    bool loaded;
};

struct probe_verdict {
    struct words addresses;  /* those that were judged; none for a name that only DNS knows */
    const struct host *peer; /* the configured host of that name */
    bool is_own;             /* it goes to the host itself */
};

/* For `resolve`: it refuses, or raises the tier where a person must agree. */
MUST_CHECK bool probe_judge(struct probe_judge *judge, const struct probe_request *request,
                            struct probe_verdict *ret);
/* For the addresses that the name turned out to have, before anything is sent to one. */
MUST_CHECK bool probe_admit_addresses(struct call *c, const char *name, const struct words *addresses);
MUST_CHECK bool probe_look_around(struct probe_judge *judge);
