#include "transport/http/grpc.h"

#include "base/formats/url.h"
#include "base/memory.h"
#include "store/audit/intent.h"
#include "transport/http/libcurl.h"

#include <arpa/inet.h>

#define ATTEMPTS 5
#define REPLY_LIMIT (16 * MIB)
#define FRAME_HEAD 5
#define STATUS_CANCELLED 1
#define STATUS_DEADLINE 4
#define STATUS_UNAVAILABLE 14

struct exchange {
    struct work *w;
    const struct grpc_server *server;
    const char *method;
    struct bytes request;
    bool changes;

    struct buf body;
    size_t received; /* with the headers */
    int status;      /* -1 until the server gives one */
    const char *message;
    CURLcode code;
    bool sent;
    bool may_have_run; /* an earlier attempt was answered UNAVAILABLE, which does not say that nothing was done
                        */
    char error[CURL_ERROR_SIZE];
};

const char *grpc_check_address(struct arena *a, const char *address)
{
    const char *plain = text_after(address, "http://");
    struct url url;

    if (!url_parse_authority(a, plain ? plain : address, &url) || url.port < 1)
        return "must be host:port";
    return plain && !url_host_is_loopback(url.host) ? "may start with http:// only on loopback" : NULL;
}

static bool set_field(struct arena *a, char *message, const ProtobufCFieldDescriptor *field,
                      const json_t *value)
{
    void *place = message + field->offset, *quantifier = message + field->quantifier_offset;

    if (field->type == PROTOBUF_C_TYPE_STRING && field->label == PROTOBUF_C_LABEL_REPEATED) {
        const char **texts = arena_alloc(a, (json_array_size(value) + 1) * sizeof *texts);

        EACH_ITEM (item, value)
            texts[item_at] = json_string_value(item);
        *(const char ***)place = texts;
        *(size_t *)quantifier = json_array_size(value);
        return json_is_array(value);
    }
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return (*(const char **)place = json_string_value(value)) != NULL;
    if (field->label != PROTOBUF_C_LABEL_OPTIONAL)
        return false;
    /* So that a 0 goes on the wire too. */
    *(protobuf_c_boolean *)quantifier = true;
    if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)place = json_is_true(value);
        return json_is_boolean(value);
    }
    json_int_t number = json_integer_value(value);
    *(uint32_t *)place = (uint32_t)number;
    return field->type == PROTOBUF_C_TYPE_UINT32 && json_is_integer(value) && number >= 0 &&
           number <= UINT32_MAX;
}

static bool encode(struct work *w, const ProtobufCMessageDescriptor *type, const json_t *request,
                   struct bytes *ret)
{
    ProtobufCMessage *message = arena_alloc(w->arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    EACH_MEMBER (name, value, request) {
        const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(type, name);

        if (!field || !set_field(w->arena, (char *)message, field, value))
            return fail(w, ERR_INVALID_ARGUMENT, "%s does not fit into %s." NEXT "Check its value.", name,
                        type->name);
    }
    size_t length = protobuf_c_message_get_packed_size(message);
    uint32_t big_endian = htonl((uint32_t)length);
    uint8_t *frame = arena_alloc(w->arena, FRAME_HEAD + length + 1);
    memcpy(frame + 1, &big_endian, sizeof big_endian);
    protobuf_c_message_pack(message, frame + FRAME_HEAD);
    *ret = (struct bytes){(const char *)frame, FRAME_HEAD + length};
    return true;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    struct exchange *x = context;

    if ((x->received += size * count) > REPLY_LIMIT || !buf_make_room(&x->body, size * count))
        return 0;
    buf_append(&x->body, data, size * count);
    return size * count;
}

static const char *percent_decoded(struct arena *a, const char *text)
{
    struct buf plain = {a};

    for (; *text; text++) {
        bool coded = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);

        buf_char(&plain, (char)(coded ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text));
        text += coded ? 2 : 0;
    }
    return buf_text(&plain);
}

