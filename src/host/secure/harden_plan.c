/* What hardening will change, and what stands in its way. */
#include "host/firewall/ufw_changes.h"
#include "host/secure/harden.h"

static void block(struct call *c, struct hardening *h, const char *format, ...) PRINTF(3);

static void block(struct call *c, struct hardening *h, const char *format, ...)
{
    words_add_once(c->arena, &h->blockers, FORMATTED(c->arena, format));
}

static void choose_ports(struct call *c, struct hardening *h)
{
    const struct words *now = &h->before.sshd.ports;
    const char *asked = arena_printf(c->arena, "%d", h->port);

    if (c->restore) {
        h->port = (int)get_int(c->restore, "dialled");
        h->moves = h->port != 0;
        h->ports = h->moves ? get_words(c->arena, c->restore, "ports") : *now;
        return;
    }
    h->moves = h->port && (now->count != 1 || !words_have(now, asked));
    h->ports = h->moves ? words_of(c->arena, WORDS(asked)) : *now;
}

static struct file_edit *add_file(struct call *c, struct hardening *h, const char *path)
{
    struct file_edit *file = PUSH(c->arena, &h->files);

    return file_edit_load(c->w, h->before.host, path, file) ? file : NULL;
}

static bool compose_other_files(struct call *c, struct hardening *h)
{
    struct words paths = posture_sshd_files(c->arena, &h->before);

    EACH (path, &paths) {
        const char *text = survey_file(h->before.survey, "%s", *path);

        if (!text || (!get(get(c->restore, "files"), *path) &&
                      text_is(text, sshd_file_yielding(c->arena, *path, text, h->moves))))
            continue;
        struct file_edit *file = add_file(c, h, *path);
        if (!file)
            return false;
        if (file->before)
            file->after = file->meanwhile = sshd_file_yielding(c->arena, *path, file->before, h->moves);
    }
    return true;
}

static bool compose_own_files(struct call *c, struct hardening *h)
{
    struct arena *a = c->arena;
    const struct posture *p = &h->before;
    struct words both = words_of(a, words_argv(a, &p->sshd.ports));
    struct file_edit *file = add_file(c, h, SSHD_OWN_FILE);

    if (!file)
        return false;
    EACH (port, &h->ports)
        words_add_once(a, &both, *port);
    struct words written = h->moves ? h->ports : sshd_file_values(a, file->before, "port");
    file->after = sshd_own_file(a, p->sshd.effective, &written);
    file->meanwhile = sshd_own_file(a, p->sshd.effective, &both);
    if (!h->moves || !p->sshd.socket || p->sshd.socket_follows_config)
        return true;
    if (!(file = add_file(c, h, arena_printf(a, "/etc/systemd/system/%s.d/zz-opsgate.conf", p->sshd.socket))))
        return false;
    file->after = sshd_socket_file(a, &h->ports);
    file->meanwhile = sshd_socket_file(a, &both);
    return true;
}

static void compose_ufw(struct arena *a, struct hardening *h)
{
    const struct ufw *ufw = &h->before.ufw;
    struct words old = {0};

    EACH (port, &h->before.sshd.ports)
        if (!words_have(&h->ports, *port))
            words_add(a, &old, *port);
    EACH (port, &h->ports) {
        struct ufw_change twins = ufw_mirror(a, ufw, &old, *port);

        EACH (twin, &twins.add)
            *PUSH(a, &h->ufw.add) = *twin;
    }
    EACH (rule, &ufw->rules)
        EACH (port, &old)
            if (ufw_rule_admits(rule) && ufw_rule_is_only_for(rule, *port, "tcp"))
                *PUSH(a, &h->ufw.drop) = *rule;
    h->ufw = ufw_needed(a, ufw, &h->ufw);
}

static void judge_new_port(struct call *c, struct hardening *h, const char *port)
{
    const struct posture *p = &h->before;
    const struct listener *taken = listener_on(&p->published, port, "tcp");
    struct ufw after = ufw_after(c->arena, &p->ufw, &h->ufw);

    if (taken || (taken = listener_on(&p->listeners, port, "tcp")))
        block(c, h, "Port %s is taken by %s. Choose another.", port,
              *taken->owner ? taken->owner : "a program");
    if (ufw_shuts(&after, port, "tcp"))
        block(c, h, "ufw would keep port %s shut. firewall_list shows its rules.", port);
}

static void judge_addresses(struct call *c, struct hardening *h)
{
    const struct posture *p = &h->before;
    struct words paths = posture_sshd_files(c->arena, p);

    EACH (path, &paths) {
        struct words bound = sshd_file_values(c->arena, survey_file(p->survey, "%s", *path), "listenaddress");

        EACH (address, &bound)
            if (sshd_address_has_port(*address))
                block(c, h, "A ListenAddress in %s names its own port. Take the port out of that line first.",
                      *path);
    }
    EACH (listener, &p->sshd.socket_listeners)
        if (!p->sshd.socket_follows_config && !listener_is_everywhere(listener))
            block(c, h, "%s listens on %s alone, and a move would widen that. Edit that unit instead.",
                  p->sshd.socket, listener->address);
}

