#include "host/probe/verdict.h"

#include "base/formats/url.h"
#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"

static const char *const usual_paths[] = {
    "",
    "/health",
    "/healthz",
    "/healthcheck",
    "/health-check",
    "/health_check",
    "/_health",
    "/health/live",
    "/health/ready",
    "/live",
    "/livez",
    "/ready",
    "/readyz",
    "/up",
    "/ping",
    "/status",
    "/_status",
    "/metrics",
    "/-/healthy",
    "/-/ready",
    "/api/health",
    "/api/healthz",
    "/api/status",
    "/api/v1/health",
    "/api/v1/status",
    "/actuator/health",
    "/actuator/prometheus",
    "/_cluster/health",
    "/v1/sys/health",
    "/server-status",
    "/nginx_status",
    "/stub_status",
    "/basic_status",
    NULL,
};

bool probe_look_around(struct probe_judge *j)
{
    return j->loaded || !j->host || (j->loaded = surroundings_load(j->c->w, j->host, &j->around));
}

static bool refuse_forbidden(struct call *c, const char *name, const char *address)
{
    const char *what = probe_forbidden(address);

    return !what || deny(c->w, "probe",
                         "%s %s %s, which is never probed." NEXT
                         "No approval changes that. Tell the user; do not look for another way.",
                         name, text_is(name, address) ? "is" : "leads to", what);
}

static bool is_protected(struct call *c, const char *name, const struct words *addresses,
                         const struct host *peer)
{
    struct target machine = {RESOURCE_HOST, NULL, peer ? peer->name : name, .affected_only = true};
    struct inventory all = inventory_list(c->w, c->gate, INVENTORY_KNOWN);

    inventory_adopt_all(c, &all.hosts);
    words_add(c->arena, &machine.addresses, name);
    words_extend(c->arena, &machine.addresses, addresses);
    words_extend(c->arena, &machine.aliases, &machine.addresses);
    if (peer) {
        words_extend(c->arena, &machine.aliases, &peer->aliases);
        words_extend(c->arena, &machine.aliases, &peer->groups);
    }
    if (!target_is_protected(c, &machine))
        machine.kind = RESOURCE_SERVER;
    return target_is_protected(c, &machine);
}

static bool admit(struct call *c, const char *name, const struct words *addresses, const struct host *peer)
{
    return refuse_forbidden(c, name, name) && ALL(address, addresses, refuse_forbidden(c, name, *address)) &&
           (!protection_hides_reads(c) || !is_protected(c, name, addresses, peer) ||
            protection_refuse(c, "probe", name));
}

bool probe_admit_addresses(struct call *c, const char *name, const struct words *addresses)
{
    return admit(c, name, addresses, NULL);
}

static const struct host *peer_called(struct call *c, const struct hosts *hosts, const char *name)
{
    EACH (host, hosts)
        if (host->ssh && caller_reaches(c->caller, host) &&
            (strcasecmp(host->name, name) == 0 || strcasecmp(host_machine(host), name) == 0 ||
             (url_host_is_address(name) && words_have(&host->aliases, name))))
            return host;
    return NULL;
}

enum listing { LISTED_NOT, LISTED_PLACE, LISTED_URL };

static enum listing listing_of(struct call *c, const struct hosts *hosts, const struct probe_request *r)
{
    enum listing best = LISTED_NOT;

    EACH_ITEM (entry, get(c->config->settings, "endpoints")) {
        const char *host = get_text(entry, "host");
        struct url url;

        if (!url_parse(c->arena, get_text(entry, "url"), &url) ||
            !text_is(probe_name(c->arena, url.host), r->name) || (r->port && r->port != url.port) ||
            !caller_reaches(c->caller, hosts_find(hosts, host ? host : "local")))
            continue;
        bool same = r->kind == PROBE_HTTP && r->tls == url.tls && text_is(*url.path ? url.path : "/", r->path);
        best = MAX(best, same ? LISTED_URL : LISTED_PLACE);
    }
    return best;
}

