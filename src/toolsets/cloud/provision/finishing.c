#include "toolsets/cloud/provision/finishing.h"

#include "host/secure/harden.h"
#include "toolsets/cloud/secure/firewall.h"

/* The server is not there yet, so the protected list can only be matched by name. */
static void add_targets(struct call *c, enum resource kind, const char *const names[])
{
    for (; *names; names++)
        target_add(c, kind, NULL, *names)->affected_only = true;
}

bool finishing_resolve(struct call *c, struct finishing *f, const char *domain)
{
    f->naming = (struct domain_request){"domain-set", .domain = domain, .ssl = true};
    if (f->harden) {
        add_targets(c, RESOURCE_SERVICE, WORDS("ssh", "sshd", "ufw", "fail2ban"));
        add_targets(c, RESOURCE_PATH, WORDS(SSHD_CONFIG, SSHD_OWN_FILE, "/etc/fail2ban/jail.d", UFW_FILES));
    }
    return !domain || domain_resolve(c, &f->naming);
}

static bool names_coolify(const struct finishing *f)
{
    return f->naming.domain && !server_is_bare(f->server);
}

void finishing_plan(struct call *c, const struct finishing *f)
{
    const char *name = f->server->name;
    struct words ports = words_of(c->arena, firewall_ports(f->server));

    if (f->harden) {
        put_printf(plan_change(c, "modify", "firewall", name), "after",
                   "ufw on; open are SSH and the TCP ports %s", words_join(c->arena, &ports, ", "));
        put_text(plan_change(c, "modify", "ssh", name), "after",
                 "logins by key only, and fail2ban; like the firewall, reverted unless a new login gets in");
        plan_rests_on(c, "harden", "yes");
    }
    if (names_coolify(f))
        put_text(plan_change(c, "modify", "domain", name), "after", f->naming.url);
    if (f->naming.domain)
        plan_warn(c, "opsgate changes no DNS: you create the record for %s, which the result gives. %s",
                  f->naming.domain,
                  names_coolify(f) ? "Coolify can get its certificate only after that."
                                   : "Nothing on a bare server is set to that name.");
}

static bool raise_firewall(struct call *c, struct finishing *f)
{
    struct firewall_request request = {f->server, "firewall-setup"};

    return firewall_prepare(c, &request) && firewall_run(c, &request) && firewall_verify(c, &request);
}

static bool harden_logins(struct call *c, struct finishing *f)
{
    struct hardening hardening = {f->server->host};

    return harden_prepare(c, &hardening) && harden_run(c, &hardening) && harden_verify(c, &hardening);
}

static bool name_coolify(struct call *c, struct finishing *f)
{
    f->naming.host = f->server->host;
    f->naming.ip = f->server->ip;
    return domain_prepare(c, &f->naming) && domain_run(c, &f->naming) && domain_verify(c, &f->naming);
}

static void give_record(struct call *c, const struct finishing *f)
{
    const char *type = strchr(f->server->ip, ':') ? "AAAA" : "A";
    json_t *record = put_object(c->result, "dnsRecord");

    put_text(record, "type", type);
    put_text(record, "name", f->naming.domain);
    put_text(record, "value", f->server->ip);
    note(c, "Tell the user to create the DNS record: %s. %s %s", f->naming.domain, type, f->server->ip);
    if (names_coolify(f))
        suggest(c, "Shows whether the record is there yet.", "server_secure",
                WORDS("action", "domain-check", "server", f->server->name, "domain", f->naming.domain));
}

bool finishing_run(struct call *c, struct finishing *f)
{
    const struct {
        bool wanted;
        const char *action, *domain;
        bool (*run)(struct call *c, struct finishing *f);
    } steps[] = {{f->harden, "firewall-setup", NULL, raise_firewall},
                 {f->harden, "secure-setup", NULL, harden_logins},
                 {names_coolify(f), "domain-set", f->naming.domain, name_coolify}};
    const char *stuck_at = NULL;

    if (f->naming.domain)
        give_record(c, f);
    for (size_t i = 0; i < COUNT(steps); i++) {
        if (!steps[i].wanted)
            continue;
        if (!stuck_at && steps[i].run(c, f)) {
            push_text(put_array(c->result, "completed"), steps[i].action);
            continue;
        }
        stuck_at = stuck_at ? stuck_at : steps[i].action;
        suggest(c, "Is left to do.", "server_secure",
                WORDS("action", steps[i].action, "server", f->server->name, steps[i].domain ? "domain" : NULL,
                      steps[i].domain));
    }
    return !stuck_at || fail(c->w, c->w->failure.code == ERR_OUTCOME_UNKNOWN ? ERR_OUTCOME_UNKNOWN : ERR_FAILED,
                             "%s was bought, is billed and came up, but %s did not finish. %s" NEXT
                             "Do not order it again: server_secure does the rest.",
                             f->server->name, stuck_at, c->w->failure.message);
}
