/* Which request goes where, and all that can be refused before its body is read. */
#include "console/assets.h"
#include "gate/admin/pause.h"
#include "http/exchange.h"
#include "http/oauth.h"

#define CONTENT_POLICY \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

static void serve_health(struct exchange *x)
{
    json_t *paused;
    bool healthy = pause_state(&x->work, x->generation->gate->store, &paused);

    respond(x, healthy ? 200 : 503, "text/plain", bytes_of(healthy ? "ok\n" : "the state cannot be read\n"));
}

static void serve_oauth_metadata(struct exchange *x)
{
    if (x->generation->oauth)
        respond_json(x, 200, oauth_metadata(&x->arena, x->generation->oauth));
    else
        refuse(x, 404, ERR_NOT_FOUND,
               "This gate takes no OAuth tokens." NEXT "Use one from `opsgate token add`.");
}

/* The page and its scripts hold no data: until someone signs in, they are the login page. */
static void serve_asset(struct exchange *x)
{
    struct asset asset = console_asset(x->path);

    add_header(x, "Content-Security-Policy", CONTENT_POLICY);
    add_header(x, "X-Frame-Options", "DENY");
    add_header(x, "Referrer-Policy", "no-referrer");
    add_header(x, "Cross-Origin-Opener-Policy", "same-origin");
    add_header(x, "Cross-Origin-Resource-Policy", "same-origin");
    respond(x, 200, asset.type, asset.content);
}

static const struct route routes[] = {
    {"/mcp", "POST, DELETE", BY_BEARER, serve_mcp},
    {"/api/login", "POST", OPEN, serve_login},
    {"/api/logout", "POST", BY_BEARER_OR_LOGIN, serve_logout},
    {"/api/*", "POST", BY_BEARER_OR_LOGIN, serve_api},
    {"/metrics", "GET, HEAD", BY_BEARER, serve_metrics},
    {"/healthz", "GET, HEAD", OPEN, serve_health},
    {OAUTH_METADATA_PATH, "GET, HEAD", OPEN, serve_oauth_metadata},
    {OAUTH_METADATA_PATH "/mcp", "GET, HEAD", OPEN, serve_oauth_metadata},
};

void routes_describe(struct arena *a, json_t *all)
{
    static const char *const credentials[] = {
        [OPEN] = "none", [BY_BEARER] = "token", [BY_BEARER_OR_LOGIN] = "token or login"};

    for (const struct route *route = routes; route < routes + COUNT(routes); route++) {
        json_t *facts = put_object(all, route->path);

        put_words(facts, "methods", (struct words[]){text_split(a, route->methods, ", ")});
        put_text(facts, "credential", credentials[route->credential]);
    }
}

static const struct route *route_for(const struct exchange *x)
{
    static const struct route assets = {NULL, "GET, HEAD", OPEN, serve_asset};

    for (const struct route *route = routes; route < routes + COUNT(routes); route++)
        if (text_matches(x->path, route->path))
            return route->serve == serve_mcp && x->server->options->personal ? NULL : route;
    return console_asset(x->path).type ? &assets : NULL;
}

/* A page that rebinds its own name to our address still sends that name. A bare address cannot be rebound. */
static bool host_is_ours(const struct exchange *x, const char *host)
{
    return url_host_is_address(host) ||
           text_in(host, WORDS("localhost", x->generation->url.host, x->server->address.host));
}

static bool origin_is_ours(struct exchange *x, const char *text, const struct url *host)
{
    struct url origin;

    if (!url_parse(&x->arena, text, &origin) || *origin.path)
        return false;
    if (text_is(url_origin(&x->arena, &origin), x->generation->origin))
        return true;
    bool same_machine = text_is(origin.host, host->host) ||
                        (url_host_is_loopback(origin.host) && url_host_is_loopback(host->host));
    return same_machine && origin.tls == x->server->tls &&
           origin.port == (host->port >= 0 ? host->port
                           : origin.tls    ? 443
                                           : 80);
}

static bool check_names(struct exchange *x)
{
    const char *authority = header(x, "Host"), *origin = header(x, "Origin");
    struct url host;

    if (!authority || !url_parse_authority(&x->arena, authority, &host))
        return refuse(x, 400, ERR_INVALID_ARGUMENT, "The request has no valid Host header." NEXT "Send one.");
    if (!host_is_ours(x, host.host))
        return refuse(x, 403, ERR_PERMISSION_DENIED,
                      "This gate does not answer to the name in the Host header." NEXT
                      "Use its own address, or have the admin set http.url.");
    return !origin || origin_is_ours(x, origin, &host) ||
           refuse(x, 403, ERR_PERMISSION_DENIED,
                  "Pages of another origin may not call this gate." NEXT
                  "Open the console at the gate's own address.");
}

static bool check_allowance(struct exchange *x)
{
    const struct generation *e = x->generation;
    const char *principal = x->caller.principal;

    if (!connection_claim(x->server->connections, x->connection, principal, e->connections_per_principal)) {
        add_header(x, "Retry-After", "1");
        add_header(x, "Connection", "close");
        return refuse(x, 429, ERR_UNAVAILABLE,
                      "%s has %" PRId64 " connections open, which is the limit. Nothing was run." NEXT
                      "Close some, or have the admin raise http.connections_per_principal.",
                      principal, e->connections_per_principal);
    }
    int64_t seconds = rates_take(x->server->rates, principal, e->requests_per_minute);
    if (!seconds)
        return true;
    add_header(x, "Retry-After", arena_printf(&x->arena, "%" PRId64, seconds));
    return refuse(x, 429, ERR_UNAVAILABLE,
                  "%s has sent more than %" PRId64 " requests a minute. Nothing was run." NEXT
                  "Try again in %" PRId64 " s.",
                  principal, e->requests_per_minute, seconds);
}

static bool check_form(struct exchange *x)
{
    struct words methods = text_split(&x->arena, x->route->methods, ", ");

    if (!words_have(&methods, x->method)) {
        add_header(x, "Allow", x->route->methods);
        return refuse(x, 405, ERR_INVALID_ARGUMENT, "This path does not take that method." NEXT "Use %s.",
                      x->route->methods);
    }
    const char *type = header(x, "Content-Type");
    return !text_is(x->method, "POST") ||
           (type && strncasecmp(type, "application/json", 16) == 0 && strchr("; ", type[16])) ||
           refuse(x, 415, ERR_INVALID_ARGUMENT,
                  "The body must be JSON." NEXT "Send Content-Type: application/json.");
}

bool route_admit(struct exchange *x)
{
    x->route = route_for(x);
    /* A load balancer asks under any name. */
    if (!(x->route && x->route->serve == serve_health) && !check_names(x))
        return false;
    if (!x->route)
        return refuse(x, 404, ERR_NOT_FOUND, "There is nothing at this path." NEXT "%s",
                      x->server->options->personal
                          ? "This is the console alone; `opsgate serve --http` has MCP too."
                          : "MCP is at /mcp, and the console at /.");
    return (x->route->credential == OPEN || (credentials_check(x) && check_allowance(x))) && check_form(x);
}
