/* restart_service and service_control. */
#include "base/lookup.h"
#include "host/firewall/unit_rules.h"
#include "host/revert/guard.h"
#include "host/revert/lockout.h"
#include "host/units/config_tests.h"
#include "host/units/journal.h"
#include "host/units/unit_files.h"
#include "host/units/unit_reach.h"
#include "host/units/unit_risks.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/services/unit_upkeep.h"

#define SYSTEMCTL_MS 600000
/* A simple service counts as started before it has read its config, so it must stay up this long. */
#define SETTLE_MS 1500

struct change_args {
    const struct host *host;
    const char *service, *action;
    bool now;
    const char *at_boot; /* with `now`: enable or disable, while `action` has become start or stop */
    struct upkeep upkeep;
    struct unit unit;
    struct units relatives; /* those that the action starts, stops or reloads too */
    const char *socket;     /* that holds sshd's port, where one does */
    struct unit_files files;
    struct words config_tests; /* a sentence for each, or on why there was none */
    bool risks_access;
};

static bool does(const struct change_args *a, const char *const actions[])
{
    return text_in(a->action, actions);
}

static bool property_is(struct call *c, const struct unit *unit, const char *name, const char *value)
{
    return text_is(unit_property(c->arena, unit, name), value);
}

/* Only what is not so yet is done, so that the undo takes back no more than that. */
static void split_now(struct call *c, struct change_args *a)
{
    bool enables = does(a, WORDS("enable"));

    if (unit_is_up(c->arena, &a->unit) == enables)
        return;
    if (property_is(c, &a->unit, "UnitFileState", enables ? "disabled" : "enabled"))
        a->at_boot = a->action;
    a->action = enables ? "start" : "stop";
}

/* What lies under a mount point comes or goes with the mount. */
static void add_mount_targets(struct call *c, const struct change_args *a, const struct unit *unit)
{
    const char *where = unit_property(c->arena, unit, "Where"), *what = unit_property(c->arena, unit, "What");

    if (*where == '/')
        target_add(c, RESOURCE_PATH, a->host, where)->takes_down = true;
    if (text_starts(what, "/dev/"))
        target_add(c, RESOURCE_DISK, a->host, what)->affected_only = true;
}

static bool resolve_unit(struct call *c, struct change_args *a, const char *const types[],
                         const char *other_types)
{
    const char *name = unit_full_name(c->arena, a->service);

    if (unit_name_ends_uptime(name))
        return unit_refuse_end_of_uptime(c, name);
    if (!text_in(strrchr(name, '.'), types))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s is not a service." NEXT "%s", name, other_types);
    if (!unit_find(c, a->host, name, &a->unit))
        return false;
    if (a->now)
        split_now(c, a);
    if (!units_reached(c, a->host, &a->unit, a->action, &a->relatives))
        return false;
    unit_target_with(c, a->host, &a->unit, &a->relatives);
    add_mount_targets(c, a, &a->unit);
    if (!text_ends(name, ".service") && does(a, WORDS("stop")))
        EACH (relative, &a->relatives)
            add_mount_targets(c, a, relative);
    return true;
}

static void weigh_unit(struct call *c, struct change_args *a, const struct unit *unit)
{
    const char *mount_point = unit_property(c->arena, unit, "Where");

    if (*mount_point == '/' && lockout_around_file(c->arena, mount_point)) {
        plan_raise(c, TIER_RED, "Logins or the network rest on %s.", mount_point);
        a->risks_access = true;
    } else if (lockout_of_unit(unit->id)) {
        plan_raise(c, TIER_RED, "%s carries SSH, the network or the firewall.", unit->id);
        a->risks_access = true;
    } else if (unit_carries_cluster(unit->id)) {
        plan_raise(c, TIER_RED, "%s carries a cluster, shared storage or the host's logins.", unit->id);
    }
    for (const char *const *action = WORDS("FailureAction", "StartLimitAction"); *action; action++)
        if (!text_in(unit_property(c->arena, unit, *action), WORDS("", "none")))
            plan_raise(c, TIER_RED, "If %s fails, systemd's answer is %s.", unit->id,
                       unit_property(c->arena, unit, *action));
}

