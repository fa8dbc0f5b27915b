#include "transport/http/rest.h"

#include "base/formats/url.h"
#include "store/audit/intent.h"
#include "transport/http/rest_pin.h"

#define BODY_LIMIT (64 * MIB)
#define HEADERS_LIMIT 200
#define CONNECT_MS 5000L
#define USUAL_TIMEOUT_MS 40000

struct rest {
    struct rest_server server;
    struct pin pin;
    const struct libcurl *curl;
    CURL *handle; /* never shared between servers: a kept connection skips the certificate check */
};

struct exchange {
    struct work *w;
    const struct rest_request *request;
    struct rest_reply *reply;
    struct buf body;
    bool connected, too_long;
    char error[CURL_ERROR_SIZE];
};

static void close_handle(void *thing)
{
    struct rest *rest = thing;

    if (rest->handle)
        rest->curl->easy_cleanup(rest->handle);
}

struct rest *rest_open(struct arena *a, const struct rest_server *server)
{
    struct rest *rest = NEW(a, struct rest);

    rest->server = *server;
    EACH (fingerprint, &server->fingerprints) {
        const char *normal = pin_normal(a, *fingerprint);

        /* A malformed one stays in the list, where it matches nothing. */
        words_add(a, &rest->pin.accepted, normal ? normal : "malformed");
    }
    arena_defer(a, close_handle, rest);
    return rest;
}

static size_t take_body(const char *data, size_t size, size_t count, void *context)
{
    struct exchange *x = context;

    x->too_long = x->body.length + size * count > BODY_LIMIT;
    if (x->too_long || !buf_make_room(&x->body, size * count))
        return 0;
    buf_append(&x->body, data, size * count);
    return size * count;
}

static size_t take_header(const char *data, size_t size, size_t count, void *context)
{
    struct exchange *x = context;
    struct arena *a = x->w->arena;
    const char *line = text_trim(a, arena_strndup(a, data, size * count)), *status = strchr(line, ' ');

    if (text_starts(line, "HTTP/") && status) {
        x->reply->reason = status + strspn(status, " ") + strspn(status + strspn(status, " "), DIGITS);
        x->reply->reason += strspn(x->reply->reason, " ");
        x->reply->headers = (struct words){0};
    } else if (*line && x->reply->headers.count < HEADERS_LIMIT) {
        words_add(a, &x->reply->headers, line);
    }
    return size * count;
}

/* libcurl calls this once the connection stands and is trusted, just before the request leaves. */
static int note_connection(void *context, const char *peer, const char *own, int peer_port, int own_port)
{
    struct exchange *x = context;
    bool is_resend = x->connected && x->request->changes;

    (void)peer, (void)own, (void)peer_port, (void)own_port;
    x->connected = true;
    return is_resend ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static int ask_whether_to_stop(void *context, curl_off_t down, curl_off_t got, curl_off_t up, curl_off_t sent)
{
    const struct exchange *x = context;

    (void)down, (void)got, (void)up, (void)sent;
    return !(x->request->changes && x->connected) && work_stopped(x->w);
}

#define SET(option, value) rest->curl->easy_setopt(rest->handle, CURLOPT_##option, value)

static bool set_server(struct work *w, struct rest *rest)
{
    const struct rest_server *server = &rest->server;

    libcurl_set_up(rest->curl, rest->handle, server->ca_file);
    SET(PATH_AS_IS, 1L);
    /* HTTP/2 has no reason phrase, which is where some servers put their error. */
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* A resumed session would show no certificate. */
    SET(SSL_SESSIONID_CACHE, 0L);
    SET(CONNECTTIMEOUT_MS, CONNECT_MS);
    if (!server->use_proxy || url_is_loopback(server->url))
        SET(PROXY, "");
    *rest->pin.seen = '\0';
    return pin_install(w, rest->curl, rest->handle, &rest->pin);
}

static void set_exchange(struct rest *rest, struct exchange *x)
{
    const struct rest_request *request = x->request;

    SET(URL, arena_printf(x->w->arena, "%s%s", rest->server.url, request->path));
    SET(CUSTOMREQUEST, request->method);
    SET(TIMEOUT_MS, (long)(request->timeout_ms ? request->timeout_ms : USUAL_TIMEOUT_MS));
    /* On a kept connection that closes without a reply, libcurl sends the request again by itself. */
    SET(FRESH_CONNECT, (long)request->changes);
    SET(FORBID_REUSE, (long)request->changes);
    if (text_in(request->method, WORDS("POST", "PUT", "PATCH"))) {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        SET(POSTFIELDS, request->body.length ? request->body.data : "");
    }
    SET(ERRORBUFFER, x->error);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, x);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, x);
    SET(PREREQDATA, x);
    SET(XFERINFOFUNCTION, ask_whether_to_stop);
    SET(XFERINFODATA, x);
    SET(NOPROGRESS, 0L);
    /* A libcurl that cannot tell us leaves every failure as "may have been sent". */
    x->connected = SET(PREREQFUNCTION, note_connection) != CURLE_OK;
}