/* Trailers come here too. */
static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    struct exchange *x = context;
    struct arena *a = x->w->arena;
    const char *line = arena_strndup(a, data, size * count),
               *message = text_value(a, line, "grpc-message", ':');
    int64_t status;

    if ((x->received += size * count) > REPLY_LIMIT)
        return 0;
    if (text_to_int(text_value(a, line, "grpc-status", ':'), &status) && status >= 0 && status < 1000)
        x->status = (int)status;
    if (message)
        x->message = percent_decoded(a, message);
    return size * count;
}

static int watch(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    const struct exchange *x = context;

    (void)to_get, (void)got, (void)to_send, (void)sent;
    return !x->changes && work_stopped(x->w);
}

static long deadline_s(const struct exchange *x)
{
    return x->changes ? 120 : 20;
}

static void aim(const struct libcurl *curl, CURL *easy, const struct exchange *x, struct curl_slist **route)
{
    const struct grpc_server *server = x->server;
    struct arena *a = x->w->arena;
    bool plain = text_starts(server->address, "http://");
    const char *base =
        plain ? server->address : arena_printf(a, "https://%s", server->name ? server->name : server->address);

    libcurl_set_up(curl, easy, server->ca_file);
    curl->easy_setopt(easy, CURLOPT_URL, arena_printf(a, "%s/%s/%s", base, server->service->name, x->method));
    curl->easy_setopt(easy, CURLOPT_HTTP_VERSION,
                      (long)(plain ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE : CURL_HTTP_VERSION_2TLS));
    curl->easy_setopt(easy, CURLOPT_PROXY, "");
    if (server->name && !plain) {
        *route = curl->slist_append(NULL, arena_printf(a, "::%s", server->address));
        curl->easy_setopt(easy, CURLOPT_CONNECT_TO, *route);
    }
}

/* Each on a connection of its own, since libcurl would resend a request when a reused one closes. */
static void perform(const struct libcurl *curl, struct exchange *x)
{
    NO_UNWINDING;
    CURL *easy = curl->easy_init();
    struct curl_slist *route = NULL;
    const char *deadline = arena_printf(x->w->arena, "grpc-timeout: %ldS", deadline_s(x));
    struct words headers =
        words_of(x->w->arena, WORDS("content-type: application/grpc", "te: trailers", deadline));
    long request_bytes = 0;

    if (!easy)
        abort();
    aim(curl, easy, x, &route);
    curl->easy_setopt(easy, CURLOPT_POSTFIELDS, x->request.data);
    curl->easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)x->request.length);
    curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl->easy_setopt(easy, CURLOPT_WRITEDATA, x);
    curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl->easy_setopt(easy, CURLOPT_HEADERDATA, x);
    curl->easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, watch);
    curl->easy_setopt(easy, CURLOPT_XFERINFODATA, x);
    curl->easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl->easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 5L);
    curl->easy_setopt(easy, CURLOPT_TIMEOUT, deadline_s(x) + 2);
    curl->easy_setopt(easy, CURLOPT_ERRORBUFFER, x->error);
    x->code = libcurl_perform(curl, easy, &headers);
    curl->easy_getinfo(easy, CURLINFO_REQUEST_SIZE, &request_bytes);
    x->sent = request_bytes > 0;
    if (x->received > REPLY_LIMIT)
        x->message = "its reply is over 16 MiB";
    else if (x->status < 0)
        x->message = *x->error ? x->error
                     : x->code ? curl->easy_strerror(x->code)
                               : "its reply has no gRPC status";
    curl->easy_cleanup(easy);
    curl->slist_free_all(route);
}

static bool is_untrusted(const struct exchange *x)
{
    return x->code == CURLE_PEER_FAILED_VERIFICATION || x->code == CURLE_SSL_CACERT_BADFILE;
}

static bool is_unavailable(const struct exchange *x)
{
    if (x->status >= 0)
        return x->status == STATUS_UNAVAILABLE;
    return x->code && !is_untrusted(x) && x->received <= REPLY_LIMIT &&
           (!x->sent || (!x->changes && x->code != CURLE_OPERATION_TIMEDOUT));
}