static void warn_of_lockout(struct call *c, struct change_args *a)
{
    plan_risks_lockout(c);
    if (does(a, WORDS("enable", "disable")))
        plan_warn(c, "This takes effect at the next boot, when no revert can guard against a lock-out.");
    else
        guard_announce(c, a->host);
}

/* systemd would go on with the old file, so it reloads first; the new file is then what must be judged. */
static void plan_reload(struct call *c, const struct change_args *a)
{
    plan_rests_on(c, "unit file", a->files.text);
    plan_raise(c, TIER_RED,
               "The file of %s has changed since systemd loaded it, so systemd reloads all unit files first.",
               a->unit.id);
    if (!a->files.text)
        plan_block(c, "The file of %s is gone, masked or not readable. Put it back first.", a->unit.id);
    else if (unit_ends_uptime(c->arena, &a->unit, a->files.text))
        unit_refuse_end_of_uptime(c, a->unit.id);
}

static bool test_config(struct call *c, struct change_args *a, const struct unit *unit, const char *files)
{
    struct config_result test;
    const char *told = NULL;

    if (!config_test(c, a->host, unit, files, &test))
        return false;
    switch (test.verdict) {
    case CONFIG_HAS_NO_TEST:
        return true;
    case CONFIG_UNTESTED:
        told = arena_printf(c->arena, "The config of %s was not tested with `%s`: %s.", unit->id, test.command,
                            test.detail);
        plan_warn(c, "%s", told);
        break;
    case CONFIG_PASSED:
        told =
            arena_printf(c->arena, "`%s` passed.%s", test.command,
                         test.by_name ? " The unit starts another program, which may use another config." : "");
        break;
    case CONFIG_FAILED:
        told = arena_printf(c->arena, "`%s` failed.", test.command);
        plan_block(c, "Correct the config of %s first, since `%s` refuses it: %s", unit->id, test.command,
                   *test.detail ? test.detail : "It printed no reason, so look in its log.");
        break;
    }
    words_add(c->arena, &a->config_tests, told);
    return true;
}

/* Also of the running units that go along, as an instance of Postfix does with postfix.service. */
static bool plan_config_tests(struct call *c, struct change_args *a, json_t *change)
{
    struct unit_files files;

    if (!test_config(c, a, &a->unit, a->files.text))
        return false;
    EACH (other, &a->relatives)
        if (unit_is_up(c->arena, other) && config_tests_may_apply(c->arena, other) &&
            !(unit_files_read(c, a->host, other, &files) && test_config(c, a, other, files.text)))
            return false;
    if (!a->config_tests.count)
        words_add(c->arena, &a->config_tests, "None ran: opsgate knows no test for this unit's program.");
    put_text(change, "config_test", words_join(c->arena, &a->config_tests, " "));
    return true;
}

static bool restarts_socket(const struct change_args *a)
{
    return a->socket && does(a, WORDS("restart"));
}

/*
 * On Ubuntu a generator copies the port from sshd_config to ssh.socket. It moves only when systemd reloads and
 * the socket restarts, which would otherwise be at the next boot, with no revert.
 */
static bool plan_sshd_socket(struct call *c, struct change_args *a)
{
    const struct lockout_area *area = lockout_of_unit(a->unit.id);
    struct words triggers = unit_relatives(c->arena, &a->unit, WORDS("TriggeredBy"));
    struct units units;

    if (!area || !text_is(area->name, LOCKOUT_SSHD) || !does(a, WORDS("start", "restart", "reload")))
        return true;
    if (!units_show(c, a->host, &triggers, &units))
        return false;
    EACH (unit, &units)
        if (text_ends(unit->id, ".socket") && unit_is_up(c->arena, unit))
            a->socket = unit_target(c, a->host, unit)->name;
    if (restarts_socket(a))
        plan_warn(c, "%s holds the port, so systemd reloads all unit files and restarts that socket too.",
                  a->socket);
    else if (a->socket)
        plan_warn(c,
                  "%s holds the port, and a %s does not move it. A new port stays untested until "
                  "restart_service, and opsgate keeps its copies of the old files until then.",
                  a->socket, a->action);
    return true;
}

