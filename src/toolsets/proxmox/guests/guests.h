/* Finding a guest, afresh for each call, since guests move and IDs are used again. */
#pragma once

#include "toolsets/proxmox/nodes/nodes.h"

struct guest {
    const char *id, *name; /* the name may be NULL */
    const char *type;      /* qemu or lxc */
    const char *node, *path;
    const char *label; /* "VM 100 (web)" */
    const json_t *row; /* of /cluster/resources, which lags */
    const char *pool;  /* that a new one will join */
    /* After guest_read(). */
    json_t *status, *config;
};

/* The start of the arguments of every tool that acts on one guest. */
struct subject {
    const char *cluster, *guest, *node;
    struct pve *p;
    struct guest g;
};

#define SUBJECT_CLUSTER CLUSTER_FIELD(struct subject)
#define SUBJECT_GUEST \
    FIELD(struct subject, guest), .aliases = WORDS("vmid"), .required = true, .names = RESOURCE_GUEST, \
                                  .help = "VMID or name."

bool row_is_guest(const json_t *row);
struct guest guest_at(struct arena *a, const char *type, const char *node, const char *id, const char *name);
struct guest guest_of_row(struct arena *a, const json_t *row);
/* NULL when the token sees none. It needs pve_resources() to have been read. */
const json_t *guest_row(struct pve *p, int64_t vmid);
/* By VMID or name. An unknown or ambiguous one fails with the candidates. */
bool guest_find(struct pve *p, const char *name, struct guest *ret);
/* Its status and config as they are now. */
bool guest_read(struct pve *p, struct guest *g);

bool guest_is_vm(const struct guest *g);
/* The key of its name in its config, and the content type of its disks. */
const char *guest_name_key(const struct guest *g);
const char *guest_disk_content(const struct guest *g);
/* running, stopped, paused, suspended or unknown, from a reply of status/current. */
const char *guest_state(const json_t *status);
/* The states of a VM whose process lives, and which only cutting its power ends. */
#define GUEST_CRASHED "internal-error", "guest-panicked"
/* What tells it from an earlier guest with its VMID. It may be NULL. */
const char *guest_identity(struct arena *a, const struct guest *g);
bool guest_has_ha(const struct guest *g);
/* The labels of a node's guests that are not stopped. The cluster's list lags by seconds, so each is asked. */
struct words node_running_guests(struct pve *p, const char *node);

/* A target with its name, tags and pool, and its node beside it. */
struct target *guest_target(struct pve *p, const struct guest *g);
bool guest_is_protected(struct pve *p, const struct guest *g);
bool guest_is_hidden(struct pve *p, const json_t *row);
/* Whether `protected.reads: deny` hides what belongs to this VMID, which may be gone. */
bool vmid_is_hidden(struct pve *p, int64_t vmid);

/* A `resolve` step for a read. */
bool subject_resolve(struct call *c, void *args);
/* For a change: it also reads the guest. `type` is NULL for either. */
bool subject_resolve_change(struct call *c, struct subject *s, const char *type);
/* Puts vmid, name, type and node into the result. */
void guest_put(struct call *c, const struct guest *g);
