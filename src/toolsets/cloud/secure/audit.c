#include "toolsets/cloud/secure/audit.h"

#include "host/secure/score.h"

static void suggest_action(struct call *c, const struct posture *p, const char *action, const char *reason)
{
    suggest(c, reason, "server_secure", WORDS("action", action, "server", p->host->name));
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
    bool needs_hardening;

    if (!posture_take(c->w, server->host, &p) || !score_logins(c, &p, &needs_hardening))
        return false;
    if (needs_hardening)
        suggest_action(c, &p, "secure-setup", "Allow only key logins, and run fail2ban.");
    put_firewall(put_object(get(c->result, "checks"), "firewall"), &p.ufw);
    if (!p.ufw.active && !p.has_firewalld)
        suggest_action(c, &p, "firewall-setup", "ufw is not active.");
    posture_put_docker(c, &p);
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