static bool plan_unit(struct call *c, struct change_args *a, const char *before, const char *after)
{
    struct words commands = unit_commands(c->arena, a->unit.properties, "Exec");
    struct word_set others = {0};
    json_t *change = plan_change(c, "modify", "service", a->unit.id);
    bool winds_down = does(a, WORDS("stop", "disable"));

    if (!winds_down && !unit_files_read(c, a->host, &a->unit, &a->files))
        return false;
    plan_describe(c, "%c%s %s on %s.", toupper(*a->action), a->action + 1, a->unit.id, a->host->name);
    put_text(change, "before", before);
    put_text(change, "after", after);
    plan_rests_on(c, "commands", words_join(c->arena, &commands, "\n"));
    if (!winds_down && !property_is(c, &a->unit, "LoadState", "loaded") && !a->files.changed)
        plan_block(c, "%s cannot be used, since its load state is %s. %s", a->unit.id,
                   unit_property(c->arena, &a->unit, "LoadState"),
                   property_is(c, &a->unit, "LoadState", "masked")
                       ? "Someone masked it on purpose. service_control can unmask it."
                       : "Correct its unit file.");
    if ((does(a, WORDS("start", "restart")) && property_is(c, &a->unit, "RefuseManualStart", "yes")) ||
        (does(a, WORDS("stop", "restart")) && property_is(c, &a->unit, "RefuseManualStop", "yes")))
        plan_block(c, "%s is set to refuse a manual %s.", a->unit.id, a->action);
    weigh_unit(c, a, &a->unit);
    EACH (relative, &a->relatives) {
        weigh_unit(c, a, relative);
        set_add(c->arena, &others, relative->id);
    }
    if (others.words.count)
        plan_explain(c, "This also reaches %s.", words_join(c->arena, &others.words, ", "));
    if (a->risks_access)
        warn_of_lockout(c, a);
    if (a->files.changed)
        plan_reload(c, a);
    if (!winds_down)
        firewall_plan_unit(c, a->host, a->unit.id);
    return plan_sshd_socket(c, a) && (!does(a, WORDS("restart", "reload")) || plan_config_tests(c, a, change));
}

/* The script and the arguments that do `action` to the unit. */
static struct command command_for(struct arena *arena, const struct change_args *a, const char *action,
                                  bool reloads)
{
    bool moves_port = restarts_socket(a) && text_is(action, "restart");
    struct words argv =
        words_of(arena, moves_port ? WORDS(a->socket) : WORDS(action, a->unit.id, reloads ? "yes" : ""));

    return (struct command){
        words_argv(arena, &argv), moves_port ? sshd_restart_sh : unit_act_sh, .changes = true,
        .timeout_ms = a->risks_access && a->host->ssh ? a->host->revert_ms / 2 : SYSTEMCTL_MS};
}

static bool act(struct call *c, void *args)
{
    const struct change_args *a = args;
    struct command command = command_for(c->arena, a, a->action, a->files.changed);
    struct output said;

    progress(c, -1, "systemctl %s %s", a->action, a->unit.id);
    if (!host_run(c->w, a->host, &command, &said))
        return false;
    if (said.err.length && does(a, WORDS("restart")))
        put_text(c->result, "restartStderr", text_trim(c->arena, said.err.data));
    if (said.status == 0)
        return true;
    journal_put_tail(c, a->host, a->unit.id, 15);
    suggest(c, "Shows its state and files.", "service_status", WORDS("service", a->unit.id));
    return systemctl_fail(c, a->host, &said);
}

/* A login proves only the files that the unit has just read. */
static struct guard guard_for(struct arena *arena, const struct change_args *a)
{
    bool reads_all = text_ends(a->unit.id, ".service") && (!a->socket || restarts_socket(a));
    struct command back = command_for(arena, a, unit_is_up(arena, &a->unit) ? "restart" : "stop", true);
    struct guard guard = {
        a->host, .reverted = "The unit, and the files that opsgate wrote for it, were put back as they were."};

