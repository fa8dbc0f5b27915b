#include "http/issuer_keys.h"

#include "base/clock.h"
#include "base/formats/url.h"
#include "base/log.h"
#include "base/system/fs.h"
#include "transport/http/web.h"

#include <pthread.h>

#define FRESH_MS 600000
/* An issuer that is down locks nobody out at once, and a key that it withdrew does not live for ever. */
#define USABLE_MS DAY_MS
/* Made-up key ids must not turn the gate against the issuer. */
#define BETWEEN_TRIES_MS 3000

struct issuer_keys {
    const json_t *settings;
    pthread_mutex_t fetching, mutex; /* the first guards tried_ms, the second the rest */
    json_t *list;
    int64_t fetched_ms, tried_ms;
};

static void release(void *keys)
{
    json_decref(((struct issuer_keys *)keys)->list);
}

struct issuer_keys *issuer_keys_new(struct arena *a, const json_t *settings)
{
    struct issuer_keys *keys = NEW(a, struct issuer_keys);

    *keys = (struct issuer_keys){settings, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    arena_defer(a, release, keys);
    return keys;
}

static json_t *fetch(struct work *w, const json_t *settings, const char *url)
{
    struct web_request request = {url, .ca_file = get_text(settings, "ca_file"), .timeout_ms = 10000};
    struct web_response response;

    return url && web_send(w, &request, &response) && response.status == 200
               ? json_parse(w->arena, response.body, NULL)
               : NULL;
}

/* OpenID Connect appends its path to the issuer's, and RFC 8414 puts it first. */
static const char *discover(struct work *w, const json_t *settings)
{
    struct arena *a = w->arena;
    const char *issuer = get_text(settings, "issuer");
    struct url url;

    if (!url_parse(a, issuer, &url))
        return NULL;
    const char *origin = url_origin(a, &url),
               *path = arena_strndup(a, url.path, strlen(url.path) - text_ends(url.path, "/"));
    json_t *found = fetch(w, settings, arena_printf(a, "%s%s/.well-known/openid-configuration", origin, path));
    if (!found && !w->failure.code)
        found =
            fetch(w, settings, arena_printf(a, "%s/.well-known/oauth-authorization-server%s", origin, path));
    return text_is(get_text(found, "issuer"), issuer) ? get_text(found, "jwks_uri") : NULL;
}

static json_t *load(struct work *w, const json_t *settings)
{
    const char *file = get_text(settings, "jwks_file"), *url = get_text(settings, "jwks_url");
    struct bytes text;

    if (file)
        return fs_read(w->arena, file, MIB, &text) == 0 ? json_parse(w->arena, text, NULL) : NULL;
    return fetch(w, settings, url ? url : discover(w, settings));
}

static void refresh(struct issuer_keys *keys)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};

    if (keys->tried_ms && clock_steady_ms() - keys->tried_ms < BETWEEN_TRIES_MS)
        return;
    const json_t *list = get(load(&w, keys->settings), "keys");
    keys->tried_ms = clock_steady_ms();
    if (!json_is_array(list)) {
        log_line("The keys of %s could not be had. %s", get_text(keys->settings, "issuer"),
                 w.failure.code ? w.failure.message
                                : "Check oauth.issuer, jwks_url and jwks_file: no key set was there.");
        return;
    }
    pthread_mutex_lock(&keys->mutex);
    json_decref(keys->list);
    keys->list = json_deep_copy(list);
    keys->fetched_ms = keys->tried_ms;
    pthread_mutex_unlock(&keys->mutex);
}

static json_t *copy_within(struct arena *a, struct issuer_keys *keys, int64_t age_ms)
{
    pthread_mutex_lock(&keys->mutex);
    json_t *list = clock_steady_ms() - keys->fetched_ms < age_ms ? keep(a, json_deep_copy(keys->list)) : NULL;
    pthread_mutex_unlock(&keys->mutex);
    return list;
}

static bool holds(const json_t *list, const char *id)
{
    EACH_ITEM (key, list)
        if (!id || text_is(get_text(key, "kid"), id))
            return true;
    return false;
}

json_t *issuer_keys_get(struct work *w, struct issuer_keys *keys, const char *wanted_id)
{
    json_t *list = copy_within(w->arena, keys, FRESH_MS);

    if (holds(list, wanted_id))
        return list;
    list = copy_within(w->arena, keys, USABLE_MS);
    /* Whoever can do with an older key does not wait for a fetch that is under way. */
    if ((holds(list, wanted_id) ? pthread_mutex_trylock : pthread_mutex_lock)(&keys->fetching) != 0)
        return list;
    refresh(keys);
    pthread_mutex_unlock(&keys->fetching);
    list = copy_within(w->arena, keys, USABLE_MS);
    if (!list)
        work_fail(w, ERR_UNAVAILABLE, NULL,
                  "The token cannot be checked, since the issuer's keys could not be had." NEXT
                  "Try again. The gate's own log has the cause.");
    return list;
}
