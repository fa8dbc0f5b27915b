#include "toolsets/linux/services/unit_upkeep.h"

#include "base/formats/path.h"
#include "host/revert/lockout.h"
#include "host/units/unit_files.h"
#include "host/units/unit_reach.h"
#include "host/units/unit_risks.h"

#define SYSTEMCTL_MS 120000

bool is_unit_upkeep(const char *action)
{
    return text_in(action, WORDS("mask", "unmask", "reset_failed", "daemon_reload"));
}

static bool reloads(const struct upkeep *u)
{
    return text_is(u->action, "daemon_reload");
}

/* The loaded units whose files have changed, as far as systemd has noticed. */
static bool find_changed(struct call *c, const struct host *host, struct words *ret)
{
    struct output said;

    *ret = (struct words){0};
    if (!host_run(c->w, host,
                  &(struct command){WORDS("systemctl", "show", "--property=Id,NeedDaemonReload", "--",
                                          "*.service", "*.socket", "*.timer", "*.path", "*.mount", "*.target"),
                                    .timeout_ms = SYSTEMCTL_MS},
                  &said))
        return false;
    if (said.status != 0)
        return systemctl_fail(c, host, &said);
    struct units units = units_parse(c->arena, said.out.data);
    EACH (unit, &units)
        if (text_is(unit_property(c->arena, unit, "NeedDaemonReload"), "yes"))
            words_add(c->arena, ret, unit->id);
    words_sort(ret);
    return true;
}

bool upkeep_resolve(struct call *c, struct upkeep *u, const char *service)
{
    if (reloads(u)) {
        target_add(c, RESOURCE_OTHER, u->host, "systemd");
        return find_changed(c, u->host, &u->changed);
    }
    if (unit_name_ends_uptime(unit_full_name(c->arena, service)))
        return unit_refuse_end_of_uptime(c, unit_full_name(c->arena, service));
    if (!unit_find(c, u->host, service, &u->unit))
        return false;
    unit_target(c, u->host, &u->unit);
    return true;
}

static bool plan_reload(struct call *c, const struct upkeep *u)
{
    json_t *change = plan_change(c, "modify", "service manager", "systemd");

    plan_describe(c, "Have systemd on %s read all unit files again. No unit is started or stopped.",
                  u->host->name);
    put_text(change, "before",
             u->changed.count
                 ? arena_printf(
                       c->arena, "Out of date: %s",
                       words_join(c->arena, &(struct words){u->changed.items, MIN(u->changed.count, 20)}, ", "))
                 : "No loaded unit is known to be out of date.");
    put_text(change, "after", "as the files say");
    plan_no_undo(c, "systemd does not keep what it had loaded.");
    put_text(
        plan_after_undo(c, "service_control", "systemd reads them again once the steps before it are undone."),
        "action", "daemon_reload");
    if (ANY(name, &u->changed, lockout_of_unit(*name)))
        plan_warn(c, "A unit that carries SSH, the network or the firewall is among them. Its next start goes "
                     "by the new file.");
    return true;
}

static void plan_masking(struct call *c, struct upkeep *u)
{
    const char *id = u->unit.id, *state = unit_property(c->arena, &u->unit, "UnitFileState"),
               *file = unit_property(c->arena, &u->unit, "FragmentPath");
    bool masks = text_is(u->action, "mask"), is_masked = text_starts(state, "masked");
    json_t *change = plan_change(c, "modify", "service", id);
    json_t *undo =
        plan_undo(c, "service_control", masks ? "plan_undo unmasks it." : "plan_undo masks it again.");

    u->until_reboot = masks ? get_bool(c->restore, "until_reboot") : text_is(state, "masked-runtime");
    put_bool(plan_save(c), "until_reboot", u->until_reboot);
    put_text(undo, "service", id);
    put_text(undo, "action", masks ? "unmask" : "mask");
    put_text(change, "before", state);
    put_text(change, "after", masks ? "masked" : "not masked");
    plan_describe(c, "%s %s on %s.", masks ? "Mask" : "Unmask", id, u->host->name);
    plan_rests_on(c, "enabled", state);
    if (masks == is_masked) {
        plan_nothing_to_do(c, "%s on %s is %s already.", id, u->host->name, masks ? "masked" : "not masked");
    } else if (!masks) {
        if (!c->restore)
            plan_warn(c, "Someone masked it on purpose. It can then be started, also by other units and at the "
                         "next boot.");
    } else if (text_is(path_parent(c->arena, file), "/etc/systemd/system") && !u->until_reboot) {
        plan_block(c, "Its own file is %s, where the mask would have to be. Disable it instead.", file);
    } else if (unit_is_up(c->arena, &u->unit)) {
        plan_warn(c, "It goes on running, and can no longer be started or restarted.");
    }
    if (lockout_of_unit(id))
        plan_risks_lockout(c);
    if (lockout_of_unit(id))
        plan_warn(c,
                  "%s carries SSH, the network or the firewall. This takes effect at its next start or the "
                  "next boot, when no revert can guard against a lock-out.",
                  id);
    else if (unit_carries_cluster(id))
        plan_warn(c, "%s carries a cluster, shared storage or the host's logins.", id);
}

