/* Findings that stand until their check passes: one for each host and check, and at most 100 a host. */
#pragma once

#include "store/store.h"

struct alert {
    const char *check_id;
    const char *severity; /* warn or crit */
    const char *message;
};

struct alerts {
    struct alert *items;
    size_t count;
};

/*
 * Records what one family of checks found on a host. With `whole`, all of the family could be checked, so its
 * other alerts clear; without, only those named in `passed` do.
 */
bool alerts_update(struct work *w, struct store *s, const char *host, const char *family,
                   const struct alerts *found, const struct words *passed, bool whole);
/* Raises the alert host_reachable, or with NULL clears it. */
bool alerts_note_reach(struct work *w, struct store *s, const char *host, const char *why_lost);
/* As users see them, the last seen first. `host` may be NULL. NULL on failure. */
json_t *alerts_find(struct work *w, struct store *s, const char *host, int64_t since_ms, bool only_critical);
/* {alerts, unseen, worst} of each host that has any, by the name that machine_host() gives. NULL on failure. */
json_t *alerts_by_host(struct work *w, struct store *s);
bool alerts_families(struct work *w, struct store *s, const char *host, struct words *ret);
/* The last 100 that cleared, as {severity, message, first_seen, cleared}. NULL on failure. */
json_t *alerts_past(struct work *w, struct store *s, const char *host);
/* Fails with ERR_NOT_FOUND. */
bool alerts_get(struct work *w, struct store *s, const char *id, json_t **ret);
bool alerts_acknowledge(struct work *w, struct store *s, const char *id, const char *principal);
/* Of a host that is gone, where no check will ever pass again. Its history goes too. */
bool alerts_forget(struct work *w, struct store *s, const char *host);
