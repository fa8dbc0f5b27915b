/* A host's Docker and Podman containers, and their protection. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/plan.h"
#include "transport/shell/survey.h"

struct container {
    const char *runtime, *id, *name, *image;
    const char *state;  /* created, running, paused, restarting, exited, dead */
    const char *health; /* starting, healthy or unhealthy; NULL without a check, or while it is down */
    const char *started, *finished, *error, *restart_policy;
    const char *project, *service, *folder; /* Compose's; NULL outside a project */
    const char *files, *env_files;          /* that the project was started with, joined by commas */
    const char *health_output;              /* of its latest check; not masked */
    int64_t exit_code, restarts, memory_limit;
    bool out_of_memory, removed_on_stop, shares_host_network;
    bool is_one_off; /* made by `compose run` */
    struct words ports, volumes;
};

struct containers {
    struct container *items;
    size_t count;
};

/* ERR_UNSUPPORTED on a host with neither runtime. */
bool containers_load(struct call *c, const struct host *host, struct containers *ret);
/* The same within a survey, of the runtimes that are in use. It wakes none, and without any there are none. */
void containers_want(struct survey *s);
bool containers_seen(struct call *c, const struct host *host, const struct survey *s, struct containers *ret);
/* Pure: adds those in what `container inspect` printed. False for anything else. */
bool containers_parse(struct arena *a, const char *runtime, struct bytes printed, struct containers *all);
const char *syntax_container(const char *text);
/* By its name, or else by the start of its id. Fails with the nearest names. */
bool container_find(struct call *c, const struct host *host, const struct containers *all, const char *name,
                    struct container *ret);
/* Makes it a target of the call. */
void container_target(struct call *c, const struct host *host, const struct container *container);
/* The runtime gives an unnamed volume an id for a name. NULL when it has none. */
const char *container_unnamed_volume(const struct container *container);
/* One that is gone has the state "removed", and no id. */
struct container container_now(const struct containers *all, const struct container *earlier);
/*
 * A container counts as running before its program has read its config. This waits a moment, and then up to a
 * minute for the health checks of those that were just `started`. `ret` is all that the host has by then.
 */
bool containers_settle(struct call *c, const struct host *host, const struct containers *started,
                       struct containers *ret);
/* Whether it is still that run, and not unhealthy. */
bool container_held(const struct container *started, const struct container *now);
/* "running (healthy)" */
const char *container_state_text(struct arena *a, const struct container *container);
void container_suggest_log(struct call *c, const struct container *container);
bool container_is_up(const struct container *container);
bool container_is_in_trouble(const struct container *one);
/* Under its name, its id, and its Compose project, service and folder. */
struct target container_as_target(struct arena *a, const struct host *host, const struct container *container);

/* Makes targets of the protected containers that one of these words names, also by the start of an id. */
MUST_CHECK bool protected_containers_among(struct call *c, const struct host *host, const struct words *words);
/* One protected container that runs under that runtime, or NULL. */
MUST_CHECK bool protected_container_running(struct call *c, const struct host *host, const char *runtime,
                                            const char **ret);
/* For a toolset's `widen`: a runtime's unit, or a host that goes down, takes the running containers with it. */
bool protected_containers_widen(struct call *c, const struct target *target);
