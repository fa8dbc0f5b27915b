/* endpoint_check. The argument only picks among what the admin named: no part of it is ever contacted. */
#include "base/clock.h"
#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "gate/tool/registry.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/endpoints.h"
#include "transport/shell/identity.h"

struct endpoint_args {
    const char *endpoint;
    struct sites sites;
};

static bool is_named(struct arena *a, const struct site *site, const char *asked)
{
    const char *slashed = arena_printf(a, "%s/", asked);

    return strcasecmp(site->name, asked) == 0 || strcasecmp(site->target.name, asked) == 0 ||
           text_in(site->label, WORDS(asked, slashed)) || text_is(site->target.url, asked) ||
           text_is(arena_printf(a, "%s/", site->label), asked);
}

static bool refuse_unknown(struct call *c, const struct hosts *hosts, const struct sites *listed,
                           const char *asked)
{
    struct words known = {0};

    EACH (site, listed)
        if (caller_reaches(c->caller, site_host(c, site)) && !site_hidden_machine(c, hosts, site))
            words_add(c->arena, &known, site->name);
    EACH (host, hosts)
        if (host->ssh && !name_is_hidden(c, RESOURCE_HOST, host->name))
            words_add(c->arena, &known, host->name);
    return fail(
        c->w, ERR_NOT_FOUND,
        "%s is no host, no registered server and nothing under `endpoints`, so it is not contacted." NEXT
        "%s The admin adds URLs under `endpoints` in the config.",
        asked, text_suggest(c->arena, asked, &known));
}

/* Its SSH port; and the web's two, unless the admin has listed what it serves. */
static bool add_ports(struct call *c, const struct host *host, struct sites *sites)
{
    struct arena *a = c->arena;
    struct endpoint ssh;
    bool has_urls = sites->count;

    if (!endpoint_of(c->w, host, &ssh))
        return false;
    if (!host->ssh || ssh.via)
        return has_urls ||
               fail(c->w, ERR_UNSUPPORTED,
                    "%s %s, so it has no address to try from here." NEXT
                    "system_get_status shows whether it works. The admin lists its URLs under `endpoints`.",
                    host->name, ssh.via ? "is behind a jump host" : "is not reached over the network");
    const char *name = ssh.names.items[0], *place = strchr(name, ':') ? arena_printf(a, "[%s]", name) : name,
               *label = arena_printf(a, "ssh://%s:%d", place, ssh.port);
    *PUSH(a, sites) = (struct site){label, label, {name, ssh.port}, host};
    for (const char *const *scheme = WORDS("http", "https"); *scheme && !has_urls; scheme++) {
        struct site web = site_at(a, arena_printf(a, "%s://%s/", *scheme, place));

        web.host = host;
        web.optional = true;
        *PUSH(a, sites) = web;
    }
    return true;
}

/* A target that is on a host would have the gate log in there, and the host may be down. */
static bool add_targets(struct call *c, const struct hosts *hosts, const struct site *site)
{
    const struct host *on = site_host(c, site);
    struct target *target = target_add(c, RESOURCE_OTHER, NULL, site->label);

    target->carrier = on;
    target->affected_only = true;
    if (!caller_reaches(c->caller, on)) {
        target->host = on; /* which the gate refuses, before anything else */
        return false;
    }
    const struct target *hidden = site_hidden_machine(c, hosts, site);
    if (hidden)
        *target_add(c, hidden->kind, NULL, hidden->name) = *hidden;
    return !hidden;
}

static bool resolve(struct call *c, void *args)
{
    struct endpoint_args *a = args;
    struct inventory all = inventory_list(c->w, c->gate, INVENTORY_KNOWN);
    struct sites listed = sites_listed(c, &all.hosts);
    const struct host *host = hosts_find(&all.hosts, a->endpoint);

    EACH (site, &listed)
        if (is_named(c->arena, site, a->endpoint) || (host && text_is(site_host(c, site)->name, host->name)))
            *PUSH(c->arena, &a->sites) = *site;
    if (!host && !a->sites.count)
        return refuse_unknown(c, &all.hosts, &listed, a->endpoint);
    if (host && !caller_reaches(c->caller, host))
        return target_add(c, RESOURCE_HOST, host, host->name) != NULL;
    if (host && !add_ports(c, host, &a->sites))
        return false;
    EACH (site, &a->sites)
        if (!add_targets(c, &all.hosts, site))
            break;
    return true;
}

static const char *problem_of(struct arena *a, const struct site *site)
{
    const struct probe_result *seen = &site->seen;

    if (seen->certificate.distrust)
        return site_days_left(site) < 0 && seen->certificate.expires_s ? "its certificate has expired"
                                                                       : "its certificate is not trusted";
    if (seen->problem || !site->target.url)
        return seen->problem;
    if (site->status ? seen->status == site->status : seen->status < (site->optional ? 500 : 400))
        return NULL;
    return arena_printf(a, "it answers HTTP %d", seen->status);
}

static void put_site(struct arena *a, json_t *row, const struct site *site, const char *problem)
{
    const struct probe_result *seen = &site->seen;

    put_text(row, "url", site->label);
    put_bool(row, "ok", !problem);
    put_text(row, "problem", problem);
    put_words(row, "addresses", &seen->addresses);
    put_int(row, "port", site->target.port);
    if (seen->addresses.count)
        put_bool(row, "port_open", seen->answered_at);
    if (seen->status)
        put_int(row, "http_status", seen->status);
    if (!seen->certificate.expires_s && !seen->certificate.distrust)
        return;
    json_t *certificate = put_object(row, "certificate");
    put_bool(certificate, "trusted", !seen->certificate.distrust);
    put_text(certificate, "reason", seen->certificate.distrust);
    put_text(certificate, "subject", seen->certificate.subject);
    put_text(certificate, "issuer", seen->certificate.issuer);
    if (seen->certificate.expires_s) {
        put_text(certificate, "expires", clock_iso_seconds(a, seen->certificate.expires_s));
        put_int(certificate, "days_left", site_days_left(site));
    }
}

static bool run(struct call *c, void *args)
{
    struct endpoint_args *a = args;
    json_t *rows = new_array(c->arena);
    struct words lines = {0};
    bool up = true;

    sites_visit(c, &a->sites);
    EACH (site, &a->sites) {
        const char *problem = problem_of(c->arena, site);

        if (site->failure.code)
            return work_adopt(c->w, &site->failure);
        put_site(c->arena, push_object(rows), site, problem);
        if (site->optional)
            put_bool(json_array_get(rows, json_array_size(rows) - 1), "optional", true);
        else if (problem)
            words_addf(c->arena, &lines, "%s: %s", site->label, problem);
        up &= site->optional || !problem;
        if (!problem && site->seen.certificate.expires_s && site_days_left(site) < site->warn_days)
            note(c, "The certificate of %s has %" PRId64 " days left.", site->label, site_days_left(site));
    }
    put_bool(c->result, "up", up);
    if (up)
        say(c, "%s is up, seen from the gate.", a->endpoint);
    else
        say(c, "Seen from the gate, %s.", words_join(c->arena, &lines, "; "));
    put(c->result, "checks", rows);
    return true;
}

const struct tool tool_endpoint_check = {
    .name = "endpoint_check",
    .summary = "Is it up, seen from the gate? DNS, port, HTTP status, certificate expiry.",
    .example = "{\"endpoint\":\"https://shop.example/health\"}",
    .tier = TIER_GREEN,
    PARAMS(struct endpoint_args,
           {FIELD(struct endpoint_args, endpoint), .required = true, .help = "A host, or a configured URL."}),
    .resolve = resolve,
    .run = run,
};
