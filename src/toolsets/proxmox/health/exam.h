/* A cluster's health. It is told for `local` as a whole, and for a host that is a node as far as it concerns
 * that. */
#pragma once

#include "host/health.h"
#include "toolsets/proxmox/guests/guests.h"

struct exam {
    struct health_run *k;
    struct pve *p;
    const char *node; /* NULL for all */
    const char *topic;
};

struct topic {
    const char *name;
    bool (*check)(struct exam *e);
};

/* A family's `judge` and `applies`. A topic that fails is reported as not checked. */
bool exam_run(struct health_run *k, const struct topic topics[]);
bool exam_applies(const struct call *c, const struct host *host);

void exam_report(struct exam *e, struct finding f);
/* One finding for a list of culprits. With none, and a part unseen, it is not known to be healthy. */
bool exam_report_list(struct exam *e, const struct words *found, const struct words *gaps, const char *fine,
                      struct finding f);
/* A call for a finding's `fix_hint`. */
const char *exam_call(struct exam *e, const char *tool, const char *key, const char *value);

/* Whether the row's node is among those examined. */
bool exam_concerns(struct exam *e, const json_t *row);
/* Proxmox lists every node to any token, so an empty list is a gap. */
struct words exam_node_gaps(struct exam *e);
/* Without templates, by VMID. */
json_t *exam_guests(struct exam *e, struct words *gaps);
/* A list from a node's own API, such as "disks/list". NULL after adding a gap. */
const json_t *exam_ask_node(struct exam *e, const char *node, const char *path, const char *what,
                            struct words *gaps);
