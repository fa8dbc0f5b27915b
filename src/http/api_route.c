/* POST /api/OPERATION: the gate's admin API, for the console and the remote command line. */
#include "base/clock.h"
#include "gate/admin/api.h"
#include "http/exchange.h"

struct api_call {
    struct exchange *x;
    const char *operation;
    const json_t *params;
    int64_t told_ms;
};

static int status_for(enum error code)
{
    static const int statuses[] = {
        [ERR_NONE] = 200,
        [ERR_INVALID_ARGUMENT] = 400,
        [ERR_NOT_FOUND] = 404,
        [ERR_PRECONDITION_FAILED] = 409,
        [ERR_CONFLICT] = 409,
        [ERR_UNSUPPORTED] = 422,
        [ERR_UNAVAILABLE] = 422,
        [ERR_TIMEOUT] = 422,
        [ERR_FAILED] = 422,
        [ERR_INTERNAL] = 422,
        [ERR_PERMISSION_DENIED] = 403,
        [ERR_APPROVAL_REQUIRED] = 202,
        [ERR_OUTCOME_UNKNOWN] = 422,
    };

    /* A call that failed is never a 5xx, which a proxy might send again. */
    return statuses[code];
}

static bool should_stop(void *context)
{
    const struct exchange *x = ((struct api_call *)context)->x;

    return x->server->stopping || connection_is_gone(x->connection);
}

static void send_progress(void *context, int percent, const char *message)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct api_call *api_call = context;
    json_t *event = new_object(&scratch);

    if (api_call->told_ms && clock_steady_ms() - api_call->told_ms < 250)
        return;
    api_call->told_ms = clock_steady_ms();
    put_text(event, "progress", message);
    put_int(event, "percent", percent);
    stream_send(api_call->x, event);
}

static json_t *run_api_call(struct arena *a, struct api_call *api_call, bool with_progress)
{
    struct caller caller = api_call->x->caller;

    caller.context = api_call;
    caller.should_stop = should_stop;
    caller.progress = with_progress ? send_progress : NULL;
    return admin_serve(a, api_call->x->generation->gate, &caller, api_call->operation, api_call->params);
}

static void stream_api_call(void *context)
{
    SCOPED(arena_done) struct arena own = {0};
    struct api_call *api_call = context;

    stream_send(api_call->x, run_api_call(&own, api_call, true));
}

void serve_api(struct exchange *x)
{
    struct api_call *api_call = NEW(&x->arena, struct api_call);
    const char *why = NULL;

    *api_call = (struct api_call){x, arena_strdup(&x->arena, text_after(x->path, "/api/")),
                                  x->body.length ? json_parse(&x->arena, buf_bytes(&x->body), &why)
                                                 : new_object(&x->arena)};
    bool lacks_scope =
        text_is(api_call->operation, "call") &&
        credentials_challenge_call(x, get_text(api_call->params, "tool"), get(api_call->params, "arguments"));
    if (!json_is_object(api_call->params)) {
        refuse(x, 400, ERR_INVALID_ARGUMENT, "The body is not acceptable: %s." NEXT "Send one JSON object.",
               why ? why : "it is no object");
    } else if (accepts_events(x) && !lacks_scope) {
        respond_events(x, stream_api_call, api_call);
    } else {
        json_t *envelope = run_api_call(&x->arena, api_call, false);

        respond_json(x, status_for(envelope_error(envelope)), envelope);
    }
}
