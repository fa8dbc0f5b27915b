/* One request and its response. */
#pragma once

#include "http/server.h"

struct exchange;
typedef void route_handler(struct exchange *x);

struct route {
    const char *path;    /* one that ends in `*` is a prefix */
    const char *methods; /* as the Allow header lists them */
    enum { OPEN = 1, BY_BEARER, BY_BEARER_OR_LOGIN } credential;
    route_handler *serve;
};

struct exchange {
    struct arena arena;
    struct work work;
    struct server *server;
    struct generation *generation;
    struct MHD_Connection *link;
    struct connection *connection;
    const char *method, *path;
    const struct route *route;
    struct caller caller; /* no principal on an open route */
    bool by_jwt;
    struct buf body;
    size_t received;
    bool counted; /* among those that a drain waits for */

    int status;           /* 0 until there is a response */
    struct words headers; /* names and values in turn */
    struct bytes content;
    struct stream *stream;
};

/* exchange.c: libmicrohttpd's callbacks, in their order. */
void *exchange_expect(void *server, const char *target, struct MHD_Connection *link);
enum MHD_Result exchange_go_on(void *server, struct MHD_Connection *link, const char *path, const char *method,
                               const char *version, const char *data, size_t *length, void **own);
void exchange_end(void *server, struct MHD_Connection *link, void **own, enum MHD_RequestTerminationCode why);

/* Without blanks around it. NULL when absent. */
const char *header(struct exchange *x, const char *name);
bool accepts_events(struct exchange *x);
void add_header(struct exchange *x, const char *name, const char *value);
void respond(struct exchange *x, int status, const char *type, struct bytes content);
void respond_json(struct exchange *x, int status, const json_t *value);
/* With the failure of `x->work` as an envelope. Always false. */
bool respond_failure(struct exchange *x, int status);
#define refuse(x, status, code, ...) \
    (work_fail(&(x)->work, code, NULL, __VA_ARGS__), respond_failure(x, status))

/* stream.c. `produce` runs on a thread of its own, and the response ends when it returns. */
void respond_events(struct exchange *x, void (*produce)(void *context), void *context);
void stream_send(struct exchange *x, const json_t *message);
ssize_t stream_read(void *stream, uint64_t position, char *into, size_t room);

/* routes.c. From the headers alone. False when it has responded with a refusal. */
bool route_admit(struct exchange *x);
/* credentials.c */
bool credentials_check(struct exchange *x);
/* True when the gate will refuse this call for a missing scope. A header then names that scope. */
bool credentials_challenge_call(struct exchange *x, const char *tool, const json_t *arguments);

route_handler serve_login, serve_logout, serve_mcp, serve_api, serve_metrics;