    lockout_parts_of_unit(arena, a->unit.id, reads_all ? &guard.proves : &guard.may_involve,
                          &guard.may_involve);
    words_add(arena, &guard.then, shell_call(arena, back.script, back.argv));
    EACH (relative, &a->relatives) {
        lockout_parts_of_unit(arena, relative->id, &guard.may_involve, &guard.may_involve);
        if (unit_is_up(arena, relative))
            words_add(arena, &guard.then, shell_line(arena, WORDS("systemctl", "start", "--", relative->id)));
    }
    if (does(a, WORDS("stop")))
        guard.proves = guard.may_involve = (struct words){0};
    return guard;
}

static bool change_run(struct call *c, void *args)
{
    const struct change_args *a = args;
    struct guard guard = guard_for(c->arena, a);

    put_text(c->result, "node", a->host->name);
    put_text(c->result, "service", a->service);
    put_text(c->result, "unit", a->unit.id);
    put_text(c->result, "action", a->action);
    if (a->config_tests.count)
        put_text(c->result, "config_test", words_join(c->arena, &a->config_tests, " "));
    if (!(a->risks_access && a->host->ssh && !does(a, WORDS("enable", "disable"))
              ? guard_run(c, &guard, act, args)
              : act(c, args)))
        return false;
    /* Afterwards, so that a unit which has locked us out is not started at the next boot. */
    struct command at_boot = command_for(c->arena, a, a->at_boot ? a->at_boot : "", false);
    return !a->at_boot || host_must(c->w, a->host, &at_boot, NULL);
}

/* systemd unloads a finished one-shot that nothing depends on. Then only the journal knows of a skip. */
static bool was_skipped(struct call *c, const struct change_args *a, const struct unit *now)
{
    const char *of_unit = arena_printf(c->arena, "UNIT=%s", now->id);
    struct command last_start = {
        WORDS("journalctl", "--quiet", "--lines=1", "--output=cat", "_PID=1", "JOB_TYPE=start", of_unit)};
    struct output said;

    if (*unit_property(c->arena, now, "ConditionTimestamp"))
        return !property_is(c, now, "ConditionResult", "yes");
    if (!a->files.text || !strstr(a->files.text, "Condition"))
        return false;
    return !host_run(c->w, a->host, &last_start, &said) || !said.out.length || strstr(said.out.data, "skipped");
}

static bool is_as_asked(struct call *c, const struct change_args *a, const struct unit *first,
                        const struct unit *now)
{
    const char *run = unit_property(c->arena, now, "InvocationID");

    if (does(a, WORDS("enable", "disable")))
        return property_is(c, now, "UnitFileState", "enabled") == does(a, WORDS("enable"));
    if (a->at_boot && property_is(c, now, "UnitFileState", "enabled") != text_is(a->at_boot, "enable"))
        return false;
    if (does(a, WORDS("stop")))
        return !unit_is_up(c->arena, now);
    if (property_is(c, now, "Type", "oneshot") && property_is(c, now, "ActiveState", "inactive"))
        return property_is(c, now, "Result", "success") && !was_skipped(c, a, now);
    return property_is(c, now, "ActiveState", "active") && property_is(c, first, "InvocationID", run) &&
           (!does(a, WORDS("restart")) || !*run || !property_is(c, &a->unit, "InvocationID", run));
}

static bool change_verify(struct call *c, void *args)
{
    const struct change_args *a = args;
    struct words name = words_of(c->arena, WORDS(a->unit.id));
    struct units first, second;

    if (!units_show(c, a->host, &name, &first))
        return false;
    second = first;
    if (does(a, WORDS("start", "restart", "reload")) &&
        (!work_sleep(c->w, SETTLE_MS) || !units_show(c, a->host, &name, &second)))
        return false;
    const char *state = unit_property(c->arena, second.items,
                                      does(a, WORDS("enable", "disable")) ? "UnitFileState" : "ActiveState");
    put_text(c->result, "status", state);
    if (is_as_asked(c, a, first.items, second.items)) {
        say(c, "%s on %s is %s after the %s%s.", a->unit.id, a->host->name, state, a->action,
            a->at_boot ? arena_printf(c->arena, ", and %sd", a->at_boot) : "");
        said_as_planned(c);
        return true;
    }
    journal_put_tail(c, a->host, a->unit.id, 15);
    return fail(c->w, ERR_FAILED,
                "The %s of %s on %s did not hold: it is %s (%s, result %s)." NEXT
                "`logs` has its last lines. Remove the cause before trying again.",
                a->action, a->unit.id, a->host->name, state, unit_property(c->arena, second.items, "SubState"),
                unit_property(c->arena, second.items, "Result"));
}

