#include "transport/http/probe.h"

#include "base/memory.h"
#include "transport/http/libcurl.h"
#include "transport/shell/addresses.h"

#include <netdb.h>
#include <poll.h>
#include <time.h>

#define CONNECT_MS 3000
#define REPLY_MS 10000L
#define ADDRESSES_TRIED 4

/* Returns 0 or an errno. */
static int try_port(const char *address, const char *port)
{
    struct addrinfo *to = NULL;
    socklen_t length = sizeof(int);

    if (getaddrinfo(address, port, &(struct addrinfo){.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM},
                    &to))
        return EINVAL;
    SCOPED(fd_done) int fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int error = fd < 0 || connect(fd, to->ai_addr, to->ai_addrlen) < 0 ? errno : 0;
    freeaddrinfo(to);
    if (error != EINPROGRESS)
        return error;
    if (poll(&(struct pollfd){fd, POLLOUT}, 1, CONNECT_MS) != 1)
        return ETIMEDOUT;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &length) < 0 ? errno : error;
}

/* Ends the transfer at the final status line, so nothing that follows is ever taken in. */
static size_t take_status(const char *line, size_t size, size_t count, void *context)
{
    const char *space = memchr(line, ' ', size * count);
    char code[4] = "";

    if (size * count > 5 && memcmp(line, "HTTP/", 5) == 0 && space && space + 4 <= line + size * count)
        memcpy(code, space + 1, 3);
    if (text_int(code) < 200)
        return size * count;
    *(int *)context = (int)text_int(code);
    return 0;
}

static size_t refuse_body(const char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)size, (void)count, (void)context;
    return 0;
}

static void take_certificate(struct arena *a, const struct curl_certinfo *chain, struct certificate *ret)
{
    for (const struct curl_slist *field = chain && chain->num_of_certs ? chain->certinfo[0] : NULL; field;
         field = field->next) {
        const char *expires = text_after(field->data, "Expire date:"), *value = strchr(field->data, ':');
        struct tm moment = {0};

        if (expires && strptime(expires, "%b %d %H:%M:%S %Y", &moment))
            ret->expires_s = timegm(&moment);
        else if (text_starts(field->data, "Subject:"))
            ret->subject = arena_printf(a, "%.200s", value + 1);
        else if (text_starts(field->data, "Issuer:"))
            ret->issuer = arena_printf(a, "%.200s", value + 1);
    }
}

#define SET(option, value) curl->easy_setopt(handle, CURLOPT_##option, value)

static CURLcode request(struct arena *a, const struct libcurl *curl, const struct probe_target *target,
                        struct probe_result *k)
{
    NO_UNWINDING;
    CURL *handle = curl->easy_init();
    struct curl_certinfo *chain = NULL;
    char cause[CURL_ERROR_SIZE] = "";
    long verifies = !k->certificate.distrust;

    if (!handle)
        return CURLE_FAILED_INIT;
    struct curl_slist *route = curl->slist_append(
        NULL, arena_printf(a, strchr(k->answered_at, ':') ? "::[%s]:" : "::%s:", k->answered_at));
    libcurl_set_up(curl, handle, target->ca_file);
    SET(URL, target->url);
    SET(CONNECT_TO, route);
    SET(PROXY, "");
    SET(TIMEOUT_MS, REPLY_MS);
    SET(CERTINFO, 1L);
    SET(SSL_VERIFYPEER, verifies);
    SET(SSL_VERIFYHOST, verifies * 2);
    /* A query may hold a key, which a stranger must not get. */
    SET(CONNECT_ONLY, (long)(!verifies && strchr(target->url, '?')));
    SET(HEADERFUNCTION, take_status);
    SET(HEADERDATA, &k->status);
    SET(WRITEFUNCTION, refuse_body);
    SET(ERRORBUFFER, cause);
    CURLcode code = curl->easy_perform(handle);
    curl->easy_getinfo(handle, CURLINFO_CERTINFO, &chain);
    take_certificate(a, chain, &k->certificate);
    k->problem =
        k->status || code == CURLE_OK ? NULL : arena_strdup(a, *cause ? cause : curl->easy_strerror(code));
    curl->easy_cleanup(handle);
    curl->slist_free_all(route);
    return code;
}

static bool ask_status(struct work *w, const struct probe_target *target, struct probe_result *k)
{
    const struct libcurl *curl = libcurl_load(w);

    if (!curl)
        return false;
    CURLcode code = request(w->arena, curl, target, k);
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
        k->certificate.distrust = k->problem;
        code = request(w->arena, curl, target, k);
    }
    if (code == CURLE_SSL_CACERT_BADFILE)
        return fail(w, ERR_PRECONDITION_FAILED,
                    "The CA file cannot be used: %s." NEXT "Check that ca_file is a readable PEM file.",
                    k->problem);
    return code != CURLE_FAILED_INIT || fail(w, ERR_INTERNAL, "libcurl did not start." NEXT "Try again.");
}

bool probe_port(struct work *w, const struct probe_target *target, struct probe_result *ret)
{
    struct arena *a = w->arena;
    struct word_set found = {0};

    *ret = (struct probe_result){.problem = addresses_resolve(a, target->name, true, &found)};
    ret->addresses = found.words;
    for (size_t i = 0; i < MIN(ret->addresses.count, ADDRESSES_TRIED) && !ret->answered_at; i++) {
        int error = try_port(ret->addresses.items[i], arena_printf(a, "%d", target->port));

        if (work_stopped(w))
            return work_fail_stopped(w);
        ret->problem = error ? arena_printf(a, "port %d: %s", target->port, strerror(error)) : NULL;
        ret->answered_at = error ? NULL : ret->addresses.items[i];
    }
    return !ret->answered_at || !target->url || ask_status(w, target, ret);
}
