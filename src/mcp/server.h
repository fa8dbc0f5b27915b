/* The Model Context Protocol in all its revisions, without a transport. */
#pragma once

#include "gate/gate.h"

#include <pthread.h>

#define MCP_MESSAGE_LIMIT (4 * MIB)

enum revision { REVISION_2024_11 = 1, REVISION_2025_03, REVISION_2025_06, REVISION_2025_11, REVISION_2026_07 };

enum rpc_error {
    RPC_NOT_JSON = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_UNKNOWN_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL = -32603,
    RPC_NO_RESOURCE = -32002,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/* One client. */
struct mcp_session {
    bool may_elicit; /* set it after mcp_session_init() */

    pthread_mutex_t mutex; /* guards the rest, and the shared fields of its requests */
    pthread_cond_t changed;
    enum revision revision; /* agreed by `initialize` */
    bool client_elicits, closing;
    int64_t questions_sent;
    struct mcp_request *open;
};

/* What the transport gives each request. It must last until mcp_release(). */
struct mcp_link {
    /* Sends a notification or a request that belongs to the request being served. */
    void (*send)(void *context, const json_t *message);
    void *context;
    bool (*should_stop)(void *context); /* optional */
    const struct gate *gate;
    const struct caller *caller; /* without its callbacks */
    bool compact;                /* see mcp/compact.h */
};

void mcp_session_init(struct mcp_session *session);
/* Stops what can be stopped: reads end, and waits for jobs and people return. Changes under way run on. */
void mcp_session_close(struct mcp_session *session);

/* Parses one message and never blocks. Call it in the order of arrival, so that a cancellation finds its
 * request. */
struct mcp_request *mcp_accept(struct mcp_session *session, struct bytes text, struct mcp_link link);
/* NULL when it is not JSON. */
const json_t *mcp_request_message(const struct mcp_request *request);
/* Whether mcp_serve() may take long, and so needs a thread of its own. */
bool mcp_may_block(const struct mcp_request *request);
/* The response, or NULL when none is due. It lives until mcp_release(). */
json_t *mcp_serve(struct mcp_request *request);
/* In place of mcp_serve(), when there is no room for the request. */
json_t *mcp_turn_away(struct mcp_request *request);
void mcp_release(struct mcp_request *request);

/* 0 when unknown. */
enum revision mcp_revision_named(const char *name);
/* NULL when it has none, or one that is not valid. */
const json_t *mcp_id_of(const json_t *message);

json_t *mcp_not_json(struct arena *a, const char *why);
/* `id` may be NULL. */
json_t *mcp_error(struct arena *a, const json_t *id, enum rpc_error code, const char *format, ...) PRINTF(4);
