/* What every change to a guest shares: the preflight, sending once, and seeing the effect. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* What a guest must look like for a change to count as done. A part that is not set may be anything. */
struct goal {
    const char *state, *node;
    int64_t booted_after_ms; /* by the steady clock */
    bool or_stopped;         /* being stopped meets it too */
    bool takes_time;         /* it is reached after the task ends */
};

/* A `resolve` step for either type of guest. */
bool change_resolve(struct call *c, void *args);
/* Blocks the plan when the cluster has no quorum. */
void change_needs_quorum(struct pve *p);
/* Ties the plan to this very guest. */
void change_rests_on_identity(struct subject *s);
/* The same, and tells of its lock. */
void change_rests_on(struct subject *s);
/* Adds a change of the guest to the plan. */
json_t *change_of(struct subject *s, const char *action, const char *before, const char *after);
/* plan_undo() with the guest and the cluster filled in. */
json_t *change_undo(struct subject *s, const char *tool, const char *how);

/* Sends it once, and waits for the task if one begins. `g` is NULL for a change to no guest. */
bool change_send(struct pve *p, const struct guest *g, const char *method, const char *path,
                 const json_t *fields);
/* To the guest's own path with `suffix`. */
bool change_guest(struct subject *s, const char *method, const char *suffix, const json_t *fields);
/* Reads the guest until it meets the goal, and puts its state into the result. */
bool change_reached(struct pve *p, struct guest *g, struct goal goal);
/* The failure for a task that ended well without its effect. Always false. */
bool change_unseen(struct call *c, const char *format, ...) PRINTF(2);
