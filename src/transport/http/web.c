#include "transport/http/web.h"

#include "base/formats/url.h"
#include "base/memory.h"
#include "transport/http/libcurl.h"

#define BODY_LIMIT (64 * MIB)

struct transfer {
    struct work *w;
    const struct web_request *request;
    struct web_response *response;
    struct buf body, event;
};

static void take_event_line(struct transfer *t, struct bytes line)
{
    line.length -= line.length && line.data[line.length - 1] == '\r';
    if (line.length >= 5 && memcmp(line.data, "data:", 5) == 0) {
        buf_append(&t->event, line.data + 5, line.length - 5);
    } else if (!line.length && t->event.length) {
        t->request->on_event(t->request->context, buf_bytes(&t->event));
        buf_truncate(&t->event, 0);
    }
}

static size_t take_body(char *data, size_t one, size_t length, void *context)
{
    struct transfer *t = context;
    bool events = t->request->on_event &&
                  text_starts(get_text(t->response->headers, "content-type"), "text/event-stream");
    const char *at = data, *end = data + length * one;

    if (t->body.length + t->event.length + length > BODY_LIMIT || !buf_make_room(&t->body, length))
        return 0;
    for (const char *newline; events && (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        buf_append(&t->body, at, (size_t)(newline - at));
        take_event_line(t, buf_bytes(&t->body));
        buf_truncate(&t->body, 0);
    }
    buf_append(&t->body, at, (size_t)(end - at));
    return length;
}

static size_t take_header(char *data, size_t one, size_t length, void *context)
{
    struct transfer *t = context;
    struct arena *a = t->w->arena;
    char *line = arena_strndup(a, data, length * one), *colon = strchr(line, ':');

    if (colon) {
        *colon = '\0';
        put_text(t->response->headers, text_lower(a, line), text_trim(a, colon + 1));
    }
    return length;
}

static int should_abort(void *context, curl_off_t due, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)due, (void)got, (void)to_send, (void)sent;
    return work_stopped(((struct transfer *)context)->w);
}

static void set_up(const struct libcurl *curl, CURL *handle, struct transfer *t, const struct url *url)
{
    const struct web_request *r = t->request;

    libcurl_set_up(curl, handle, r->ca_file);
    curl->easy_setopt(handle, CURLOPT_URL, r->url);
    curl->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, 10000L);
    curl->easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)r->timeout_ms);
    curl->easy_setopt(handle, CURLOPT_CUSTOMREQUEST, r->method);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, t);
    curl->easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl->easy_setopt(handle, CURLOPT_HEADERDATA, t);
    curl->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, should_abort);
    curl->easy_setopt(handle, CURLOPT_XFERINFODATA, t);
    curl->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (r->body)
        curl->easy_setopt(handle, CURLOPT_POSTFIELDS, r->body);
    /* A proxy would see a plain request whole. */
    if (url_host_is_loopback(url->host))
        curl->easy_setopt(handle, CURLOPT_PROXY, "");
}

bool web_send(struct work *w, const struct web_request *request, struct web_response *ret)
{
    NO_UNWINDING;
    const char *problem = url_problem(w->arena, request->url);
    struct transfer t = {w, request, ret, {w->arena}, {w->arena}};
    char cause[CURL_ERROR_SIZE] = "";
    long status = 0, sent = 0;
    struct url url;

    *ret = (struct web_response){.headers = new_object(w->arena)};
    if (problem || !url_parse(w->arena, request->url, &url))
        return fail(w, ERR_INVALID_ARGUMENT, "The URL %s." NEXT "Correct it.", problem);
    const struct libcurl *curl = libcurl_load(w);
    if (!curl || !libcurl_check_headers(w, &request->headers))
        return false;
    CURL *handle = curl->easy_init();
    if (!handle)
        return fail(w, ERR_INTERNAL, "libcurl gave no handle." NEXT "Try again.");
    set_up(curl, handle, &t, &url);
    curl->easy_setopt(handle, CURLOPT_ERRORBUFFER, cause);
    CURLcode code = libcurl_perform(curl, handle, &request->headers);
    curl->easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl->easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent);
    curl->easy_cleanup(handle);
    ret->status = (int)status;
    ret->body = buf_bytes(&t.body);
    if (code == CURLE_OK)
        return true;
    return fail(
        w, sent ? ERR_OUTCOME_UNKNOWN : ERR_UNAVAILABLE, "%s %s: %s." NEXT "%s", url_origin(w->arena, &url),
        sent ? "got the request, and its reply was lost" : "cannot be reached",
        *cause ? cause : curl->easy_strerror(code),
        code == CURLE_PEER_FAILED_VERIFICATION
            ? "If its certificate is your own, name the CA's file: ca_file, or OPSGATE_CA_FILE for a gate."
            : "Check the address, and that it runs.");
}
