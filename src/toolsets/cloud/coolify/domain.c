#include "toolsets/cloud/coolify/domain.h"

#include "base/formats/url.h"
#include "gate/tool/plan.h"

#include <arpa/inet.h>

static bool is_label(const char *label)
{
    return *label && strlen(label) <= 63 && text_made_of(label, "-") && *label != '-' && !text_ends(label, "-");
}

const char *domain_clean(struct arena *a, const char *typed)
{
    char *name = text_lower(a, text_trim(a, typed));

    name += text_starts(name, "https://")  ? strlen("https://")
            : text_starts(name, "http://") ? strlen("http://")
                                           : 0;
    char *end = name + strcspn(name, ":/");
    const char *rest = *end == ':' && isdigit((unsigned char)end[1]) ? end + 1 + strspn(end + 1, DIGITS) : end;
    if (rest[strspn(rest, "/")])
        return NULL;
    *(end > name && end[-1] == '.' ? end - 1 : end) = '\0';
    struct words labels = bytes_split(a, bytes_of(name), '.');
    if (labels.count < 2 || strlen(name) > 253 || text_ends(name, "."))
        return NULL;
    EACH (label, &labels)
        if (!is_label(*label))
            return NULL;
    const char *top = labels.items[labels.count - 1];
    return strlen(top) >= 2 && (text_starts(top, "xn--") || !strpbrk(top, "0123456789-")) ? name : NULL;
}

bool domain_resolve(struct call *c, struct domain_request *r)
{
    if (!text_in(r->action, WORDS("domain-set", "domain-check")))
        return true;
    if (!r->domain)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s needs a domain." NEXT "Pass one, such as coolify.example.com.", r->action);
    const char *name = domain_clean(c->arena, r->domain);
    if (!name)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%.300s is no domain name." NEXT "Write it like coolify.example.com: no path, no wildcard, "
                    "no address, and other scripts in their xn-- form.",
                    r->domain);
    r->domain = name;
    r->url = arena_printf(c->arena, "%s://%s", r->ssl ? "https" : "http", name);
    return true;
}

struct records {
    struct words all, elsewhere;
};

static bool look_up(struct call *c, const struct domain_request *r, struct records *ret)
{
    struct arena *a = c->arena;
    struct words own = words_of(a, WORDS(r->ip));
    struct output said;

    *ret = (struct records){0};
    if (!host_run(
            c->w, r->host,
            &(struct command){WORDS(arena_printf(a, "%s.", r->domain)), domain_lookup_sh, .timeout_ms = 90000},
            &said))
        return false;
    if (said.status != 0)
        return host_fail(c->w, r->host, "The DNS lookup", &said);
    struct words lines = text_split(a, said.out.data, "\n");
    EACH (line, &lines) {
        const char *mine = text_after(*line, "own ");
        const char *address = address_normal(a, mine ? mine : arena_strndup(a, *line, strcspn(*line, " \t")));

        if (address)
            words_add_once(a, mine ? &own : &ret->all, address);
    }
    EACH (address, &ret->all)
        if (!words_have(&own, *address))
            words_add(a, &ret->elsewhere, *address);
    return true;
}

/* What is wrong with the records, or NULL. */
static const char *dns_problem(struct arena *a, const struct domain_request *r, const struct records *found)
{
    const char *others = words_join(a, &found->elsewhere, ", ");

    if (!found->all.count)
        return arena_printf(
            a, "%s finds no A or AAAA record for %s. Point an A record at %s, and allow it time to spread.",
            r->host->name, r->domain, r->ip);
    if (words_have(&found->elsewhere, "127.0.1.1"))
        return arena_printf(a,
                            "%s answers for %s from its own /etc/hosts, so the DNS records were not seen. "
                            "Check from elsewhere that they point at %s.",
                            r->host->name, r->domain, r->ip);
    if (found->elsewhere.count == found->all.count)
        return arena_printf(
            a, "%s points at %s, not at %s. That is right only if a proxy there forwards to this server.",
            r->domain, others, r->ip);
    if (found->elsewhere.count)
        return arena_printf(
            a, "%s also points at %s, so some visitors and certificate checks will not reach this server.",
            r->domain, others);
    return NULL;
}

