#include "host/secure/score.h"

#include "host/secure/jail.h"

#define POINTS 25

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

bool score_logins(struct call *c, const struct posture *p, bool *ret_needs_hardening)
{
    bool jailed = false;

    if (!posture_knows_sshd(c->w, p) || (p->fail2ban.installed && (p->fail2ban.active || !p->has_systemd) &&
                                         !jail_watches(c->w, p->host, &jailed)))
        return false;
    json_t *checks = put_object(c->result, "checks");
    const char *way = sshd_password_way(c->arena, p->sshd.effective);
    int passed = check_setting(c, p, put_object(checks, "passwordAuth"), way ? way : "PasswordAuthentication",
                               !way, PASSWORD_KEYS);
    passed += check_setting(c, p, put_object(checks, "rootLogin"), "PermitRootLogin",
                            sshd_root_needs_key(c->arena, p->sshd.effective), WORDS("permitrootlogin"));
    json_t *fail2ban = put_object(checks, "fail2ban");
    put_bool(fail2ban, "installed", p->fail2ban.installed);
    put_bool(fail2ban, "active", p->fail2ban.active || jailed);
    put_bool(fail2ban, "sshJail", jailed);
    passed += jailed;
    *ret_needs_hardening = passed < 3;
    passed += check_port(c, p, checks);
    put_int(c->result, "score", (int64_t)passed * POINTS);
    put_int(c->result, "maxScore", (int64_t)4 * POINTS);
    say(c, "%s scores %d of %d.", p->host->name, passed * POINTS, 4 * POINTS);
    return true;
}
