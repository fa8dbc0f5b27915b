/* One cluster's API, for the length of one call: its endpoints, failover between them, and its errors. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/call.h"
#include "toolsets/proxmox/api/syntax.h"
#include "toolsets/proxmox/api/values.h"
#include "transport/http/rest.h"

struct pve {
    struct call *c; /* NULL outside a call */
    struct work *w;
    struct arena *arena;
    const char *name;
    const json_t *settings;
    struct words urls, secrets;
    struct rest **links;
    const char *authorization;
    size_t position; /* among the clusters */
    size_t at;       /* the endpoint that answered last */

    /* Of the last reply. */
    int status;
    const char *said, *fingerprint;
    int64_t total;

    /* Read once; see the pve_ functions of the same names. */
    json_t *resources, *members, *permissions, *replication;
    json_t *nodes; /* those rows of `resources`; each has its name under `node` */
    /* Filled on first use: rows by VMID, and each node's other names. */
    struct lookup guests, aliases;
    bool addresses_hidden; /* node_address() has asked in vain */
};

#define CLUSTER_FIELD(args) FIELD(args, cluster), .help = "If several."

/* The header for a token. `*secret` loses the ID, if it was pasted with it. */
const char *pve_authorization(struct arena *a, const char *id, const char **secret);
/* `name` may be NULL when there is one cluster. It contacts nothing. NULL on failure. */
struct pve *pve_open(struct call *c, const char *name);
struct pve *pve_open_alone(struct work *w, const struct config *config, const char *name);
/* The same cluster for a short while, with memory and failures of its own. */
struct pve pve_aside(const struct pve *p, struct work *w);

/* These give the reply's `data`, which may be JSON null, or NULL on failure. Encode what goes into a path. */
json_t *pve_get(struct pve *p, const char *format, ...) PRINTF(2);
/* These also fail when it is of another type. */
json_t *pve_get_list(struct pve *p, const char *format, ...) PRINTF(2);
json_t *pve_get_object(struct pve *p, const char *format, ...) PRINTF(2);
/* Never sent twice. `fields` may be NULL. */
json_t *pve_send(struct pve *p, const char *method, const char *path, const json_t *fields);

/* /cluster/resources: every node, guest and storage that the token may see. */
json_t *pve_resources(struct pve *p);
/* /cluster/status, from an endpoint on the quorate side if there is one. The resources are then that side's
 * too. */
json_t *pve_members(struct pve *p);
/* A standalone host has no cluster row, and counts as quorate. */
bool pve_is_quorate(const json_t *members);
/* As note(), once for each text. */
void pve_note(struct pve *p, const char *format, ...) PRINTF(2);
/* A duration from the cluster's settings. */
int64_t pve_setting_ms(const struct pve *p, const char *key, int64_t usual_ms);
