/* The cluster's own Ceph, as the API tells of it. */
#pragma once

#include "host/health.h"
#include "toolsets/proxmox/api/api.h"

struct ceph {
    const json_t *status; /* NULL when the cluster has none */
    const char *verdict;  /* HEALTH_OK and so on */
    enum health health;
    struct words checks;     /* each that is not muted, as "CODE: what it says" */
    struct words shortfalls; /* why it could not do without a node now */
};

/* Having none is no failure. */
bool ceph_read(struct pve *p, struct ceph *ret);
/* Blocks the plan unless Ceph stays in service without the node. */
void ceph_judge_reboot(struct pve *p, const char *node);