static bool restart_resolve(struct call *c, void *args)
{
    ((struct change_args *)args)->action = "restart";
    return resolve_unit(c, args, WORDS(".service"),
                        "restart_service takes only services. service_control also takes other units, such as "
                        "sockets, timers and mounts.");
}

/* What was not running before is not left running on files that are gone. */
static void repeat_after_undo(struct call *c, const struct change_args *a)
{
    bool restarts = does(a, WORDS("restart")), was_up = unit_is_up(c->arena, &a->unit);
    const char *action = !restarts ? "reload" : was_up ? NULL : "stop";

    if (property_is(c, &a->unit, "Type", "oneshot") && !was_up)
        return;
    json_t *arguments = plan_after_undo(c, action ? "service_control" : "restart_service",
                                        !restarts ? "It is reloaded once the steps before it are undone."
                                        : was_up  ? "It is restarted once the steps before it are undone."
                                                  : "It is stopped once the steps before it are undone.");
    put_text(arguments, "service", a->unit.id);
    put_text(arguments, "action", action);
}

static bool restart_plan(struct call *c, void *args)
{
    struct change_args *a = args;
    const char *state = unit_property(c->arena, &a->unit, "ActiveState");

    plan_no_undo(c, "A restart cannot be taken back.");
    repeat_after_undo(c, a);
    if (call_follows_undo(c) && text_is(state, "inactive")) {
        plan_nothing_to_do(c, "%s on %s is stopped.", a->unit.id, a->host->name);
        return true;
    }
    if (property_is(c, &a->unit, "Type", "oneshot"))
        plan_raise(c, TIER_RED, "%s is a one-shot unit: a restart does its job again.", a->unit.id);
    else if (text_in(state, WORDS("inactive", "deactivating")))
        plan_raise(c, TIER_RED, "%s is stopped and has not failed, so someone may want it stopped.",
                   a->unit.id);
    return plan_unit(c, a, state, "active");
}

const struct tool tool_restart_service = {
    .name = "restart_service",
    .summary = "Restart a service and check that it stays up. Risky ones ask.",
    .example = "{\"host\":\"local\",\"service\":\"nginx\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB,
    PARAMS(struct change_args, {HOST_FIELD(struct change_args)}, {SERVICE_FIELD(struct change_args)}),
    .resolve = restart_resolve,
    .plan = restart_plan,
    .run = change_run,
    .verify = change_verify,
    .fields = WORDS("status", "unit"),
};

static bool control_resolve(struct call *c, void *args)
{
    struct change_args *a = args;

    if (!a->service && !does(a, WORDS("daemon_reload")))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s needs service." NEXT "Give the unit's name. service_list shows them.", a->action);
    if (a->now && !does(a, WORDS("enable", "disable")))
        return fail(c->w, ERR_INVALID_ARGUMENT, "now goes with enable and disable." NEXT "Leave it out.");
    a->upkeep = (struct upkeep){a->host, a->action};
    if (is_unit_upkeep(a->action))
        return upkeep_resolve(c, &a->upkeep, a->service);
    return resolve_unit(
        c, args, WORDS(".service", ".socket", ".timer", ".path", ".mount", ".automount", ".swap", ".target"),
        "service_control takes services, sockets, timers, paths, mounts, swap and targets.");
}

static void undo_by(struct call *c, const struct change_args *a, const char *action)
{
    action = !a->at_boot ? action : text_is(a->at_boot, "enable") ? "disable" : "enable";
    json_t *arguments =
        plan_undo(c, "service_control", arena_printf(c->arena, "plan_undo runs %s on it.", action));

    put_text(arguments, "service", a->unit.id);
    put_text(arguments, "action", action);
    if (a->at_boot)
        put_bool(arguments, "now", true);
}

