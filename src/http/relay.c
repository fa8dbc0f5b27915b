/* `opsgate serve` with OPSGATE_URL: each line becomes a POST to /mcp, and each message of the answer a line. */
#include "http/remote.h"
#include "mcp/compact.h"
#include "mcp/headers.h"
#include "mcp/server.h"
#include "mcp/stdio_lines.h"

#include <sys/queue.h>

#define HANDSHAKE_MS 30000

struct relay {
    const struct remote *remote;
    bool compact;
    atomic_bool closing;
    pthread_mutex_t mutex; /* guards the rest */
    struct arena arena;    /* of the handshake */
    const char *initialize, *session, *version;
    LIST_HEAD(, parcel) open;
};

struct parcel {
    LIST_ENTRY(parcel) place;
    struct arena arena;
    struct relay *relay;
    const char *text;
    const json_t *message;
    bool answered;
    atomic_bool cancelled;
};

static bool should_stop(void *context)
{
    const struct parcel *p = context;

    return p->cancelled || p->relay->closing;
}

static bool pass_on(struct parcel *p, const json_t *message)
{
    if (!get(message, "jsonrpc") && !json_array_size(message))
        return false;
    p->answered |= !get(message, "method");
    if (!p->cancelled)
        stdio_send(message);
    return true;
}

static void take_event(void *parcel, struct bytes data)
{
    SCOPED(arena_done) struct arena scratch = {0};

    pass_on(parcel, json_revive(&scratch, data.data));
}

static void add(struct arena *a, struct web_request *request, const char *name, const char *value)
{
    if (value)
        words_addf(a, &request->headers, "%s: %s", name, value);
}

static bool shake_hands(struct work *w, struct relay *relay, const char *initialize, struct web_response *ret)
{
    struct web_request request = remote_request(w->arena, relay->remote, "/mcp", initialize);

    request.timeout_ms = HANDSHAKE_MS;
    if (!web_send(w, &request, ret))
        return false;
    const char *version = get_text(get(json_parse(w->arena, ret->body, NULL), "result"), "protocolVersion");
    if (!mcp_revision_named(version))
        return false;
    pthread_mutex_lock(&relay->mutex);
    arena_done(&relay->arena);
    relay->initialize = arena_strdup(&relay->arena, initialize);
    relay->session = arena_strdup(&relay->arena, get_text(ret->headers, "mcp-session-id"));
    relay->version = arena_strdup(&relay->arena, version);
    pthread_mutex_unlock(&relay->mutex);
    return true;
}

/* `*ret_initialize` is the handshake of the session that it went under, if any. */
static void post(struct work *w, struct parcel *p, struct web_response *ret, const char **ret_initialize)
{
    struct arena *a = w->arena;
    struct relay *relay = p->relay;
    struct web_request request = remote_request(a, relay->remote, "/mcp", p->text);
    struct mcp_headers headers = mcp_headers_for(a, p->message);

    pthread_mutex_lock(&relay->mutex);
    add(a, &request, "MCP-Protocol-Version", headers.version ? headers.version : relay->version);
    add(a, &request, "Mcp-Session-Id", headers.version ? NULL : relay->session);
    *ret_initialize = headers.version ? NULL : arena_strdup(a, relay->initialize);
    pthread_mutex_unlock(&relay->mutex);
    add(a, &request, "Mcp-Method", headers.method);
    add(a, &request, "Mcp-Name", headers.name);
    add(a, &request, COMPACT_HEADER, relay->compact ? "compact" : NULL);
    request.on_event = take_event;
    request.context = p;
    if (!mcp_id_of(p->message) && !json_is_array(p->message))
        request.timeout_ms = HANDSHAKE_MS;
    web_send(w, &request, ret);
}

static void report(struct work *w, struct parcel *p, const struct web_response *response)
{
    bool is_call = text_is(get_text(p->message, "method"), "tools/call") || json_is_array(p->message);
    const json_t *envelope = remote_failure(w, p->relay->remote, response, is_call);
    json_t *error =
        mcp_error(w->arena, mcp_id_of(p->message), RPC_INTERNAL, "%s: %s %s", get_text(envelope, "code"),
                  get_text(envelope, "error"), get(envelope, "hint") ? get_text(envelope, "hint") : "");

    put(get(error, "error"), "data", envelope);
    pass_on(p, error);
}

static void end_parcel(struct parcel *p)
{
    pthread_mutex_lock(&p->relay->mutex);
    LIST_REMOVE(p, place);
    pthread_mutex_unlock(&p->relay->mutex);
    arena_done(&p->arena);
    free(p);
}

static void deliver(void *parcel)
{
    struct parcel *p = parcel;
    struct work w = {&p->arena, should_stop, p};
    struct web_response response;
    const char *initialize = NULL;

    if (text_is(get_text(p->message, "method"), "initialize"))
        shake_hands(&w, p->relay, p->text, &response);
    else
        post(&w, p, &response, &initialize);
    /* The gate has restarted, and ran nothing. A client on stdio would not know to begin anew. */
    if (response.status == 404 && initialize && shake_hands(&w, p->relay, initialize, &response))
        post(&w, p, &response, &initialize);
    if (!w.failure.code)
        pass_on(p, json_revive(&p->arena, response.body.data));
    bool answer_is_due = (get(p->message, "method") && get(p->message, "id")) || json_is_array(p->message);
    if (answer_is_due && !p->answered && response.status != 202)
        report(&w, p, &response);
    end_parcel(p);
}

static void take_line(void *context, struct bytes line, struct workers *workers)
{
    struct relay *relay = context;
    struct parcel *p = calloc(1, sizeof *p);
    const char *why;

    if (!p)
        abort();
    p->relay = relay;
    p->text = arena_strndup(&p->arena, line.data, line.length);
    p->message = json_parse(&p->arena, line, &why);
    const char *method = get_text(p->message, "method");
    pthread_mutex_lock(&relay->mutex);
    for (struct parcel *open = LIST_FIRST(&relay->open); open; open = LIST_NEXT(open, place))
        if (text_is(method, "notifications/cancelled") &&
            json_equal(mcp_id_of(open->message), get(get(p->message, "params"), "requestId")))
            open->cancelled = true;
    LIST_INSERT_HEAD(&relay->open, p, place);
    pthread_mutex_unlock(&relay->mutex);
    if (!p->message) {
        stdio_send(mcp_not_json(&p->arena, why));
        end_parcel(p);
    } else if (text_is(method, "initialize") || !workers_submit(workers, deliver, p)) {
        deliver(p);
    }
}

static void close_relay(void *relay)
{
    ((struct relay *)relay)->closing = true;
}

static void end_session(struct relay *relay)
{
    struct web_request request = remote_request(&relay->arena, relay->remote, "/mcp", NULL);
    struct web_response response;

    request.method = "DELETE";
    request.timeout_ms = 1000;
    add(&relay->arena, &request, "Mcp-Session-Id", relay->session);
    web_send(&(struct work){&relay->arena}, &request, &response);
}

void remote_relay(const struct remote *remote, bool compact)
{
    struct relay relay = {remote, compact, .mutex = PTHREAD_MUTEX_INITIALIZER};

    stdio_read_lines(&(struct line_handler){take_line, close_relay, &relay});
    if (relay.session)
        end_session(&relay);
    arena_done(&relay.arena);
}