bool upkeep_plan(struct call *c, struct upkeep *u)
{
    if (reloads(u))
        return plan_reload(c, u);
    if (!text_is(u->action, "reset_failed")) {
        plan_masking(c, u);
        return true;
    }
    json_t *change = plan_change(c, "modify", "service", u->unit.id);
    put_printf(change, "before", "failed (%s)", unit_property(c->arena, &u->unit, "Result"));
    put_text(change, "after", "inactive");
    plan_describe(c, "Clear the failed state of %s on %s. It is not started, and its cause is not removed.",
                  u->unit.id, u->host->name);
    plan_no_undo(c, "Only a new failure marks it as failed again.");
    if (!text_is(unit_property(c->arena, &u->unit, "ActiveState"), "failed"))
        plan_nothing_to_do(c, "%s on %s has not failed.", u->unit.id, u->host->name);
    return true;
}

bool upkeep_run(struct call *c, const struct upkeep *u)
{
    struct words argv =
        words_of(c->arena, WORDS("systemctl", "--no-ask-password", text_swap(c->arena, u->action, "_", '-'),
                                 u->until_reboot ? "--runtime" : NULL));
    struct output said;

    if (!reloads(u))
        words_add_all(c->arena, &argv, WORDS("--", u->unit.id));
    put_text(c->result, "unit", u->unit.id);
    put_text(c->result, "action", u->action);
    return host_run(c->w, u->host,
                    &(struct command){words_argv(c->arena, &argv), .changes = true, .timeout_ms = SYSTEMCTL_MS},
                    &said) &&
           (said.status == 0 || systemctl_fail(c, u->host, &said));
}

static bool verify_reload(struct call *c, const struct upkeep *u)
{
    struct words still;

    if (!find_changed(c, u->host, &still))
        return false;
    say(c, "systemd on %s has read its unit files again.", u->host->name);
    said_as_planned(c);
    return !still.count || fail(c->w, ERR_FAILED,
                                "After the reload, systemd on %s still finds the file of %s changed." NEXT
                                "Something keeps writing it, or its time lies in the future.",
                                u->host->name, still.items[0]);
}

bool upkeep_verify(struct call *c, const struct upkeep *u)
{
    struct words name = words_of(c->arena, WORDS(u->unit.id));
    bool resets = text_is(u->action, "reset_failed");
    struct units now;

    if (reloads(u))
        return verify_reload(c, u);
    if (!units_show(c, u->host, &name, &now))
        return false;
    const char *state = unit_property(c->arena, now.items, resets ? "ActiveState" : "UnitFileState");
    state = *state ? state : "without a unit file";
    put_text(c->result, "status", state);
    say(c, "%s on %s is %s after the %s.", u->unit.id, u->host->name, state, u->action);
    said_as_planned(c);
    if (resets ? !text_is(state, "failed") : text_starts(state, "masked") == text_is(u->action, "mask"))
        return true;
    return fail(c->w, ERR_FAILED, "%s on %s is still %s." NEXT "%s", u->unit.id, u->host->name, state,
                resets ? "It has failed again. log_read shows why."
                       : "service_status shows its files. A package may mask it under /usr/lib.");
}
