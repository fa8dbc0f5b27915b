#include "base/memory.h"
#include "base/system/fs.h"
#include "config/running.h"
#include "http/oauth.h"
#include "http/server.h"

static bool read_pem(struct work *w, const char *file, const char **ret)
{
    struct bytes text = {0};
    int status = file ? fs_read(w->arena, file, MIB, &text) : 0;

    *ret = text.data;
    return status == 0 ||
           fail(w, ERR_INVALID_ARGUMENT, "Cannot read %s: %s." NEXT "%s", file, strerror(-status),
                status == -EFBIG ? "It may hold at most 1 MiB." : "Check its path and owner.");
}

static struct url own_url(struct arena *a, const struct server *server, const json_t *http)
{
    struct url url = server->address;

    if (get(http, "url") && url_parse(a, get_text(http, "url"), &url))
        return url;
    url.tls = get(http, "cert_file") != NULL;
    if (text_in(url.host, WORDS("0.0.0.0", "::")))
        url.host = text_lower(a, fs_hostname(a));
    return url;
}

static bool fill(struct work *w, const struct server *server, struct generation *e)
{
    bool personal = server->options->personal;

    if (!(e->gate = gate_open(w, server->options->config_file, server->options->toolsets)))
        return false;
    const struct config *config = &e->gate->config;
    running_announce(w->arena, config, personal ? RUNNING_CONSOLE : RUNNING_HTTP);
    const json_t *http = personal ? NULL : get(config->settings, "http");
    if (!url_host_is_loopback(server->address.host) && !get(http, "cert_file") &&
        !get_bool(http, "behind_proxy"))
        return fail(
            w, ERR_INVALID_ARGUMENT,
            "%s is beyond loopback, where tokens must not travel in the clear." NEXT
            "Set http.cert_file and http.key_file for TLS, or http.behind_proxy and http.url if a proxy "
            "provides it.",
            server->address.host);
    e->url = own_url(w->arena, server, http);
    e->origin = url_origin(w->arena, &e->url);
    e->body_bytes = (size_t)config_number(config, "http", "body_bytes", 4 * MIB);
    e->connections = MIN(config_number(config, "http", "connections", 2048), memory_thread_limit() / 4 * 3);
    e->connections_per_principal = config_number(config, "http", "connections_per_principal", 512);
    e->requests_per_minute = config_number(config, "http", "requests_per_minute", 60000);
    e->request_timeout_ms = config_number(config, "http", "request_timeout", 15000);
    return read_pem(w, get_text(http, "cert_file"), &e->certificate) &&
           read_pem(w, get_text(http, "key_file"), &e->key) &&
           (personal || !get(config->settings, "oauth") ||
            (e->oauth = oauth_new(w, get(config->settings, "oauth"), e->origin)));
}

struct generation *generation_load(struct work *w, const struct server *server)
{
    struct generation *generation = calloc(1, sizeof *generation);

    if (!generation)
        abort();
    generation->users = 1;
    struct work own = {&generation->arena};
    if (fill(&own, server, generation))
        return generation;
    work_adopt(w, &own.failure);
    generation_release(generation);
    return NULL;
}

struct generation *generation_hold(struct server *server)
{
    pthread_mutex_lock(&server->mutex);
    struct generation *generation = server->generation;
    generation->users++;
    pthread_mutex_unlock(&server->mutex);
    return generation;
}

void generation_release(struct generation *generation)
{
    if (!generation || --generation->users > 0)
        return;
    arena_done(&generation->arena);
    free(generation);
}
