#include "toolsets/cloud/secure/audit.h"

#include "toolsets/cloud/secure/jail.h"

#define POINTS 25

static void suggest_action(struct call *c, const struct posture *p, const char *action, const char *reason)
{
    suggest(c, reason, "server_secure", WORDS("action", action, "server", p->host->name));
}

/* `sshd -T` shows no Match block, so one that loosens the setting is looked for in the files. */
static bool check_setting(struct call *c, const struct posture *p, json_t *check, const char *key, bool strict,
                          const char *const loosening[])
{
    struct words exceptions = posture_exceptions(c->arena, p, loosening);
    const char *value = sshd_value(c->arena, p->sshd.effective, text_lower(c->arena, key));
    bool secure = strict && !exceptions.count;

    put_text(check, "key", key);
    put_text(check, "value", value ? value : "");
    put_text(check, "status", !value ? "missing" : secure ? "secure" : "insecure");
    if (exceptions.count)
        put_words(check, "exceptions", &exceptions);
    return secure;
}

static bool check_port(struct call *c, const struct posture *p, json_t *checks)
{
    bool usual = words_have(&p->sshd.ports, "22");

    put_int(checks, "sshPort", usual ? 22 : text_int(p->sshd.ports.items[0]));
    if (p->sshd.ports.count > 1)
        note(c, "sshd has several ports: %s.", words_join(c->arena, &p->sshd.ports, ", "));
    if (p->sshd.pending_ports)
        note(c, "sshd's files name port %s, so its next restart or a reboot moves it there.",
             p->sshd.pending_ports);
    return !usual;
}

static void put_firewall(json_t *object, const struct ufw *ufw)
{
    put_bool(object, "installed", ufw->installed);
    put_bool(object, "active", ufw->active);
    if (!ufw->installed)
        return;
    put_text(object, "defaultIncoming", ufw->incoming);
    put_text(object, "defaultOutgoing", ufw->outgoing);
}

bool audit_security(struct call *c, const struct server *server)
{
    struct posture p;
    bool jailed = false;

    if (!posture_take(c->w, server->host, &p) || !posture_knows_sshd(c->w, &p) ||
        (p.fail2ban.installed && (p.fail2ban.active || !p.has_systemd) && !jail_watches(c->w, p.host, &jailed)))
        return false;
    json_t *checks = put_object(c->result, "checks");
    const char *way = sshd_password_way(c->arena, p.sshd.effective);
    int passed = check_setting(c, &p, put_object(checks, "passwordAuth"), way ? way : "PasswordAuthentication",
                               !way, PASSWORD_KEYS);
    passed += check_setting(c, &p, put_object(checks, "rootLogin"), "PermitRootLogin",
                            sshd_root_needs_key(c->arena, p.sshd.effective), WORDS("permitrootlogin"));
    json_t *fail2ban = put_object(checks, "fail2ban");
    put_bool(fail2ban, "installed", p.fail2ban.installed);
    put_bool(fail2ban, "active", p.fail2ban.active || jailed);
    put_bool(fail2ban, "sshJail", jailed);
    passed += jailed;
    if (passed < 3)
        suggest_action(c, &p, "secure-setup", "Allow only key logins, and run fail2ban.");
    passed += check_port(c, &p, checks);
    put_firewall(put_object(checks, "firewall"), &p.ufw);
    if (!p.ufw.active && !p.has_firewalld)
        suggest_action(c, &p, "firewall-setup", "ufw is not active.");
    posture_put_docker(c, &p);
    put_int(c->result, "score", (int64_t)passed * POINTS);
    put_int(c->result, "maxScore", (int64_t)4 * POINTS);
    say(c, "%s scores %d of %d.", server->name, passed * POINTS, 4 * POINTS);
    return true;
}

bool audit_firewall(struct call *c, const struct server *server, int64_t offset)
{
    json_t *rules = new_array(c->arena);
    struct posture p;

    if (!posture_take(c->w, server->host, &p))
        return false;
    EACH (rule, &p.ufw.rules)
        ufw_rule_put(c->arena, push_object(rules), rule);
    put_firewall(c->result, &p.ufw);
    put_int(c->result, "ruleCount", (int64_t)p.ufw.rules.count);
    posture_put_docker(c, &p);
    if (p.has_firewalld)
        note(c, "firewalld is running, and its rules are not shown.");
    else if (!p.ufw.active)
        suggest_action(c, &p, "firewall-setup", "Turn the firewall on.");
    if (p.ufw.installed)
        say(c, "ufw on %s is %s, with %zu rule%s%s.", server->name, p.ufw.active ? "active" : "off",
            p.ufw.rules.count, plural(p.ufw.rules.count), p.ufw.active ? "" : " not in force");
    else
        say(c, "%s has no ufw.", server->name);
    result_page(c, "rules", rules, offset, 0);
    return true;
}