static bool fail_untrusted(const struct rest *rest, const struct exchange *x, const char *cause)
{
    const char *seen = *rest->pin.seen ? rest->pin.seen : "unknown";

    x->reply->fault = REST_UNTRUSTED;
    if (rest->pin.accepted.count)
        return fail(x->w, ERR_UNAVAILABLE,
                    "The certificate of %s has the fingerprint %s, and the config expects %s. Nothing was sent "
                    "there." NEXT
                    "That may be an attack. If the certificate was renewed, the admin checks the new "
                    "fingerprint on the server and puts it in the config.",
                    rest->server.url, seen, words_join(x->w->arena, &rest->pin.accepted, " or "));
    return fail(x->w, ERR_UNAVAILABLE,
                "The certificate of %s is not trusted (%s). Its fingerprint is %s. Nothing was sent there." NEXT
                "The admin sets ca_file, or checks that fingerprint on the server and sets fingerprint.",
                rest->server.url, cause, seen);
}

static bool fail_exchange(const struct rest *rest, const struct exchange *x, CURLcode code)
{
    const char *url = rest->server.url, *cause = x->too_long ? "the reply is over 64 MiB"
                                                 : *x->error ? x->error
                                                             : rest->curl->easy_strerror(code);

    x->reply->fault = x->connected ? REST_LOST : REST_UNREACHED;
    if (x->connected && x->request->changes)
        return fail(x->w, ERR_OUTCOME_UNKNOWN,
                    "The request reached %s and no reply came (%s), so the change may or may not have "
                    "happened." NEXT "Look at the target's state before trying again.",
                    url, cause);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return work_fail_stopped(x->w);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return fail_untrusted(rest, x, cause);
    if (x->connected)
        return fail(x->w, code == CURLE_OPERATION_TIMEDOUT ? ERR_TIMEOUT : ERR_UNAVAILABLE,
                    "%s gave no whole reply: %s." NEXT "Try again; the server may be overloaded.", url, cause);
    return fail(x->w, ERR_UNAVAILABLE, "Cannot reach %s: %s." NEXT "%s", url, cause,
                code == CURLE_SSL_CACERT_BADFILE ? "Check that ca_file is a readable PEM file."
                                                 : "Check that it is up, and its address and port.");
}

bool rest_send(struct work *w, struct rest *rest, const struct rest_request *request, struct rest_reply *ret)
{
    struct exchange x = {w, request, ret, {w->arena}};
    struct words headers = words_of(w->arena, request->headers);
    long status = 0;

    *ret = (struct rest_reply){REST_UNREACHED, .reason = "", .body = bytes_of("")};
    if ((request->changes || !text_is(request->method, "GET")) && !permit_use(w, "A request"))
        return false;
    if (request->content_type)
        words_addf(w->arena, &headers, "Content-Type: %s", request->content_type);
    if (!libcurl_check_headers(w, &headers) || !(rest->curl = libcurl_load(w)))
        return false;
    if (!rest->handle && !(rest->handle = rest->curl->easy_init()))
        return fail(w, ERR_INTERNAL, "libcurl did not start." NEXT "Try again.");
    if (!set_server(w, rest))
        return false;
    set_exchange(rest, &x);
    CURLcode code = libcurl_perform(rest->curl, rest->handle, &headers);
    rest->curl->easy_getinfo(rest->handle, CURLINFO_RESPONSE_CODE, &status);
    /* Drops the pointers into this frame, and keeps the connection. */
    rest->curl->easy_reset(rest->handle);
    ret->fingerprint = *rest->pin.seen ? arena_strdup(w->arena, rest->pin.seen) : NULL;
    if (code != CURLE_OK)
        return fail_exchange(rest, &x, code);
    ret->fault = REST_ANSWERED;
    ret->status = (int)status;
    ret->body = buf_bytes(&x.body);
    return true;
}