static bool is_own(const struct probe_judge *j, const char *name)
{
    return name_is_loopback(name) || words_have(&j->around.own, name);
}

static bool is_neighbour(const struct probe_judge *j, const struct hosts *hosts, const char *name)
{
    return is_own(j, name) || words_have(&j->around.gateways, name) || words_have(&j->around.resolvers, name) ||
           peer_called(j->c, hosts, name);
}

static bool is_known(const struct probe_judge *j, const struct hosts *hosts, const struct probe_request *r,
                     const struct words *addresses)
{
    /* Neither sends anything to the place itself, and no lookup carries a name that the caller made up. */
    if (addresses->count && (r->kind == PROBE_ROUTE || (r->kind == PROBE_DNS && !url_host_is_address(r->name))))
        return true;
    return is_neighbour(j, hosts, r->name) ||
           (addresses->count && ALL(address, addresses, is_neighbour(j, hosts, *address)));
}

static const char *risk_of_http(struct arena *a, const struct probe_request *r, enum listing listing)
{
    const char *path = arena_strndup(a, r->path, strlen(r->path) - text_ends(r->path, "/"));

    if (r->login)
        return "The request carries credentials.";
    if (strchr(r->path, '?'))
        return "The request has a query, which can carry data out or make the server act.";
    return listing == LISTED_URL || text_in(path, usual_paths)
               ? NULL
               : arena_printf(a,
                              "%s is no usual health, status or metrics path and no configured URL, and a GET "
                              "can make a server act.",
                              r->path);
}

/* What may act is not sent where nothing may be changed. */
static bool admit_risk(struct probe_judge *j, const struct probe_request *r, const struct probe_verdict *v,
                       const char *risk)
{
    struct call *c = j->c;

    if (c->config->read_only)
        return deny(c->w, "read_only",
                    "%s opsgate is read-only here." NEXT
                    "Try / or a health path. The admin can list the URL under `endpoints`.",
                    risk);
    if (v->is_own ? j->host && host_is_protected(c, j->host) : is_protected(c, r->name, &v->addresses, v->peer))
        return protection_refuse(c, "send a request that may act to", v->is_own ? j->host->name : r->name);
    plan_raise(c, TIER_RED, "%s", risk);
    return true;
}

bool probe_judge(struct probe_judge *j, const struct probe_request *r, struct probe_verdict *ret)
{
    struct call *c = j->c;
    struct inventory all = inventory_list(c->w, c->gate, INVENTORY_KNOWN);
    enum listing listing = listing_of(c, &all.hosts, r);

    *ret = (struct probe_verdict){.peer = peer_called(c, &all.hosts, r->name)};
    if (!refuse_forbidden(c, r->name, r->name) || (!name_is_loopback(r->name) && !probe_look_around(j)))
        return false;
    ret->addresses = url_host_is_address(r->name)    ? words_of(c->arena, WORDS(r->name))
                     : text_is(r->name, "localhost") ? words_of(c->arena, WORDS("127.0.0.1", "::1"))
                                                     : surroundings_addresses(c->arena, &j->around, r->name);
    ret->is_own =
        ret->addresses.count ? ALL(address, &ret->addresses, is_own(j, *address)) : is_own(j, r->name);
    if (!admit(c, r->name, &ret->addresses, ret->peer))
        return false;
    if (!listing && !is_known(j, &all.hosts, r, &ret->addresses))
        plan_raise(c, TIER_RED,
                   "%s is not the host itself, its gateway or resolver, a configured host or an endpoint, so "
                   "the probe could carry data out.",
                   r->name);
    const char *risk = r->risk || r->kind != PROBE_HTTP ? r->risk : risk_of_http(c->arena, r, listing);
    if (risk && !admit_risk(j, r, ret, risk))
        return false;
    plan_rests_on(c, arena_printf(c->arena, "addresses of %s", r->name),
                  words_join(c->arena, &ret->addresses, " "));
    return true;
}