static bool check(struct call *c, const struct domain_request *r)
{
    struct records found;
    const char *first = NULL;

    if (!look_up(c, r, &found))
        return false;
    EACH (address, &found.all)
        if (!first && !strchr(*address, ':'))
            first = *address;
    const char *problem = dns_problem(c->arena, r, &found);
    put_text(c->result, "domain", r->domain);
    put_text_or_null(c->result, "resolvedIp", first);
    put_words(c->result, "addresses", &found.all);
    put_bool(c->result, "match", !problem);
    put_text(c->result, "hint", problem);
    say(c, "%s %s %s.", r->domain, problem ? "does not point only at" : "points at", r->host->name);
    return true;
}

/* `*ret` is NULL when none is stored. */
static bool read_url(struct call *c, const struct domain_request *r, const char **ret)
{
    const char *row;

    if (!coolify_sql(c->w, r->host,
                     &(struct coolify_query){"SELECT id, fqdn FROM instance_settings WHERE id = 0"}, &row))
        return false;
    if (!(row = text_after(row, "0|")))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Coolify's database on %s holds no settings yet." NEXT
                    "Wait until its first start has ended.",
                    r->host->name);
    *ret = *row ? row : NULL;
    return true;
}

static bool read_state(struct call *c, struct domain_request *r, struct coolify_install *ret)
{
    if (!coolify_inspect(c->w, r->host, ret))
        return false;
    if (!ret->database_running)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "The container coolify-db, which holds the domain, is not running on %s." NEXT
                    "server_logs with the action monitor and containers: true shows what is.",
                    r->host->name);
    r->started_before = ret->started_at;
    return read_url(c, r, &r->url_before);
}

static bool inform(struct call *c, struct domain_request *r)
{
    struct coolify_install install;

    if (!read_state(c, r, &install))
        return false;
    bool has_domain = r->url_before && domain_clean(c->arena, r->url_before);
    put_text_or_null(c->result, "fqdn", has_domain ? r->url_before : NULL);
    if (has_domain)
        say(c, "Coolify on %s is set to %s.", r->host->name, r->url_before);
    else
        say(c, "Coolify on %s has no domain.", r->host->name);
    if (r->url_before && !has_domain)
        note(c, "Its setting holds %.300s, which is no domain. domain-remove clears that.", r->url_before);
    return true;
}

static void plan_way_back(struct call *c, const struct domain_request *r)
{
    const char *before = r->url_before ? domain_clean(c->arena, r->url_before) : NULL;

    if (!before && !r->url) {
        plan_no_undo(c, "What is stored now is no domain.");
        return;
    }
    json_t *undo =
        plan_undo(c, "server_secure", before ? "Set the earlier domain again." : "Remove the domain again.");
    put_text(undo, "action", before ? "domain-set" : "domain-remove");
    put_text(undo, "server", r->host->name);
    put_text(undo, "domain", before);
    if (before)
        put_bool(undo, "ssl", !text_starts(r->url_before, "http://"));
}

static bool plan_dns(struct call *c, const struct domain_request *r)
{
    struct records found;

    if (!look_up(c, r, &found))
        return false;
    const char *problem = dns_problem(c->arena, r, &found);
    if (!found.all.count)
        plan_block(c, "%s", problem);
    else if (problem)
        plan_warn(c, "%s", problem);
    if (r->ssl)
        plan_warn(c, "The certificate needs ports 80 and 443 open to the world.");
    return true;
}

bool domain_prepare(struct call *c, struct domain_request *r)
{
    return read_state(c, r, &(struct coolify_install){0});
}

