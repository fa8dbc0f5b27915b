/* A Coolify v4 install on a host. All of it needs root there, or the right to use Docker. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/host.h"

#define COOLIFY_SOURCE "/data/coolify/source"
#define COOLIFY_PORT 8000

/* A duration under `cloud.coolify`. */
int64_t coolify_setting_ms(const struct config *config, const char *key, int64_t preset);

struct coolify_health {
    bool running;    /* /api/health answered 200 and OK */
    bool is_public;  /* it did so from here, and not only on the host itself */
    bool reached;    /* the host answered, by HTTP or SSH */
    const char *why; /* a sentence, when it is not running */
};

/* Asks port 8000 of `address` from here, and then the host itself; one of the two may be NULL. It never fails
 * `w`. */
struct coolify_health coolify_health(struct work *w, const struct host *host, const char *address);

struct coolify_start {
    bool done;
    const char *why; /* a sentence: why not, or else what could not be checked, if anything */
};

/*
 * /api/health answers OK from the first moment, also beside a failed migration. This asks as well whether the
 * steps of the start have ended and every migration has run. It never fails `w`.
 */
struct coolify_start coolify_started(struct work *w, const struct host *host);
/* Until it has started, for at most `cloud.coolify.health_timeout`; else ERR_FAILED. */
bool coolify_await_health(struct call *c, const struct host *host);

struct coolify_install {
    const char *version; /* the image's tag; NULL when there is no container `coolify`, or no Docker */
    const char *image_id, *started_at;
    bool running, database_running;
};

/* Fails only when the host or its Docker cannot be asked. */
bool coolify_inspect(struct work *w, const struct host *host, struct coolify_install *ret);

/* The container `coolify` alone, which keeps its image and environment. */
bool coolify_restart(struct work *w, const struct host *host);

struct coolify_query {
    const char *sql;           /* a constant, which names a value as :'name' */
    const char *const *values; /* names and their texts, in pairs; may be NULL */
    bool changes;
};

/* One transaction. `*ret` (optional) gets a line for each row, with | between columns; NULL reads as empty. */
bool coolify_sql(struct work *w, const struct host *host, const struct coolify_query *query, const char **ret);
