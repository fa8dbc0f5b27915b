#include "toolsets/linux/network/endpoints.h"

#include "base/formats/url.h"
#include "base/workers.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "host/probe/certificate.h"
#include "transport/shell/addresses.h"

static const char *check_url(struct arena *a, const json_t *value)
{
    struct url url;

    return url_parse(a, json_string_value(value), &url) && url.port
               ? NULL
               : "must be an http:// or https:// URL, without a user or a password";
}

const struct setting endpoint_settings[] = {
    {"url", SET_TEXT, .required = true, .stands_alone = true, .check = check_url},
    {"name", SET_TEXT},
    {"host", SET_TEXT},
    {"status", SET_INT, .min = 200, .max = 599},
    {"ca_file", SET_PATH, .trusted = true},
    {"warn_days", SET_INT, .max = 3650},
    {0},
};

struct site site_at(struct arena *a, const char *url)
{
    struct url parts = {.host = "", .path = ""};

    url_parse(a, url, &parts);
    const char *origin = url_origin(a, &parts),
               *label = arena_printf(a, "%s%.*s", origin, (int)strcspn(parts.path, "?#"), parts.path);
    return (struct site){label, label, {parts.host, parts.port, url}, .warn_days = USUAL_WARN_DAYS};
}

static const struct host *host_called(const struct hosts *hosts, const char *name)
{
    EACH (host, hosts) {
        const char *machine = host_machine(host);

        if (strcasecmp(host->name, name) == 0 || (machine && strcasecmp(machine, name) == 0))
            return host;
    }
    return NULL;
}

struct sites sites_listed(const struct call *c, const struct hosts *hosts)
{
    struct sites sites = {0};

    EACH_ITEM (entry, get(c->config->settings, "endpoints")) {
        struct site site = site_at(c->arena, get_text(entry, "url"));
        const char *host = get_text(entry, "host");

        site.name = get(entry, "name") ? get_text(entry, "name") : site.name;
        site.host = host ? hosts_find(hosts, host) : host_called(hosts, site.target.name);
        if (host && !site.host)
            site.failure = (struct failure){
                ERR_PRECONDITION_FAILED,
                arena_printf(c->arena, "The endpoint %s names the host %s, which is not known.", site.name,
                             host),
                "The admin corrects `host` under `endpoints`."};
        site.target.ca_file = get_text(entry, "ca_file");
        site.status = get_int(entry, "status");
        site.warn_days = get(entry, "warn_days") ? get_int(entry, "warn_days") : site.warn_days;
        *PUSH(c->arena, &sites) = site;
    }
    return sites;
}

const struct host *site_host(const struct call *c, const struct site *site)
{
    return site->host ? site->host : config_host(c->config, "local");
}

const struct target *site_hidden_machine(struct call *c, const struct hosts *hosts, const struct site *site)
{
    struct target *machine = NEW(c->arena, struct target);
    struct word_set places = {0};

    if (!protection_hides_reads(c))
        return NULL;
    inventory_adopt_all(c, hosts);
    set_add(c->arena, &places, site->target.name);
    addresses_resolve(c->arena, site->target.name, true, &places);
    *machine = (struct target){RESOURCE_HOST, NULL, site->host ? site->host->name : site->target.name,
                               .addresses = places.words, .affected_only = true};
    words_extend(c->arena, &machine->aliases, &places.words);
    if (site->host) {
        words_extend(c->arena, &machine->aliases, &site->host->aliases);
        words_extend(c->arena, &machine->aliases, &site->host->groups);
    }
    if (!target_is_protected(c, machine))
        machine->kind = RESOURCE_SERVER;
    return target_is_protected(c, machine) ? machine : NULL;
}

struct visit {
    struct arena arena;
    struct site *site;
};

static void visit_site(void *task)
{
    struct visit *visit = task;
    struct work w = {&visit->arena};

    if (!visit->site->failure.code && !probe_port(&w, &visit->site->target, &visit->site->seen))
        visit->site->failure = w.failure;
}

static void end_visit(void *visit)
{
    arena_done(&((struct visit *)visit)->arena);
}

void sites_visit(struct call *c, struct sites *sites)
{
    struct workers *pool = workers_new(16, sites->count);

    EACH (site, sites) {
        struct visit *visit = NEW(c->arena, struct visit);

        visit->site = site;
        arena_defer(c->arena, end_visit, visit);
        if (!workers_submit(pool, visit_site, visit))
            visit_site(visit);
    }
    workers_end(pool);
}

int64_t site_days_left(const struct site *site)
{
    return certificate_days_left(site->seen.certificate.expires_s);
}