static enum error error_of(int status)
{
    static const enum error errors[] = {[3] = ERR_INVALID_ARGUMENT,    [4] = ERR_TIMEOUT,
                                        [5] = ERR_NOT_FOUND,           [6] = ERR_CONFLICT,
                                        [7] = ERR_PERMISSION_DENIED,   [8] = ERR_UNAVAILABLE,
                                        [9] = ERR_PRECONDITION_FAILED, [12] = ERR_UNSUPPORTED,
                                        [16] = ERR_PERMISSION_DENIED};

    return status >= 0 && (size_t)status < COUNT(errors) && errors[status] ? errors[status] : ERR_INTERNAL;
}

static void report(const struct exchange *x)
{
    const char *label = x->server->label, *said = x->message ? x->message : "no reason given";
    enum error code = x->code == CURLE_OPERATION_TIMEDOUT ? ERR_TIMEOUT : error_of(x->status);

    if (is_untrusted(x))
        work_fail(
            x->w, ERR_UNAVAILABLE, NULL,
            "The certificate of %s is not trusted: %s" NEXT
            "Set ca_file to its authority's certificate, and server_name if it is made out to another name.",
            label, said);
    else if (is_unavailable(x)) {
        work_fail(x->w, ERR_INTERNAL, NULL,
                  "%s was unavailable %d times: %.500s" NEXT "Check that it runs and listens on %s.%s", label,
                  ATTEMPTS, said, x->server->address,
                  x->may_have_run ? " The change may have been made all the same: look before trying again."
                                  : "");
        work_fail_because(x->w, CAUSE_SERVICE_DOWN);
    } else if (x->may_have_run)
        work_fail(x->w, ERR_OUTCOME_UNKNOWN, NULL,
                  "%s was sent to %s again after it was unavailable, and failed: %.500s" NEXT
                  "The first attempt may have made the change. Look at the target's state before trying again.",
                  x->method, label, said);
    else if (x->changes && (x->status <= STATUS_CANCELLED || x->status == STATUS_DEADLINE))
        work_fail(x->w, ERR_OUTCOME_UNKNOWN, NULL,
                  "%s was sent to %s, and no proper reply came: %.500s" NEXT
                  "Look at the target's state before trying again.",
                  x->method, label, said);
    else
        work_fail(x->w, code, code == ERR_PERMISSION_DENIED ? "remote" : NULL,
                  "%s failed on %s: %.1000s" NEXT "Remove that cause, then try again.", label, x->method, said);
}

static void *arena_allocate(void *arena, size_t bytes)
{
    return arena_alloc(arena, bytes);
}

static void arena_release(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

static const ProtobufCMessage *decode(struct exchange *x, const ProtobufCMessageDescriptor *type)
{
    ProtobufCAllocator allocator = {arena_allocate, arena_release, x->w->arena};
    uint32_t length;

    x->message = "its reply is not one whole message";
    if (x->body.length < FRAME_HEAD || x->body.data[0])
        return NULL;
    memcpy(&length, x->body.data + 1, sizeof length);
    if (ntohl(length) != x->body.length - FRAME_HEAD)
        return NULL;
    return protobuf_c_message_unpack(type, &allocator, ntohl(length),
                                     (const uint8_t *)x->body.data + FRAME_HEAD);
}

const ProtobufCMessage *grpc_call(struct work *w, const struct grpc_server *server, const char *method,
                                  const json_t *request, bool changes)
{
    if (changes && !permit_use(w, method))
        return NULL;
    const ProtobufCMethodDescriptor *types =
        protobuf_c_service_descriptor_get_method_by_name(server->service, method);
    const struct libcurl *curl = libcurl_load(w);
    struct exchange x;
    struct bytes frame;
    bool may_have_run = false;

    if (!curl || !encode(w, types->input, request, &frame))
        return NULL;
    for (int attempt = 1;; attempt++) {
        x = (struct exchange){w, server, method, frame, changes, {w->arena}, .status = -1};
        perform(curl, &x);
        may_have_run |= changes && x.status == STATUS_UNAVAILABLE;
        x.may_have_run = may_have_run;
        if (!is_unavailable(&x) || attempt == ATTEMPTS)
            break;
        if (!work_sleep(w, 1000))
            return NULL;
    }
    const ProtobufCMessage *reply = x.status == 0 ? decode(&x, types->output) : NULL;
    if (!reply)
        report(&x);
    return reply;
}
