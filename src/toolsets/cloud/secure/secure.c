/* server_secure: its arguments, and which steps each action takes. */
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/domain.h"
#include "toolsets/cloud/secure/audit.h"
#include "toolsets/cloud/secure/firewall.h"
#include "toolsets/cloud/secure/server_hardening.h"

struct secure_args {
    const char *action, *server, *protocol, *domain;
    int64_t port, offset;
    bool ssl;
    struct server_hardening ssh;
    struct firewall_request firewall;
    struct domain_request naming;
};

static bool is_domain(const struct secure_args *a)
{
    return text_starts(a->action, "domain-");
}

static bool is_hardening(const struct secure_args *a)
{
    return text_is(a->action, "secure-setup");
}

static bool check_port(struct call *c, const struct secure_args *a)
{
    bool needed = text_in(a->action, WORDS("firewall-add", "firewall-remove"));

    if (needed && !a->port)
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s needs a port." NEXT "Give port, from 1 to 65535.",
                    a->action);
    /* Ignoring it would let the caller believe that the port was opened. */
    return !a->port || !text_is(a->action, "firewall-setup") ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "firewall-setup takes no port." NEXT
                "It finds the SSH port by itself. Open other ports with firewall-add.");
}

static bool secure_resolve(struct call *c, void *args)
{
    struct secure_args *a = args;
    struct server *server = check_port(c, a) ? server_resolve(c, a->server, SERVER_BY_SSH) : NULL;

    if (!server)
        return false;
    a->ssh = (struct server_hardening){{server->host, (int)a->port}, server};
    a->firewall = (struct firewall_request){
        server, a->action, a->port ? arena_printf(c->arena, "%" PRId64, a->port) : NULL, a->protocol};
    a->naming = (struct domain_request){a->action, server->host, server->ip, a->domain, a->ssl};
    return !is_domain(a) || (server_needs_coolify(c, server, a->action) && domain_resolve(c, &a->naming));
}

static bool secure_plan(struct call *c, void *args)
{
    struct secure_args *a = args;

    if (is_domain(a))
        return domain_plan(c, &a->naming);
    return is_hardening(a) ? server_hardening_plan(c, &a->ssh) : firewall_plan(c, &a->firewall);
}

static bool secure_run(struct call *c, void *args)
{
    struct secure_args *a = args;

    if (is_domain(a))
        return domain_run(c, &a->naming);
    if (text_is(a->action, "secure-audit"))
        return audit_security(c, a->firewall.server);
    if (text_is(a->action, "firewall-status"))
        return audit_firewall(c, a->firewall.server, a->offset);
    return is_hardening(a) ? harden_run(c, &a->ssh.hardening) : firewall_run(c, &a->firewall);
}

static bool secure_verify(struct call *c, void *args)
{
    struct secure_args *a = args;

    if (is_domain(a))
        return domain_verify(c, &a->naming);
    return is_hardening(a) ? harden_verify(c, &a->ssh.hardening) : firewall_verify(c, &a->firewall);
}

const struct tool tool_server_secure = {
    .name = "server_secure",
    .summary =
        "Harden SSH and run ufw on a Coolify or bare server; reverts on a lock-out. Domains: Coolify only.",
    .example = "{\"action\":\"secure-audit\",\"server\":\"web-1\"}",
    .hints = &hints_of_upkeep,
    .actions = (const struct action[]){{"secure-setup", TIER_RED, .traits = TOOL_JOB},
                                       {"secure-audit", TIER_GREEN},
                                       {"firewall-setup", TIER_RED, .traits = TOOL_JOB},
                                       {"firewall-add", TIER_RED, .traits = TOOL_JOB},
                                       {"firewall-remove", TIER_RED, .traits = TOOL_JOB},
                                       {"firewall-status", TIER_GREEN},
                                       {"domain-set", TIER_RED, .traits = TOOL_JOB},
                                       {"domain-remove", TIER_RED, .traits = TOOL_JOB},
                                       {"domain-check", TIER_GREEN},
                                       {"domain-info", TIER_GREEN},
                                       {0}},
    PARAMS(struct secure_args, {FIELD(struct secure_args, action), .required = true, .help = "What to do."},
           {SERVER_FIELD(struct secure_args)},
           {FIELD(struct secure_args, port), .min = 1, .max = 65535,
            .help = "To add or remove; secure-setup moves SSH there."},
           {FIELD(struct secure_args, protocol), .choices = WORDS("tcp", "udp"), .preset = "tcp",
            .preset_for = WORDS("firewall-add", "firewall-remove"), .help = "Of the port."},
           {FIELD(struct secure_args, domain), .help = "To set or check."},
           {FIELD(struct secure_args, ssl), .preset = "true", .preset_for = WORDS("domain-set"),
            .help = "HTTPS for the domain."},
           {OFFSET_FIELD(struct secure_args)}),
    .resolve = secure_resolve,
    .plan = secure_plan,
    .run = secure_run,
    .verify = secure_verify,
};
