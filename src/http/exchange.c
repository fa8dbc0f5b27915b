#include "http/exchange.h"

#define IDLE_MS 75000
/* A client that is still sending would lose a refusal to the reset, so this much is read and dropped first. */
#define DROPPED_LIMIT (32 * MIB)
#define OPEN_BODY_LIMIT (16 * KIB)

const char *header(struct exchange *x, const char *name)
{
    const char *value = mhd.lookup_connection_value(x->link, MHD_HEADER_KIND, name);

    return value ? text_trim(&x->arena, value) : NULL;
}

bool accepts_events(struct exchange *x)
{
    const char *accepted = header(x, "Accept");

    return accepted && strcasestr(accepted, "text/event-stream");
}

void add_header(struct exchange *x, const char *name, const char *value)
{
    words_add(&x->arena, &x->headers, name);
    words_add(&x->arena, &x->headers, value);
}

void respond(struct exchange *x, int status, const char *type, struct bytes content)
{
    x->status = status;
    x->content = content;
    if (type)
        add_header(x, "Content-Type", type);
}

void respond_json(struct exchange *x, int status, const json_t *value)
{
    respond(x, status, "application/json", bytes_of(json_compact(&x->arena, value)));
}

bool respond_failure(struct exchange *x, int status)
{
    respond_json(x, status, envelope_of_failure(&x->arena, &x->work.failure));
    return false;
}

static enum MHD_Result send_response(struct exchange *x)
{
    struct MHD_Response *response =
        x->stream ? mhd.create_response_from_callback(MHD_SIZE_UNKNOWN, 16 * KIB, stream_read, x->stream, NULL)
                  : mhd.create_response_from_buffer(x->content.length, (void *)x->content.data,
                                                    MHD_RESPMEM_PERSISTENT);

    if (!response)
        return MHD_NO;
    add_header(x, "Cache-Control", "no-store");
    add_header(x, "X-Content-Type-Options", "nosniff");
    if (x->server->draining)
        add_header(x, "Connection", "close");
    for (size_t i = 0; i < x->headers.count; i += 2)
        mhd.add_response_header(response, x->headers.items[i], x->headers.items[i + 1]);
    metrics_count_response(x->server->metrics, x->status);
    enum MHD_Result queued = mhd.queue_response(x->link, (unsigned)x->status, response);
    mhd.destroy_response(response);
    return queued;
}

static struct connection *connection_of(struct MHD_Connection *link)
{
    return mhd.get_connection_info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void *exchange_expect(void *server, const char *target, struct MHD_Connection *link)
{
    struct generation *generation = generation_hold(server);

    (void)target;
    connection_expect(connection_of(link), generation->request_timeout_ms);
    generation_release(generation);
    return NULL;
}

static bool fits(struct exchange *x, size_t length)
{
    size_t limit = x->route->credential == OPEN ? OPEN_BODY_LIMIT : x->generation->body_bytes;

    return length <= limit ||
           refuse(x, 413, ERR_INVALID_ARGUMENT,
                  "The request is larger than %s. Nothing was run." NEXT "Send less at a time.",
                  text_size(&x->arena, (int64_t)limit));
}

static bool has_room(struct exchange *x, size_t more)
{
    return buf_make_room(&x->body, more) ||
           refuse(x, 503, ERR_UNAVAILABLE,
                  "The gate has no memory free for this request. Nothing was run." NEXT
                  "Try again in a moment.");
}

static enum MHD_Result begin(struct exchange *x)
{
    size_t length = (size_t)text_int(header(x, "Content-Length"));

    x->work.arena = x->body.arena = &x->arena;
    /* Checking a credential may wait for the store or the issuer, which is not the client's delay. */
    int64_t left_ms = connection_suspend_deadline(x->connection);
    bool admitted = route_admit(x) && fits(x, length);
    connection_expect(x->connection, left_ms);
    if (admitted)
        return MHD_YES;
    return length > DROPPED_LIMIT || header(x, "Expect") ? send_response(x) : MHD_YES;
}

static void serve(struct exchange *x)
{
    /* Counted before it looks, so that a drain either sees it or is seen by it. */
    x->server->serving++;
    x->counted = true;
    if (x->server->draining) {
        add_header(x, "Retry-After", "5");
        refuse(x, 503, ERR_UNAVAILABLE, "The gate is stopping. Nothing was run." NEXT "Try again in a moment.");
        return;
    }
    connection_expect(x->connection, 0);
    x->route->serve(x);
}

enum MHD_Result exchange_go_on(void *server, struct MHD_Connection *link, const char *path, const char *method,
                               const char *version, const char *data, size_t *length, void **own)
{
    struct exchange *x = *own;

    (void)version;
    if (!x) {
        if (!(x = *own = malloc(sizeof *x)))
            return MHD_NO;
        *x = (struct exchange){
            .server = server, generation_hold(server), link, connection_of(link), method, path};
        return begin(x);
    }
    if (*length) {
        x->received += *length;
        if (!x->status && fits(x, x->received) && has_room(x, *length))
            buf_append(&x->body, data, *length);
        *length = 0;
        return x->status && x->received > DROPPED_LIMIT ? MHD_NO : MHD_YES;
    }
    if (!x->status)
        serve(x);
    return send_response(x);
}

void exchange_end(void *context, struct MHD_Connection *link, void **own, enum MHD_RequestTerminationCode why)
{
    struct server *server = context;
    struct exchange *x = *own;

    (void)link, (void)why;
    if (!x)
        return;
    arena_done(&x->arena);
    connection_expect(x->connection, IDLE_MS);
    generation_release(x->generation);
    server->serving -= x->counted;
    free(x);
    *own = NULL;
}