static bool plan_boot_state(struct call *c, struct change_args *a)
{
    const char *state = unit_property(c->arena, &a->unit, "UnitFileState");
    bool enable = does(a, WORDS("enable"));

    plan_rests_on(c, "enabled", state);
    undo_by(c, a, enable ? "disable" : "enable");
    if (!text_in(state, WORDS("enabled", "disabled")))
        plan_block(c, "%s is %s, so it cannot be enabled or disabled.", a->unit.id,
                   *state ? state : "without a unit file");
    else if (text_is(state, "enabled") == enable)
        plan_nothing_to_do(c, "%s on %s is %s already.", a->unit.id, a->host->name, state);
    return plan_unit(c, a, state, enable ? "enabled" : "disabled");
}

static void plan_also_at_boot(struct call *c, const struct change_args *a)
{
    json_t *change = plan_change(c, "modify", "service", a->unit.id);

    put_text(change, "before", unit_property(c->arena, &a->unit, "UnitFileState"));
    put_printf(change, "after", "%sd", a->at_boot);
    plan_describe(c, "%c%s and %s %s on %s.", toupper(*a->action), a->action + 1, a->at_boot, a->unit.id,
                  a->host->name);
}

static bool control_plan(struct call *c, void *args)
{
    struct change_args *a = args;

    if (is_unit_upkeep(a->action))
        return upkeep_plan(c, &a->upkeep);
    const char *state = unit_property(c->arena, &a->unit, "ActiveState"),
               *triggers = unit_property(c->arena, &a->unit, "TriggeredBy");
    bool up = unit_is_up(c->arena, &a->unit), stop = does(a, WORDS("stop"));

    if (does(a, WORDS("enable", "disable")))
        return plan_boot_state(c, a);
    if (does(a, WORDS("reload")) && !up && call_follows_undo(c)) {
        plan_nothing_to_do(c, "%s on %s is not running.", a->unit.id, a->host->name);
        return true;
    }
    if (does(a, WORDS("reload"))) {
        plan_no_undo(c, "A reload cannot be taken back.");
        repeat_after_undo(c, a);
        if (!up || !property_is(c, &a->unit, "CanReload", "yes"))
            plan_block(c, "%s %s. Use restart_service.", a->unit.id, up ? "cannot reload" : "is not running");
    } else if (stop ? !up : text_is(state, "active")) {
        plan_nothing_to_do(c, "%s on %s is %s already.", a->unit.id, a->host->name, state);
    } else if (!stop && property_is(c, &a->unit, "Type", "oneshot")) {
        plan_no_undo(c, "What a one-shot unit does cannot be taken back.");
    } else {
        undo_by(c, a, stop ? "start" : "stop");
    }
    if (stop && *triggers)
        plan_warn(c, "%s can start it again.", triggers);
    if (!plan_unit(c, a, state, stop ? "inactive" : "active"))
        return false;
    if (a->now)
        plan_rests_on(c, "enabled", unit_property(c->arena, &a->unit, "UnitFileState"));
    if (a->at_boot)
        plan_also_at_boot(c, a);
    return true;
}

static bool control_run(struct call *c, void *args)
{
    const struct change_args *a = args;

    return is_unit_upkeep(a->action) ? upkeep_run(c, &a->upkeep) : change_run(c, args);
}

static bool control_verify(struct call *c, void *args)
{
    const struct change_args *a = args;

    return is_unit_upkeep(a->action) ? upkeep_verify(c, &a->upkeep) : change_verify(c, args);
}

const struct tool tool_service_control = {
    .name = "service_control",
    .summary = "Control any systemd unit, or reload systemd.",
    .example = "{\"host\":\"local\",\"service\":\"nginx\",\"action\":\"reload\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct change_args, {HOST_FIELD(struct change_args)},
           {OPTIONAL_SERVICE_FIELD(struct change_args), .operand = true},
           {FIELD(struct change_args, action), .required = true,
            .choices = WORDS("start", "stop", "reload", "enable", "disable", "mask", "unmask", "reset_failed",
                             "daemon_reload"),
            .help = "To restart, use restart_service."},
           {FIELD(struct change_args, now), .help = "enable, disable: start or stop too."}),
    .resolve = control_resolve,
    .plan = control_plan,
    .run = control_run,
    .verify = control_verify,
    .fields = WORDS("status", "unit"),
};
