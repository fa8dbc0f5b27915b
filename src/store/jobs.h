/* Stored jobs: queued -> running -> success | failed | cancelled | unknown. A job runs one plan. */
#pragma once

#include "store/store.h"

struct DESIGNATED job {
    const char *id, *plan_id, *state;
    const char *principal, *role, *source, *tool, *host;
    bool cancellable, cancel_asked;
    int64_t started_ms, finished_ms;
    int percent; /* -1 when not known */
    const char *message;
    json_t *result;
    struct words reach; /* the hosts that its caller is limited to */
    const char *token;  /* that of its plan */
};

struct jobs {
    struct job *items;
    size_t count;
};

bool job_is_active(const struct job *job);

/* Fails with ERR_CONFLICT when the plan has an active job already. */
bool jobs_add(struct work *w, struct store *s, const struct job *job);
/* Fails with ERR_NOT_FOUND. */
bool jobs_get(struct work *w, struct store *s, const char *id, struct job *ret);
/* Newest first. Each of `like`'s principal, host and state that is set must match, and with a principal its
 * token too. */
bool jobs_list(struct work *w, struct store *s, const struct job *like, int64_t limit, struct jobs *ret);
/* The last to end first. `like` counts for its principal and token. */
bool jobs_ended(struct work *w, struct store *s, const struct job *like, int64_t limit, struct jobs *ret);
/* Makes this process the one that runs a queued job. */
bool jobs_claim(struct work *w, struct store *s, const char *id, struct job *ret);
/* Fails with ERR_UNAVAILABLE when the connection that claimed it has been lost. */
bool jobs_confirm(struct work *w, struct store *s, const char *id);
bool jobs_progress(struct work *w, struct store *s, const char *id, int percent, const char *message);
bool jobs_ask_cancel(struct work *w, struct store *s, const char *id);
/* Leaves a job that has ended as it is. */
bool jobs_finish(struct work *w, struct store *s, const char *id, const char *state, const json_t *result);
