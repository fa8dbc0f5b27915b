#include "toolsets/cloud/secure/firewall.h"

#include "base/lookup.h"
#include "host/firewall/ufw_changes.h"
#include "host/packages/packages.h"

#define ADD(list, ...) words_add_once(a, list, arena_printf(a, __VA_ARGS__))

const char *const *firewall_ports(const struct server *server)
{
    static const char *const bare[] = {"80", "443", NULL};
    static const char *const coolify[] = {"80", "443", "8000", "6001", "6002", NULL};

    return server_is_bare(server) ? bare : coolify;
}

/* A port that has rules already keeps them: the admin may have opened it to a few senders only. */
static void open_unless_ruled(struct arena *a, struct firewall_request *r, const char *port)
{
    const struct ufw *ufw = &r->before.ufw;
    const struct ufw_rule *ruling = ufw_decider(ufw, port, "tcp");

    EACH (rule, &ufw->rules)
        if (!ruling && ufw_rule_admits(rule) && ufw_rule_covers(rule, port, "tcp") &&
            !text_is(rule->port, "any"))
            ruling = rule;
    if (!ruling && ufw->active && text_is(ufw->incoming, "deny") && words_have(&r->before.sshd.ports, port))
        return; /* We are in, by whatever rule. */
    if (!ruling)
        *PUSH(a, &r->change.add) = ufw_allow(port, "tcp");
    else if (!ufw_rule_admits(ruling) || !ufw_rule_is_for_all(ruling))
        ADD(&r->warnings, "Port %s stays under the rule \"%s\".", port, ufw_rule_text(a, ruling));
}

static void compose_setup(struct arena *a, struct firewall_request *r)
{
    const struct posture *p = &r->before;

    EACH (port, &p->sshd.ports)
        open_unless_ruled(a, r, *port);
    for (const char *const *port = firewall_ports(r->server); *port; port++)
        open_unless_ruled(a, r, *port);
    r->change.incoming = text_is(p->ufw.incoming, "allow") ? "deny" : NULL;
    r->change.outgoing = p->ufw.active ? NULL : "allow";
    r->change.enable = true;
    if (!p->ufw.installed && !(p->has_apt && p->has_systemd))
        ADD(&r->blockers, "%s has no ufw, and no apt under systemd to install it with. Install it first.",
            p->host->name);
}

static void compose_add(struct arena *a, struct firewall_request *r)
{
    const struct ufw_rule *ruling = ufw_decider(&r->before.ufw, r->port, r->protocol);

    if (!ruling)
        *PUSH(a, &r->change.add) = ufw_allow(r->port, r->protocol);
    else if (!ufw_rule_admits(ruling))
        ADD(&r->blockers, "The rule \"%s\" would come first and keep the port shut. Delete it on the server.",
            ufw_rule_text(a, ruling));
}

static void compose_removal(struct arena *a, struct firewall_request *r)
{
    EACH (rule, &r->before.ufw.rules) {
        if (!ufw_rule_admits(rule) || !ufw_rule_is_only_for(rule, r->port, r->protocol))
            continue;
        *PUSH(a, &r->change.drop) = *rule;
        if (text_is(rule->protocol, r->protocol))
            continue;
        /* The rule is for both protocols, and the other one was not asked for. */
        struct ufw_rule *rest = PUSH(a, &r->change.add);
        *rest = *rule;
        rest->protocol = text_is(r->protocol, "tcp") ? "udp" : "tcp";
    }
}

static void judge_removal(struct arena *a, struct firewall_request *r, const struct ufw *after)
{
    const struct ufw_rule *wider = ufw_opener(after, r->port, r->protocol);
    const struct listener *published = listener_on(&r->before.published, r->port, r->protocol);
    bool tcp = text_is(r->protocol, "tcp");

    if (tcp && words_have(&r->before.sshd.ports, r->port))
        ADD(&r->blockers, "Port %s is the SSH port of %s. Move SSH with secure-setup first.", r->port,
            r->server->name);
    else if (wider)
        ADD(r->change.drop.count ? &r->warnings : &r->blockers,
            "The rule \"%s\" keeps the port open. It covers more than this port, so change it on the server.",
            ufw_rule_text(a, wider));
    else if (after->active && !ufw_shuts(after, r->port, r->protocol))
        ADD(&r->warnings, "ufw allows what no rule forbids, so the port stays open. firewall-setup ends that.");
    if (published)
        ADD(&r->warnings, "Docker publishes this port for %s past ufw, so it stays open. " DOCKER_REMEDY,
            published->owner);
    else if (r->before.docker_fault)
        words_add(a, &r->warnings, posture_docker_caution(a, &r->before));
    if (tcp && !server_is_bare(r->server) && text_in(r->port, firewall_ports(r->server)))
        ADD(&r->warnings, "Coolify uses port %s.", r->port);
}

/* A rule that comes back goes last, so one that stood after it may now decide instead. */
static void judge_return(struct arena *a, struct firewall_request *r, const struct ufw *after)
{
    const struct ufw_rule *ruling = ufw_decider(after, r->port, r->protocol);

    if (r->change.add.count && ruling && !ufw_rule_admits(ruling))
        ADD(&r->blockers,
            "The rule \"%s\" would come first and keep the port shut. On the server, put \"%s\" ahead of it "
            "with ufw insert.",
            ufw_rule_text(a, ruling), ufw_rule_text(a, r->change.add.items));
}