bool domain_plan(struct call *c, struct domain_request *r)
{
    struct coolify_install install;

    if (!read_state(c, r, &install))
        return false;
    if (text_is(r->url, r->url_before)) {
        put_text(c->result, "url", r->url);
        plan_nothing_to_do(c, "Coolify on %s already has %s.", r->host->name, r->url ? r->url : "no domain");
        return true;
    }
    if (r->url)
        plan_describe(c, "Set the domain of Coolify on %s to %s, and restart Coolify.", r->host->name, r->url);
    else
        plan_describe(c, "Remove the domain of Coolify on %s, and restart Coolify.", r->host->name);
    json_t *change = plan_change(c, "modify", "domain", r->host->name);
    put_text_or_null(change, "before", r->url_before);
    put_text_or_null(change, "after", r->url);
    plan_rests_on(c, "domain", r->url_before);
    plan_way_back(c, r);
    if (!install.running)
        plan_block(c, "The container coolify is not running on %s. Start it first.", r->host->name);
    if (!r->url)
        plan_warn(c,
                  "The dashboard is then reached only on port %d, without TLS. That port must be open to you.",
                  COOLIFY_PORT);
    return !r->url || plan_dns(c, r);
}

static bool store_url(struct call *c, const struct domain_request *r, const char *url)
{
    return coolify_sql(
        c->w, r->host,
        &(struct coolify_query){"UPDATE instance_settings SET fqdn = NULLIF(:'url', '') WHERE id = 0",
                                WORDS("url", url ? url : ""), .changes = true},
        NULL);
}

static bool restart(struct call *c, const struct domain_request *r)
{
    progress(c, -1, "Restarting Coolify on %s", r->host->name);
    return coolify_restart(c->w, r->host) && coolify_await_health(c, r->host);
}

static bool put_back(struct call *c, const struct domain_request *r)
{
    const char *cause = work_clear_error(c->w);

    if (!store_url(c, r, r->url_before))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "%s The earlier domain could not be put back: %s" NEXT "domain-info shows what is stored.",
                    cause, c->w->failure.message);
    bool healthy = restart(c, r);
    put_bool(c->result, "rolledBack", true);
    return fail(c->w, ERR_FAILED,
                "%s The earlier setting was put back, and Coolify %s." NEXT "server_logs shows what it says.",
                cause, healthy ? "is healthy again" : "is still not healthy");
}

bool domain_run(struct call *c, struct domain_request *r)
{
    if (text_is(r->action, "domain-check"))
        return check(c, r);
    if (text_is(r->action, "domain-info"))
        return inform(c, r);
    if (!store_url(c, r, r->url))
        return false;
    return restart(c, r) || (c->w->failure.code == ERR_FAILED && put_back(c, r));
}

/* Coolify writes this route when it starts, unless its proxy is switched off. */
static void look_at_proxy(struct call *c, const struct domain_request *r)
{
    struct work aside = {c->arena};

    if (!host_must(&aside, r->host, &(struct command){WORDS(r->domain), domain_proxy_sh}, NULL))
        note(c, "No route for %s was seen in Coolify's proxy yet. Check in its dashboard that the proxy runs.",
             r->domain);
}

bool domain_verify(struct call *c, struct domain_request *r)
{
    struct coolify_install install;
    const char *stored;

    if (!coolify_inspect(c->w, r->host, &install) || !read_url(c, r, &stored))
        return false;
    if (!text_is(stored, r->url))
        return fail(c->w, ERR_FAILED,
                    "After its restart, Coolify on %s has %.300s." NEXT
                    "Something else sets it. Look at its settings page.",
                    r->host->name, stored ? stored : "no domain");
    if (text_is(install.started_at, r->started_before))
        return fail(c->w, ERR_FAILED,
                    "The setting is stored, but Coolify on %s did not restart." NEXT
                    "Restart the container coolify.",
                    r->host->name);
    const char *url = r->url ? r->url : arena_printf(c->arena, "http://%s:%d", r->ip, COOLIFY_PORT);
    put_text(c->result, "url", url);
    say(c, "Coolify on %s is healthy, and %s %s.", r->host->name,
        r->url ? "is set to" : "has no domain. Its address is", url);
    if (r->url)
        look_at_proxy(c, r);
    return true;
}
