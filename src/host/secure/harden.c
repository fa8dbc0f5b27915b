/*
 * A move takes two guarded changes. The first adds the new port, and a login there proves it; only then is the
 * port stored and the old one dropped. So wherever opsgate dies, the stored port is one that sshd listens on.
 */
#include "host/secure/harden.h"

#include "host/firewall/ufw_changes.h"
#include "host/revert/lockout.h"

/* A file that opsgate does not know of may be read before ours, or add a port. */
static bool judge_settings(struct call *c, const struct hardening *h, const char *effective, bool bridging)
{
    const char *weakness = c->restore ? NULL : sshd_weakness(c->arena, effective);
    struct words ports = sshd_ports(c->arena, effective);

    EACH (port, &ports)
        if (h->moves && !bridging && !h->before.sshd.socket && !words_have(&h->ports, *port))
            weakness = arena_printf(c->arena, "Port %s", *port);
    return !weakness || fail(c->w, ERR_FAILED,
                             "sshd still has %s, from a file outside sshd_config.d." NEXT
                             "Follow the Include lines of " SSHD_CONFIG ", and take that line out.",
                             weakness);
}

static bool write_and_restart(struct call *c, struct guard *guard, const struct hardening *h, bool bridging)
{
    struct output said;

    EACH (file, &h->files)
        if (!file_edit_write(c->w, file, h->moves && !bridging ? file->meanwhile : file->before,
                             bridging ? file->meanwhile : file->after))
            return false;
    progress(c, -1, "Restarting sshd");
    return host_must(c->w, guard->host, &(struct command){WORDS("sshd", "-T")}, &said) &&
           judge_settings(c, h, said.out.data, bridging) &&
           guard_step(c->w, guard, (struct command){WORDS(h->before.sshd.socket), sshd_restart_sh});
}

static bool change_sshd(struct call *c, const struct hardening *h, bool bridging)
{
    struct ufw_change ufw =
        bridging ? (struct ufw_change){.add = h->ufw.add} : (struct ufw_change){.drop = h->ufw.drop};
    struct guard guard = {h->host, .proves = words_of(c->arena, WORDS(LOCKOUT_SSHD))};
    struct host way_in = *guard.host;

    if (bridging)
        way_in.port = h->port;
    EACH (file, &h->files)
        words_add(c->arena, &guard.files, file->path);
    words_add(c->arena, &guard.then, shell_call(c->arena, sshd_restart_sh, WORDS(h->before.sshd.socket)));
    if (ufw.add.count || ufw.drop.count)
        ufw_change_cover(c->arena, &guard, &h->before.ufw);
    return guard_arm(c->w, &guard) &&
           guard_settle(c, &guard, write_and_restart(c, &guard, h, bridging) && ufw_change_run(c, &guard, &ufw),
                        &way_in);
}

static bool fail_partly(struct call *c, const char *state)
{
    struct failure cause = c->w->failure;

    return fail(c->w, cause.code == ERR_OUTCOME_UNKNOWN ? cause.code : ERR_FAILED,
                "%s %s" NEXT "%s Running the same call again does the rest.", state, cause.message, cause.hint);
}

static bool move(struct call *c, struct hardening *h)
{
    if (!change_sshd(c, h, true)) {
        struct failure cause = c->w->failure;

        return fail(c->w, cause.code, "%s%s" NEXT "%s%s",
                    cause.code == ERR_OUTCOME_UNKNOWN ? "" : "SSH was not moved. ", cause.message, cause.hint,
                    h->before.enforces_selinux
                        ? " SELinux may keep sshd from that port: see `semanage port -l`."
                    : cause.cause == CAUSE_LOCKED_OUT ? " A firewall at the provider may shut that port."
                                                      : "");
    }
    put_bool(c->result, "sshHardening", true);
    if (h->store_port(c, h) && change_sshd(c, h, false))
        return true;
    return fail_partly(c, arena_printf(c->arena, "sshd listens on port %d, and still on %s.", h->port,
                                       words_join(c->arena, &h->before.sshd.ports, ", ")));
}

bool harden_run(struct call *c, struct hardening *h)
{
    if (h->blockers.count)
        return fail(c->w, ERR_PRECONDITION_FAILED, "%s" NEXT "Nothing was changed.", h->blockers.items[0]);
    if (h->moves ? !move(c, h) : harden_changes_sshd(h) && !change_sshd(c, h, false))
        return false;
    if (jail_run(c, h->host, &h->before, &h->jail))
        return true;
    put_bool(c->result, "sshHardening", !c->restore);
    put_bool(c->result, "fail2ban", false);
    put_int(c->result, "sshPort", h->moves ? h->port : h->before.dialled);
    return fail_partly(c, "The SSH settings are in place, but not those of fail2ban.");
}

static bool verify_ports(struct call *c, const struct hardening *h, const struct posture *now)
{
    EACH (port, &h->before.sshd.ports)
        if (!words_have(&h->ports, *port) && listener_on(&now->listeners, *port, "tcp"))
            return fail(c->w, ERR_FAILED,
                        "A login on port %d got in, but %s still listens on port %s." NEXT
                        "Look for a port in sshd's own command line, as in /etc/default/ssh.",
                        h->port, h->host->name, *port);
    return true;
}

void harden_report(struct call *c, const struct posture *now)
{
    put_bool(c->result, "sshHardening", !sshd_weakness(c->arena, now->sshd.effective));
    put_bool(c->result, "fail2ban", now->fail2ban.active);
    put_int(c->result, "sshKeyCount", now->sshd.keys);
    put_int(c->result, "sshPort", now->host->ssh ? now->dialled : text_int(now->sshd.ports.items[0]));
}

bool harden_verify(struct call *c, const struct hardening *h)
{
    struct posture now;

    if (!posture_take(c->w, h->host, &now) || !posture_knows_sshd(c->w, &now))
        return false;
    harden_report(c, &now);
    if (!judge_settings(c, h, now.sshd.effective, false) || !verify_ports(c, h, &now) ||
        !ufw_change_verify(c, now.host, &now.ufw, &h->ufw))
        return false;
    if (now.fail2ban.active != h->jail.active)
        return fail(c->w, ERR_FAILED,
                    "The SSH settings are in place, but fail2ban is %s." NEXT "Read its log with log_read.",
                    now.fail2ban.active ? "still running" : "not running");
    struct words exceptions = posture_exceptions(c->arena, &now, PASSWORD_KEYS);
    EACH (exception, &exceptions)
        note(c, "Passwords are on under %s.", *exception);
    say(c,
        c->restore ? "%s has its earlier SSH and fail2ban settings again.%s"
                   : "%s has password logins turned off, and runs fail2ban.%s",
        h->host->name,
        h->host->ssh ? arena_printf(c->arena, " A new login on port %d got in.", now.dialled) : "");
    return true;
}
