/* MCP's Streamable HTTP: with sessions up to 2025-11-25, and without any from 2026-07-28. */
#include "http/exchange.h"
#include "mcp/compact.h"
#include "mcp/headers.h"
#include "mcp/server.h"

struct post {
    struct exchange *x;
    struct mcp_request *request;
    bool modern, compact;
};

static void send_message(void *context, const json_t *message)
{
    const struct post *post = context;

    if (post->x->stream)
        stream_send(post->x, message);
}

/* Only in the stateless revision does a closed connection cancel. */
static bool is_abandoned(void *context)
{
    const struct post *post = context;

    return post->x->server->stopping || (post->modern && connection_is_gone(post->x->connection));
}

static void release_request(void *request)
{
    mcp_release(request);
}

static void stream_response(void *context)
{
    const struct post *post = context;

    stream_send(post->x, mcp_serve(post->request));
}

static int status_for(const json_t *response, bool modern)
{
    int64_t code = get_int(get(response, "error"), "code");

    if (code == RPC_NOT_JSON || code == RPC_INVALID_REQUEST || code == RPC_HEADER_MISMATCH ||
        code == RPC_UNSUPPORTED_VERSION)
        return 400;
    return modern && code == RPC_UNKNOWN_METHOD ? 404 : 200;
}

static void respond_no_session(struct exchange *x, const json_t *id)
{
    respond_json(x, 404,
                 mcp_error(&x->arena, id, RPC_INVALID_REQUEST,
                           "The session has ended. Nothing was run. Send initialize again."));
}

static void answer(struct post *post, const struct mcp_session *session, const json_t *message)
{
    struct exchange *x = post->x;
    const json_t *params = get(message, "params");
    struct named_call call = {get_text(params, "name"), get(params, "arguments")};
    /* Known beforehand, since a stream's status is sent before its call is made. */
    bool lacks_scope = text_is(get_text(message, "method"), "tools/call") &&
                       (!post->compact || compact_unwrap(&(struct work){&x->arena}, &call)) &&
                       credentials_challenge_call(x, call.tool, call.arguments);

    if (!lacks_scope && mcp_may_block(post->request) && get(get(params, "_meta"), "progressToken") &&
        accepts_events(x)) {
        respond_events(x, stream_response, post);
        return;
    }
    const json_t *response = mcp_serve(post->request);
    if (!response) {
        respond(x, 202, NULL, bytes_of(""));
        return;
    }
    if (text_is(get_text(message, "method"), "initialize") && get(response, "result"))
        add_header(x, "Mcp-Session-Id",
                   sessions_add(&x->arena, x->server->sessions, x->caller.principal, session));
    respond_json(x, lacks_scope ? 403 : status_for(response, post->modern), response);
}

/* Without a session, the version header says what a session would have remembered. */
static struct mcp_session *passing_session(struct exchange *x, const char *version)
{
    struct mcp_session *session = NEW(&x->arena, struct mcp_session);
    enum revision named = mcp_revision_named(version);

    mcp_session_init(session);
    session->revision = !named ? REVISION_2025_03 : MIN(named, REVISION_2025_11);
    return session;
}

static void serve_post(struct exchange *x, const char *session_id, struct mcp_session *known)
{
    struct mcp_headers headers = {header(x, "MCP-Protocol-Version"), header(x, "Mcp-Method"),
                                  header(x, "Mcp-Name")};
    struct mcp_session *session = known ? known : passing_session(x, headers.version);
    struct post *post = NEW(&x->arena, struct post);

    post->x = x;
    post->compact = x->server->options->compact || text_is(header(x, COMPACT_HEADER), "compact");
    post->request = mcp_accept(
        session, buf_bytes(&x->body),
        (struct mcp_link){send_message, post, is_abandoned, x->generation->gate, &x->caller, post->compact});
    arena_defer(&x->arena, release_request, post->request);
    const json_t *message = mcp_request_message(post->request);
    post->modern = mcp_is_modern(&headers, message);
    const json_t *refusal = mcp_headers_check(&x->arena, &headers, message);
    if (refusal)
        respond_json(x, 400, refusal);
    else if (session_id && !known && !post->modern && !text_is(get_text(message, "method"), "initialize"))
        respond_no_session(x, mcp_id_of(message));
    else
        answer(post, session, message);
}

void serve_mcp(struct exchange *x)
{
    const char *id = header(x, "Mcp-Session-Id");
    bool stateless = mcp_revision_named(header(x, "MCP-Protocol-Version")) == REVISION_2026_07;
    struct mcp_session *session =
        id && !stateless ? sessions_hold(&x->arena, x->server->sessions, x->caller.principal, id) : NULL;

    if (text_is(x->method, "POST")) {
        serve_post(x, id, session);
    } else if (session) {
        sessions_end(session);
        respond(x, 204, NULL, bytes_of(""));
    } else if (id && !stateless) {
        respond_no_session(x, NULL);
    } else {
        add_header(x, "Allow", "POST");
        refuse(x, 405, ERR_INVALID_ARGUMENT, "There is no session to end." NEXT "Name it in Mcp-Session-Id.");
    }
}
