#include "host/secure/jail.h"

#include "host/firewall/ufw_changes.h"
#include "host/packages/packages.h"

/* fail2ban reads jail.d/NAME.local last, so this holds without a change to the admin's jail.local. */
#define JAIL_FILE "/etc/fail2ban/jail.d/opsgate.local"
#define UNIT "fail2ban.service"

/* Newer OpenSSH logs from sshd-session, which fail2ban's own match leaves out. */
static const char jail_format[] =
    WRITTEN_BY "[sshd]\nenabled = true\nport = %s\nbackend = systemd\n"
               "journalmatch = _SYSTEMD_UNIT=%s + _COMM=sshd + _COMM=sshd-session\n"
               "maxretry = 5\nfindtime = 600\nbantime = 3600\n";

bool jail_prepare(struct call *c, const struct posture *p, const struct words *ports, struct jail *ret)
{
    if (!file_edit_load(c->w, p->host, JAIL_FILE, &ret->file))
        return false;
    ret->file.after = arena_printf(c->arena, jail_format, words_join(c->arena, ports, ","), p->sshd.service);
    /* Debian 13 has it ban through nft, and every ban would fail unseen. */
    if (p->fail2ban.needs_iptables)
        ret->file.after = arena_printf(c->arena, "%sbanaction = iptables-multiport\n", ret->file.after);
    ret->active = !c->restore || get_bool(c->restore, "fail2ban_active");
    ret->enabled = !c->restore || get_bool(c->restore, "fail2ban_enabled");
    return true;
}

bool jail_is_as_asked(const struct posture *p, const struct jail *jail)
{
    return text_is(jail->file.before, jail->file.after) && jail->active == p->fail2ban.active &&
           jail->enabled == p->fail2ban.enabled;
}

static bool lacks_packages(const struct posture *p, const struct jail *jail)
{
    bool cannot_ban = p->fail2ban.needs_iptables && !p->has_iptables;

    return jail->active &&
           (!p->fail2ban.installed || (p->has_apt && (!p->fail2ban.reads_journal || cannot_ban)));
}

bool jail_plan(struct call *c, const struct posture *p, const struct jail *jail)
{
    put_bool(plan_save(c), "fail2ban_active", p->fail2ban.active);
    put_bool(plan_save(c), "fail2ban_enabled", p->fail2ban.enabled);
    if (jail_is_as_asked(p, jail))
        return true;
    if (lacks_packages(p, jail))
        plan_change(c, "create", "package", "fail2ban, python3-systemd, iptables");
    if (lacks_packages(p, jail) && !p->has_apt)
        plan_warn(c, "%s has neither fail2ban nor apt, so that part will fail.", p->host->name);
    json_t *change = plan_change(c, "modify", "service", UNIT);
    put_text(change, "before", p->fail2ban.active ? "running" : "stopped");
    put_text(change, "after", jail->active ? "running" : "stopped");
    words_add(c->arena, &target_add(c, RESOURCE_SERVICE, p->host, UNIT)->aliases, "fail2ban");
    return file_edit_plan_with_undo(c, &jail->file);
}

static bool apply(struct call *c, struct guard *guard, const struct posture *p, const struct jail *jail)
{
    bool switches = jail->enabled != p->fail2ban.enabled;

    progress(c, -1, "Setting up fail2ban");
    return file_edit_write(c->w, &jail->file, jail->file.before, jail->file.after) &&
           (!switches || guard_step(c->w, guard,
                                    (struct command){WORDS("systemctl", "--no-reload",
                                                           jail->enabled ? "enable" : "disable", UNIT)})) &&
           guard_step(c->w, guard,
                      (struct command){WORDS("systemctl", jail->active ? "restart" : "stop", UNIT)}) &&
           (!jail->active || !jail->file.after ||
            guard_step(c->w, guard, (struct command){WORDS("sshd"), jail_await_sh}));
}

bool jail_run(struct call *c, const struct host *host, const struct posture *p, const struct jail *jail)
{
    struct guard guard = {
        host, words_of(c->arena, WORDS(JAIL_FILE)),
        words_of(c->arena, WORDS(p->fail2ban.active ? "systemctl restart " UNIT : "systemctl stop " UNIT,
                                 p->fail2ban.enabled ? "systemctl --no-reload enable " UNIT
                                                     : "systemctl --no-reload disable " UNIT))};

    if (jail_is_as_asked(p, jail))
        return true;
    if (lacks_packages(p, jail) && !p->has_apt)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has no apt to install it with." NEXT "Install fail2ban there, then run this again.",
                    host->name);
    if (lacks_packages(p, jail) &&
        !packages_install(c, host, WORDS("fail2ban", "python3-systemd", "iptables"), UNIT))
        return false;
    return guard_arm(c->w, &guard) && guard_settle(c, &guard, apply(c, &guard, p, jail), host);
}

bool jail_watches(struct work *w, const struct host *host, bool *ret)
{
    struct output said;

    if (!host_run(w, host, &(struct command){WORDS("fail2ban-client", "status", "sshd")}, &said))
        return false;
    *ret = said.status == 0;
    return true;
}