static void prepare_move(struct call *c, struct hardening *h)
{
    compose_ufw(c->arena, h);
    EACH (port, &h->ports)
        if (!words_have(&h->before.sshd.ports, *port))
            judge_new_port(c, h, *port);
    judge_addresses(c, h);
    if (h->before.has_firewalld)
        block(c, h, "firewalld is running, and only ufw's rules can be moved with the port. Leave port out.");
}

static void restore(struct call *c, struct hardening *h, struct file_edit *file)
{
    if (!file_edit_take_undo(c->restore, file))
        block(c, h, "%s has changed since that plan was applied. Undo the later change first.", file->path);
}

bool harden_prepare(struct call *c, struct hardening *h)
{
    *h = (struct hardening){h->host, h->port, h->store_port};
    if (!posture_take(c->w, h->host, &h->before) || !posture_knows_sshd(c->w, &h->before))
        return false;
    if (!h->before.has_systemd)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s does not run systemd." NEXT "Change its sshd_config with file_write.", h->host->name);
    if (h->before.sshd.pending_ports)
        block(c, h,
              "sshd listens on port %s, but its files say %s. A restart would move it, and so would a revert. "
              "Make the files name the port in use first.",
              words_join(c->arena, &h->before.sshd.ports, ", "), h->before.sshd.pending_ports);
    choose_ports(c, h);
    if (!compose_other_files(c, h) || !compose_own_files(c, h) ||
        !jail_prepare(c, &h->before, &h->ports, &h->jail))
        return false;
    if (h->moves)
        prepare_move(c, h);
    if (!c->restore)
        return true;
    EACH (file, &h->files)
        restore(c, h, file);
    restore(c, h, &h->jail.file);
    return true;
}

bool harden_changes_sshd(const struct hardening *h)
{
    EACH (file, &h->files)
        if (!text_is(file->before, file->after))
            return true;
    return h->moves;
}

static void plan_move(struct call *c, const struct hardening *h)
{
    const struct posture *p = &h->before;
    json_t *change = plan_change(c, "modify", "ssh_port", h->host->name);

    put_text(change, "before", words_join(c->arena, &p->sshd.ports, ", "));
    put_text(change, "after", words_join(c->arena, &h->ports, ", "));
    put_words(plan_save(c), "ports", &p->sshd.ports);
    put_int(plan_save(c), "dialled", p->dialled);
    ufw_change_plan(c, &p->ufw, &h->ufw);
    if (h->ufw.add.count || h->ufw.drop.count)
        ufw_target(c, p->host);
    plan_warn(c,
              "opsgate will dial port %d from now on, and other SSH clients must be told. A firewall at the "
              "provider must let it through.",
              h->port);
    if (p->enforces_selinux && !c->restore && h->port != 22)
        plan_warn(c,
                  "SELinux lets sshd bind only its own ports, so the move is reverted unless this has been run "
                  "there: semanage port -a -t ssh_port_t -p tcp %d",
                  h->port);
}

static void plan_sshd(struct call *c, const struct hardening *h)
{
    const struct posture *p = &h->before;
    struct words exceptions = posture_exceptions(c->arena, p, PASSWORD_KEYS);

    target_add(c, RESOURCE_SERVICE, p->host, p->sshd.service)->aliases =
        words_of(c->arena, WORDS("ssh", "sshd", "ssh.service", "sshd.service", "ssh.socket", "sshd.socket"));
    if (c->restore) {
        plan_warn(c, "Whatever was allowed before, such as logins by password, is allowed again.");
        return;
    }
    if (sshd_password_way(c->arena, p->sshd.effective))
        plan_warn(c, "Whoever logs in with a password now will need a key.%s",
                  p->host->ssh ? " opsgate's own login uses one." : "");
    if (!p->host->ssh && !p->sshd.keys)
        plan_block(c, "The account that runs opsgate here has no SSH key, and no new login can prove another "
                      "way in. Add one with user_manage first.");
    EACH (exception, &exceptions)
        plan_warn(c, "Passwords stay on under %s.", *exception);
}

bool harden_plan(struct call *c, struct hardening *h)
{
    const struct posture *p = &h->before;

    plan_describe(c,
                  c->restore ? "Put back the earlier SSH and fail2ban settings of %s%s."
                             : "Allow only key logins on %s, and run fail2ban%s.",
                  h->host->name, h->moves ? arena_printf(c->arena, ", with SSH on port %d", h->port) : "");
    plan_rests_on(c, "ports", words_join(c->arena, &p->sshd.ports, " "));
    EACH (blocker, &h->blockers)
        plan_block(c, "%s", *blocker);
    EACH (file, &h->files)
        if (!file_edit_plan_with_undo(c, file))
            return false;
    if (h->moves)
        plan_move(c, h);
    if (harden_changes_sshd(h))
        plan_sshd(c, h);
    guard_announce(c, p->host);
    const char *weakness = c->restore ? NULL : sshd_weakness(c->arena, p->sshd.effective);
    if (!harden_changes_sshd(h) && weakness)
        plan_block(c, "sshd has %s from a file that it reads before %s. Take that line out.", weakness,
                   SSHD_OWN_FILE);
    else if (!h->blockers.count && !harden_changes_sshd(h) && jail_is_as_asked(p, &h->jail)) {
        plan_nothing_to_do(c, "%s is set up that way already.", h->host->name);
        harden_report(c, p);
    }
    return jail_plan(c, p, &h->jail);
}
