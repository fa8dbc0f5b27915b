/* A role with its variables for a host, checked and ready to run. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/roles/variables.h"
#include "transport/ansible/ansible.h"

struct request {
    const struct host *host;
    struct places places;
    struct catalog catalog;
    const struct system_role *role;

    /* After request_admit(). */
    const char *entry_point;
    json_t *variables;
    json_t *effective; /* those, and the defaults that they leave in force */
    struct interface interface;
    struct source source;
    struct words undocumented, secrets;
};

/* Finds the role. */
bool request_begin(struct call *c, const struct host *host, const char *role_name, struct request *ret);
/* Refuses what may not or cannot run, and names the protected things that the variables mention. */
bool request_admit(struct call *c, struct request *r, const char *entry_point, const json_t *variables);
struct ansible_play request_play(struct call *c, const struct request *r);
/* Runs it, with progress by task. `play` came from request_play(). */
bool request_run(struct call *c, const struct request *r, const struct ansible_play *play,
                 bool (*may_go_on)(void *), void *context, struct ansible_report *ret);
/* Whether the admin lets check mode run this role unasked. */
bool request_previews_freely(const struct call *c, const struct request *r);
