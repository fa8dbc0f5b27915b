/* What is the same for every provider: retries, rate limits, pages, polling and the wording of refusals. */
#pragma once

#include "toolsets/cloud/providers/driver.h"
#include "transport/http/rest.h"

struct account {
    struct work *w;
    struct arena *arena;
    const struct provider *provider;
    const struct driver *driver;
    struct rest *rest;
    const char *authorization;
    struct words secrets;
    int64_t poll_ms, retry_ms, job_ms;
    int status;                     /* of the last reply; 0 when none came */
    bool occupied;                  /* the last reply said that another job is in the way */
    bool job_failed;                /* the failure at hand is the verdict on a job */
    const char *created, *creation; /* the last machine that was ordered, and its job */
};

/*
 * A read is repeated after a passing fault, and a change only when it surely did nothing. `*ret` (optional) is
 * the reply's JSON, or an empty object when a change had none.
 */
bool client_send(struct account *account, const struct ask *ask, const json_t **ret);
/* The member `key` of the reply, or all of it for NULL. It must be an object. */
bool client_get(struct account *account, const char *path, const char *key, const json_t **ret);
/* The same, and it must have this `id`. */
bool client_get_item(struct account *account, const char *path, const char *key, const char *id,
                     const json_t **ret);
/* The list `key` of every page, joined. */
bool client_list(struct account *account, const struct ask *ask, const char *key, const json_t **ret);
bool client_is_id(const struct account *account, const char *text);
/* The path of one item. NULL after fail() when the id cannot be one. */
const char *client_path(struct account *account, const struct collection *collection, const char *prefix,
                        const char *id);
/* A text from the provider, masked and bounded. */
const char *client_quote(struct account *account, const char *text);
bool client_fail_shape(struct account *account, const char *lacking);

enum poll_result { POLLED_NOT_YET, POLLED_DONE, POLLED_FAILED };

/* A look that failed, as the reason to wait on (a passing fault, a 404) or to stop. */
enum poll_result client_missed(const struct account *account);
/* Looks until it is done or has failed. Running out of time is ERR_TIMEOUT, whose message names `awaited`. */
bool client_poll(struct account *account, int64_t timeout_ms, const char *awaited,
                 enum poll_result (*look)(struct account *account, void *context), void *context);
/* The job that a change's reply names, or NULL. */
const char *client_job(struct account *account, const json_t *reply);
/* For client_poll(), with a job's id. A job that ends badly is ERR_FAILED. */
enum poll_result client_look_at_job(struct account *account, void *job);
/* Waits for the job, if there is one. */
bool client_follow(struct account *account, const char *job);
/* After a change was sent: any failure but the job's own becomes ERR_OUTCOME_UNKNOWN. */
bool client_fail_unconfirmed(struct account *account, const char *change, const char *next);

/* Sends a change to a machine, and waits its turn while another job occupies that. */
bool machine_change(struct account *account, const char *id, const struct ask *ask, const json_t **ret);
/* Sees the deletion at `path` through. `sent` is whether the provider acknowledged it. */
bool client_finish_delete(struct account *account, const char *path, bool sent, const json_t *reply);
