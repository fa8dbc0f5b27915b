/* A cluster's nodes as hosts that are reached over SSH. */
#pragma once

#include "toolsets/proxmox/nodes/nodes.h"

/* For a change that is made on the node itself. It blocks the plan when SSH does not reach that node. */
bool node_plan_login(struct pve *p, const char *node, const struct host **ret);

/* The toolset's hooks. */
void nodes_host_names(struct arena *a, const struct config *config, struct words *names);
bool nodes_find_host(struct call *c, const char *name, const struct host **ret);
bool nodes_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts);
