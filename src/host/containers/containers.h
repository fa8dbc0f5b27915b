/* A host's Docker and Podman containers, and their protection. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/plan.h"

struct container {
    const char *runtime, *id, *name, *image;
    const char *state;  /* created, running, paused, restarting, exited, dead */
    const char *health; /* starting, healthy or unhealthy; NULL without a check, or while it is down */
    const char *started, *error, *restart_policy;
    const char *project, *service, *folder; /* Compose's; NULL outside a project */
    int64_t exit_code, restarts;
    bool out_of_memory, removed_on_stop, shares_host_network;
    struct words ports, volumes;
};

struct containers {
    struct container *items;
    size_t count;
};

/* ERR_UNSUPPORTED on a host with neither runtime. */
bool containers_load(struct call *c, const struct host *host, struct containers *ret);
/* Pure: adds those in what `container inspect` printed. False for anything else. */
bool containers_parse(struct arena *a, const char *runtime, struct bytes printed, struct containers *all);
bool container_is_up(const struct container *container);
/* Under its name, its id, and its Compose project and service. */
struct target container_as_target(struct arena *a, const struct host *host, const struct container *container);

/* Makes targets of the protected containers that one of these words names, also by the start of an id. */
MUST_CHECK bool protected_containers_among(struct call *c, const struct host *host, const struct words *words);
/* For a toolset's `widen`: a runtime's unit, or a host that goes down, takes the running containers with it. */
bool protected_containers_widen(struct call *c, const struct target *target);
