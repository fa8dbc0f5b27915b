/* A cluster's nodes, and the names by which the config may mean them. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/proxmox/api/api.h"

#define NODE_FIELD(args) FIELD(args, node), .syntax = syntax_pve_node, .names = RESOURCE_HOST

struct pve_node {
    const char *name; /* in the cluster's spelling */
    const char *path; /* /nodes/NAME */
    bool online;
};

/* Of `p->nodes`, in any letter case; NULL when there is none. */
const json_t *node_row(const struct pve *p, const char *name);
const char *node_name(const json_t *row);
/* In any letter case. An unknown name fails with the candidates. */
bool node_find(struct pve *p, const char *name, struct pve_node *ret);
/* Finds it and makes it an affected target of the call. */
bool node_resolve(struct pve *p, const char *name, struct pve_node *ret);
/* An affected target, with every name and address by which the protected list and the policy may mean it. */
struct target *node_target(struct pve *p, const char *name);
/* Locks the node. Two nodes that each may go down may not both, so all such changes of a cluster share a lock.
 */
void node_take_turn(struct pve *p, const char *name);
bool node_is_offline(const struct pve *p, const char *name);
bool node_is_protected(struct pve *p, const char *name);
/* Whether `protected.reads: deny` keeps it out of lists. */
bool node_is_hidden(struct pve *p, const char *name);
/* Notes each node that is not online, or only `only` if that is set. */
void nodes_note_offline(struct pve *p, const char *only, const char *consequence);
/* Its entry under `nodes` in the cluster's settings, or NULL. */
const json_t *node_settings(const json_t *cluster, const char *name);
/* The node that this host is, or NULL. It needs pve_resources() to have been read. */
const char *node_of_host(struct pve *p, const struct host *host);
/* By the machine that it connects to, whatever the host is called. */
bool host_leads_to_node(struct pve *p, const struct host *host, const char *name);
bool node_has_own_hostname(struct arena *a, const char *name);
/* As the cluster reports it. NULL when the token may not read it. */
const char *node_address(struct pve *p, const char *name);
/* The host groups that a cluster's nodes are in. */
struct words nodes_groups(struct arena *a, const char *cluster, const json_t *settings);
