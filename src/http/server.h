/* The running server, as the files of the HTTP front share it. */
#pragma once

#include "base/formats/url.h"
#include "http/libmicrohttpd.h"
#include "http/serve.h"

#include <pthread.h>

/* All that a reload replaces. A request keeps the generation that it began under. */
struct generation {
    struct arena arena;
    atomic_int users;
    const struct gate *gate;
    struct url url;     /* as clients reach it */
    const char *origin; /* the same, as text */
    const char *certificate, *key;
    struct oauth *oauth; /* NULL without */
    size_t body_bytes;
    int64_t connections, connections_per_principal, requests_per_minute, request_timeout_ms;
};

struct server {
    const struct http_options *options;
    struct url address;
    int socket;
    bool tls;
    struct MHD_Daemon *daemon;
    struct retired *retired;
    struct connections *connections;
    struct rates *rates;
    struct sessions *sessions;
    struct metrics *metrics;

    pthread_mutex_t mutex; /* guards the pointer below */
    struct generation *generation;
    atomic_int serving;
    atomic_bool draining, stopping;
};

/* generation.c. The failure lives in the work's arena. */
struct generation *generation_load(struct work *w, const struct server *server);
struct generation *generation_hold(struct server *server);
void generation_release(struct generation *generation);

/* listener.c */
bool listener_bind(struct work *w, struct server *server);
/* Starts to accept with the generation's certificate. Connections under an earlier one go on. */
bool listener_start(struct work *w, struct server *server, const struct generation *generation);
void listener_tidy(struct server *server);
void listener_refuse_new(struct server *server);
void listener_end(struct server *server);

/* connections.c: who holds each connection, and by when its request must have arrived. */
struct connection;
struct connections *connections_new(struct arena *a);
/* Beyond `limit`, the oldest connection that has shown no credential is cut. */
struct connection *connection_add(struct connections *all, int fd, int64_t limit, int64_t within_ms);
void connection_remove(struct connections *all, struct connection *connection);
/* 0 lifts the deadline. */
void connection_expect(struct connection *connection, int64_t within_ms);
/* Lifts the deadline while the gate itself is at work. Returns what was left of it, for connection_expect(). */
int64_t connection_suspend_deadline(struct connection *connection);
/* False when the principal holds `limit` others. */
bool connection_claim(struct connections *all, struct connection *connection, const char *principal,
                      int64_t limit);
/* For the token that it last showed. Only its own thread uses it. */
struct token_lease *connection_lease(struct connection *connection);
bool connection_is_gone(const struct connection *connection);
void connections_cut_overdue(struct connections *all);
int64_t connections_count(struct connections *all);

/* rates.c */
struct rates *rates_new(struct arena *a);
/* Counts a request. Returns 0, or the seconds until there is room for one. */
int64_t rates_take(struct rates *all, const char *principal, int64_t per_minute);

/* sessions.c: those of MCP's earlier revisions. An id is no credential: it works only for its own principal. */
struct mcp_session;
struct sessions *sessions_new(struct arena *a);
const char *sessions_add(struct arena *a, struct sessions *all, const char *principal,
                         const struct mcp_session *agreed);
/* Held until `a` ends. NULL when unknown. */
struct mcp_session *sessions_hold(struct arena *a, struct sessions *all, const char *principal, const char *id);
void sessions_end(struct mcp_session *session);

/* metrics.c */
struct metrics *metrics_new(struct work *w, const struct gate *gate);
void metrics_count_response(struct metrics *metrics, int status);
void metrics_count_reload(struct metrics *metrics, bool succeeded);