static void judge_cut_off(struct arena *a, struct firewall_request *r, const struct ufw *after)
{
    const struct posture *p = &r->before;
    struct word_set cut = {0};

    EACH (port, &p->sshd.ports)
        if (!r->blockers.count && ufw_shuts(after, *port, "tcp") && !ufw_shuts(&p->ufw, *port, "tcp"))
            ADD(&r->blockers, "This would leave the SSH port %s shut. firewall-status shows the rules.", *port);
    EACH (one, &p->listeners)
        if (!listener_is_local(one) && !listener_on(&p->published, one->port, one->protocol) &&
            ufw_shuts(after, one->port, one->protocol) && !ufw_shuts(&p->ufw, one->port, one->protocol) &&
            /* ufw's built-in rules let DHCP through. */
            !text_in(one->port, WORDS("68", "546")))
            set_add(a, &cut,
                    arena_printf(a, "%s/%s (%s)", one->port, one->protocol,
                                 *one->owner ? one->owner : "the kernel"));
    if (cut.words.count)
        ADD(&r->warnings, "This cuts off ports that are in use: %.1500s.", words_join(a, &cut.words, ", "));
}

bool firewall_prepare(struct call *c, struct firewall_request *r)
{
    struct arena *a = c->arena;
    const struct posture *p = &r->before;
    bool removes = !c->restore && text_is(r->action, "firewall-remove");

    *r = (struct firewall_request){r->server, r->action, r->port, r->protocol};
    if (!posture_take(c->w, r->server->host, &r->before) ||
        (!p->sshd.ports.count && !posture_knows_sshd(c->w, p)))
        return false;
    if (c->restore)
        r->change = ufw_change_load(a, c->restore);
    else if (!r->port)
        compose_setup(a, r);
    else if (removes)
        compose_removal(a, r);
    else
        compose_add(a, r);
    r->change = ufw_needed(a, &p->ufw, &r->change);
    struct ufw after = ufw_after(a, &p->ufw, &r->change);
    if (removes)
        judge_removal(a, r, &after);
    if (c->restore && r->port)
        judge_return(a, r, &after);
    judge_cut_off(a, r, &after);
    if (r->change.enable && p->has_firewalld)
        ADD(&r->blockers, "firewalld is running on %s, and two firewalls undo each other. Stop it first.",
            p->host->name);
    if ((r->port || c->restore) && !p->ufw.installed)
        ADD(&r->blockers, "%s has no ufw. Run firewall-setup first.", p->host->name);
    if (r->port && !c->restore && !after.active)
        ADD(&r->warnings,
            "ufw is off, so every port is open whatever its rules say. firewall-setup turns it on.");
    return true;
}

static void report(struct call *c, const struct firewall_request *r, const struct posture *now)
{
    put_bool(c->result, "active", now->ufw.active);
    if (r->warnings.count)
        put_text(c->result, "warning", words_join(c->arena, &r->warnings, " "));
    if (!r->port)
        posture_put_docker(c, now);
}

static void describe(struct call *c, const struct firewall_request *r)
{
    const char *name = r->server->name, *docker = posture_docker_caution(c->arena, &r->before);

    if (c->restore)
        plan_describe(c, "Take back a change to the firewall of %s.", name);
    else if (!r->port)
        plan_describe(c, "Turn on ufw on %s, and shut every incoming port that has no rule.", name);
    else
        plan_describe(c, "%s port %s/%s in the firewall of %s.",
                      text_is(r->action, "firewall-add") ? "Allow" : "Stop allowing", r->port, r->protocol,
                      name);
    EACH (blocker, &r->blockers)
        plan_block(c, "%s", *blocker);
    EACH (warning, &r->warnings)
        plan_warn(c, "%s", *warning);
    if (docker && !r->port)
        plan_warn(c, "%s", docker);
    guard_announce(c, r->before.host);
}

bool firewall_plan(struct call *c, struct firewall_request *r)
{
    if (!firewall_prepare(c, r))
        return false;
    struct ufw_change inverse = ufw_inverse(&r->before.ufw, &r->change);
    json_t *undo = plan_undo(c, "server_secure", "plan_undo takes these steps back, and leaves later rules.");

    put_text(undo, "action", r->action);
    put_text(undo, "server", r->server->name);
    if (r->port) {
        put_int(undo, "port", text_int(r->port));
        put_text(undo, "protocol", r->protocol);
    }
    ufw_change_save(plan_save(c), &inverse);
    ufw_target(c, r->before.host);
    describe(c, r);
    if (!r->before.ufw.installed)
        plan_change(c, "create", "package", "ufw");
    ufw_change_plan(c, &r->before.ufw, &r->change);
    if (!r->blockers.count && !ufw_commands(c->arena, &r->change).count) {
        plan_nothing_to_do(c, "The rules of ufw on %s are as asked already.", r->server->name);
        report(c, r, &r->before);
    }
    return true;
}

bool firewall_run(struct call *c, const struct firewall_request *r)
{
    struct guard guard = {r->server->host};

    if (r->blockers.count)
        return fail(c->w, ERR_PRECONDITION_FAILED, "%s" NEXT "Nothing was changed.", r->blockers.items[0]);
    if (!r->before.ufw.installed && !packages_install(c, guard.host, WORDS("ufw"), NULL))
        return false;
    ufw_change_cover(c->arena, &guard, &r->before.ufw);
    return guard_arm(c->w, &guard) &&
           guard_settle(c, &guard, ufw_change_run(c, &guard, &r->change), guard.host);
}

bool firewall_verify(struct call *c, const struct firewall_request *r)
{
    struct words commands = ufw_commands(c->arena, &r->change);
    struct posture now;

    if (!posture_take(c->w, r->server->host, &now) || !ufw_change_verify(c, now.host, &now.ufw, &r->change))
        return false;
    say(c, "ufw on %s is %s, and a new login got in after: %s.", r->server->name,
        now.ufw.active ? "active" : "off", words_join(c->arena, &commands, "; "));
    report(c, r, &now);
    return true;
}
