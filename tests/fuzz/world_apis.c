/* A libcurl that answers from the world, so that our own reading of headers, events and frames takes part. */
#include "world.h"

#include "transport/http/libcurl.h"

#include <arpa/inet.h>

#define CHUNK_BYTES 700

struct transfer {
    const char *url, *method;
    bool has_body;
    curl_write_callback on_body, on_header;
    void *body_context, *header_context;
    long status;
};

static CURL *easy_init(void)
{
    return calloc(1, sizeof(struct transfer));
}

static void easy_reset(CURL *handle)
{
    *(struct transfer *)handle = (struct transfer){0};
}

static CURLcode easy_setopt(CURL *handle, CURLoption option, ...)
{
    struct transfer *t = handle;
    va_list value;

    va_start(value, option);
    if (option == CURLOPT_URL)
        t->url = va_arg(value, const char *);
    if (option == CURLOPT_CUSTOMREQUEST)
        t->method = va_arg(value, const char *);
    if (option == CURLOPT_WRITEFUNCTION || option == CURLOPT_HEADERFUNCTION)
        *(option == CURLOPT_WRITEFUNCTION ? &t->on_body : &t->on_header) = va_arg(value, curl_write_callback);
    if (option == CURLOPT_WRITEDATA || option == CURLOPT_HEADERDATA)
        *(option == CURLOPT_WRITEDATA ? &t->body_context : &t->header_context) = va_arg(value, void *);
    if (option == CURLOPT_HTTPHEADER)
        for (const struct curl_slist *header = va_arg(value, struct curl_slist *); header;
             header = header->next)
            world.token_was_sent |= strstr(header->data, WORLD_TOKEN) != NULL;
    va_end(value);
    t->has_body |= option == CURLOPT_POSTFIELDS;
    return CURLE_OK;
}

/* We ask only for the status, and for whether anything was sent. */
static CURLcode easy_getinfo(CURL *handle, CURLINFO info, ...)
{
    va_list place;

    va_start(place, info);
    *va_arg(place, long *) = ((struct transfer *)handle)->status;
    va_end(place);
    return CURLE_OK;
}

static void send_header(const struct transfer *t, const char *line)
{
    t->on_header(arena_printf(world.arena, "%s\r\n", line), 1, strlen(line) + 2, t->header_context);
}

/* A message whose first field is this text. */
static struct bytes framed(struct bytes text)
{
    struct buf message = {world.arena}, frame = {world.arena};

    buf_char(&message, '\n');
    for (size_t left = text.length, more = 1; more; left >>= 7)
        buf_char(&message, (char)((left & 127) | ((more = left >> 7) ? 128 : 0)));
    buf_append(&message, text.data, text.length);
    buf_char(&frame, '\0');
    buf_append(&frame, &(uint32_t){htonl((uint32_t)message.length)}, 4);
    buf_append(&frame, message.data, message.length);
    return buf_bytes(&frame);
}

static CURLcode easy_perform(CURL *handle)
{
    struct transfer *t = handle;
    struct arena *a = world.arena;
    const char *method = t->method ? t->method : t->has_body ? "POST" : "GET";
    const char *request = arena_printf(a, "%s %.*s", method, (int)strcspn(t->url, "?"), t->url);
    const struct part *grpc = world_part(PART_GRPC, request),
                      *part = world_ask(grpc ? PART_GRPC : PART_HTTP, request);
    struct bytes body = !part ? bytes_of("{\"data\":null}") : grpc ? framed(part->content) : part->content;

    world.changes += !text_is(method, "GET") && !strstr(request, "_show");
    t->status = part && !grpc ? part->status : text_is(method, "GET") ? 404 : 200;
    send_header(t, arena_printf(a, "HTTP/1.1 %ld Said", t->status));
    if (grpc)
        send_header(t, arena_printf(a, "grpc-status: %d", grpc->status));
    while (text_starts(body.data, "< "))
        send_header(t, fuzz_cut(a, &body, "\n") + 2);
    for (size_t at = 0, length; (length = MIN(body.length - at, CHUNK_BYTES)); at += length)
        if (t->on_body(arena_strndup(a, body.data + at, length), 1, length, t->body_context) != length)
            return CURLE_WRITE_ERROR;
    return t->status ? CURLE_OK : CURLE_RECV_ERROR;
}

WRAP(libcurl_load);
const struct libcurl *__wrap_libcurl_load(struct work *w)
{
    static struct libcurl made_up;

    if (made_up.easy_init)
        return &made_up;
    const struct libcurl *real = __real_libcurl_load(w);
    MUST(real);
    made_up = *real;
    made_up.easy_init = easy_init;
    made_up.easy_cleanup = free;
    made_up.easy_reset = easy_reset;
    made_up.easy_setopt = easy_setopt;
    made_up.easy_getinfo = easy_getinfo;
    made_up.easy_perform = easy_perform;
    return &made_up;
}
