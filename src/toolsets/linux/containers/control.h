/* The actions of container_control. */
#pragma once

#include "host/containers/compose.h"

#define RUNTIME_MS INT64_C(600000)

struct control_args {
    const struct host *host;
    const char *action, *container, *folder;

    struct container found; /* when the action is on one container */
    struct compose_project project;
    struct compose_moves moves;
    json_t *images; /* for pull: the id that each has now, or "" */
};

/* control_project.c */
bool project_resolve(struct call *c, struct control_args *a);
step project_plan, project_run, project_verify;
/* control_pull.c */
step pull_plan, pull_run, pull_verify;
