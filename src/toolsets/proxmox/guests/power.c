/* Starting, stopping and restarting guests. */
#include "base/clock.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/change.h"

struct power_args {
    struct subject s;
    bool force;
    int64_t timeout;
    const char *verb; /* of the API */
    struct goal goal;
};

static bool vm_resolve(struct call *c, void *args)
{
    return subject_resolve_change(c, args, "qemu");
}

static bool container_resolve(struct call *c, void *args)
{
    return subject_resolve_change(c, args, "lxc");
}

static const char *tool_for(const struct power_args *a, const char *action)
{
    return arena_printf(a->s.p->arena, "%s_%s", action, guest_is_vm(&a->s.g) ? "vm" : "container");
}

/* Returns its state. */
static const char *plan_power(struct call *c, struct power_args *a, const char *verb, const char *after)
{
    const char *state = guest_state(a->s.g.status);

    a->verb = verb;
    a->goal.state = after;
    change_rests_on(&a->s);
    plan_rests_on(c, "state", state);
    change_of(&a->s, "modify", state, after);
    return state;
}

static bool start_plan(struct call *c, void *args)
{
    struct power_args *a = args;
    const struct guest *g = &a->s.g;
    bool resumes = text_in(guest_state(g->status), WORDS("paused", "suspended", "prelaunch", "io-error"));
    const char *state = plan_power(c, a, resumes ? "resume" : "start", "running");

    plan_describe(c, "%s %s on %s.", resumes ? "Resume" : "Start", g->label, g->node);
    if (resumes)
        plan_no_undo(c, "opsgate does not pause guests.");
    else
        change_undo(&a->s, tool_for(a, "stop"), "plan_undo shuts it down cleanly.");
    if (pve_flag(g->config, "template"))
        plan_block(c, "%s is a template, which cannot start. Use clone_guest.", g->label);
    else if (text_in(state, WORDS(GUEST_CRASHED)))
        plan_block(c, "%s has crashed (%s), and its process lives. Use stop_vm with force: true first.",
                   g->label, state);
    else if (text_is(state, "running"))
        plan_nothing_to_do(c, "%s on %s is running already.", g->label, g->node);
    else
        change_needs_quorum(a->s.p);
    return true;
}

static bool stop_plan(struct call *c, void *args)
{
    struct power_args *a = args;
    const struct guest *g = &a->s.g;
    const char *state = plan_power(c, a, a->force ? "stop" : "shutdown", "stopped");

    change_undo(&a->s, tool_for(a, "start"), "plan_undo starts it again.");
    if (a->force) {
        plan_describe(c, "Cut the power of %s on %s, without a shutdown.", g->label, g->node);
        plan_warn(c, "This is like pulling the plug: whatever the guest has not written to disk is lost.");
    } else {
        plan_describe(c, "Shut down %s on %s cleanly.", g->label, g->node);
    }
    if (text_is(state, "stopped"))
        plan_nothing_to_do(c, "%s on %s is stopped already.", g->label, g->node);
    else if (!a->force && !text_is(state, "running"))
        plan_block(c, "%s is %s, so it cannot shut down. %sforce: true cuts its power.", g->label, state,
                   text_in(state, WORDS(GUEST_CRASHED)) ? "Only " : "start_vm resumes it; ");
    else if (guest_has_ha(g))
        change_needs_quorum(a->s.p);
    if (guest_has_ha(g) && !a->force)
        plan_warn(c, "HA carries this out, and HA cuts the power if the guest does not shut down in time.");
    return true;
}

static bool restart_plan(struct call *c, void *args)
{
    struct power_args *a = args;
    const struct guest *g = &a->s.g;
    const char *state = plan_power(c, a, "reboot", "running");

    plan_describe(c, "Shut down %s on %s cleanly, and start it again.", g->label, g->node);
    plan_no_undo(c, "A restart cannot be taken back.");
    a->goal.takes_time = true;
    if (!guest_is_vm(g))
        plan_warn(
            c, "Proxmox kills the container if it does not shut down within `timeout`, by default 60 seconds.");
    if (!text_is(state, "running"))
        plan_block(c, "%s is %s, so it cannot restart. Use %s.", g->label, state, tool_for(a, "start"));
    /* Without quorum it would go down and stay down. */
    change_needs_quorum(a->s.p);
    return true;
}

/* A hung shutdown holds the guest's lock. Older servers refuse the way past it, so it is sent only then. */
static bool is_shutting_down(struct power_args *a)
{
    struct pve *p = a->s.p;
    const json_t *tasks =
        pve_get_list(p, "/nodes/%s/tasks?source=active&vmid=%s", rest_encode(p->arena, a->s.g.node), a->s.g.id);

    work_clear_error(p->w);
    EACH_ITEM (task, tasks)
        if (text_in(get_text(task, "type"), WORDS("qmshutdown", "vzshutdown")) &&
            !task_row_exit(p->arena, task))
            return true;
    return false;
}

static bool is_off(struct call *c)
{
    return text_is(get_text(c->result, "status"), "stopped");
}

/* Puts that before the present failure. Always false. */
static bool fail_left_off(struct call *c, const struct power_args *a)
{
    const struct guest *g = &a->s.g;

    return fail(c->w, ERR_FAILED,
                "%s is off: it shut down and did not start again. %s" NEXT
                "get_guest shows its last failed task. Remove the cause, then use %s.",
                g->label, c->w->failure.message, tool_for(a, "start"));
}

/* Proxmox drops the restart when its wait is over, while the guest goes on shutting down. */
static bool finish_dropped_restart(struct call *c, struct power_args *a)
{
    struct guest *g = &a->s.g;
    struct goal down_or_back = a->goal;

    work_clear_error(c->w);
    down_or_back.or_stopped = true;
    progress(c, -1, "Waiting for %s to finish shutting down", g->label);
    if (!change_reached(a->s.p, g, down_or_back) && !is_off(c))
        return fail(
            c->w, ERR_OUTCOME_UNKNOWN,
            "%s was told to shut down and has not been seen to, so Proxmox has dropped the restart. If it "
            "still goes down, it stays off." NEXT "Watch it with get_guest, and use %s once it is stopped.",
            g->label, tool_for(a, "start"));
    note(c, "Proxmox gave up waiting for the shutdown, which ended later. A longer `timeout` avoids that.");
    json_object_del(c->result, "exitstatus");
    json_object_del(c->result, "log");
    if (!is_off(c) || change_guest(&a->s, "POST", "/status/start", NULL))
        return true;
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN)
        return false;
    /* Somebody else may have started it first. */
    struct failure refusal = c->w->failure;
    work_clear_error(c->w);
    return change_reached(a->s.p, g, (struct goal){"running"}) || work_adopt(c->w, &refusal) ||
           fail_left_off(c, a);
}

static bool follow_failed_restart(struct call *c, struct power_args *a)
{
    const char *exit_status = get_text(c->result, "exitstatus");
    struct failure failure = c->w->failure;

    if (!exit_status)
        return false;
    if (text_matches_any(exit_status, WORDS("*powerdown failed*", "*did not stop*")))
        return finish_dropped_restart(c, a);
    work_clear_error(c->w);
    put_text(c->result, "status", guest_state(pve_get_object(a->s.p, "%s/status/current", a->s.g.path)));
    c->w->failure = failure;
    return is_off(c) && fail_left_off(c, a);
}

static bool power_run(struct call *c, void *args)
{
    struct power_args *a = args;
    bool reboots = text_is(a->verb, "reboot"), stops = text_is(a->goal.state, "stopped");
    json_t *fields = new_object(c->arena);

    put_text(c->result, "action", tool_for(a, reboots ? "restart" : stops ? "stop" : "start"));
    if (a->timeout && !a->force)
        put_int(fields, "timeout", a->timeout);
    if (a->force && !guest_has_ha(&a->s.g) && is_shutting_down(a))
        put_bool(fields, "overrule-shutdown", true);
    a->goal.booted_after_ms = reboots ? clock_steady_ms() : 0;
    if (change_guest(&a->s, "POST", arena_printf(c->arena, "/status/%s", a->verb), fields))
        return true;
    if (reboots)
        return follow_failed_restart(c, a);
    if (text_is(a->verb, "shutdown") && c->w->failure.code == ERR_FAILED && get(c->result, "exitstatus") &&
        text_matches_any(get_text(c->result, "exitstatus"), WORDS("*timeout*", "*did not stop*")))
        c->w->failure.hint = "Its power was not cut, and it may still be shutting down: see get_guest. Give it "
                             "a longer `timeout`, or ask the user about force: true.";
    return false;
}

static bool power_verify(struct call *c, void *args)
{
    struct power_args *a = args;

    if (!change_reached(a->s.p, &a->s.g, a->goal))
        return a->goal.booted_after_ms && c->w->failure.code == ERR_FAILED && is_off(c) && fail_left_off(c, a);
    say(c, "%s on %s is %s%s.", a->s.g.label, a->s.g.node, a->goal.state,
        a->goal.booted_after_ms ? " again" : "");
    return true;
}

/* clang-format off */
#define GUEST_PARAMS \
    {"vmid", PARAM_TEXT, offsetof(struct subject, guest), "Or its name.", .required = true, \
     .aliases = WORDS("guest", "id", "name"), .names = RESOURCE_GUEST}, \
    {NODE_FIELD(struct subject), .help = "Optional."}, {SUBJECT_CLUSTER}
#define TIMEOUT_PARAM {FIELD(struct power_args, timeout), .min = 1, .max = 3600, .help = "Seconds to shut down."}
#define FORCE_PARAM {FIELD(struct power_args, force), .help = "Cut the power; unsaved data is lost."}

#define POWER_TOOL(action, kind, text, ...) \
    const struct tool tool_##action##_##kind = { \
        .name = #action "_" #kind, \
        .summary = text, \
        .example = "{\"vmid\":100}", \
        .tier = TIER_RED, \
        .traits = TOOL_JOB, \
        PARAMS(struct power_args, __VA_ARGS__), \
        .resolve = kind##_resolve, \
        .plan = action##_plan, \
        .run = power_run, \
        .verify = power_verify, \
    }
/* clang-format on */

POWER_TOOL(start, vm, "Start or resume a Proxmox VM.", GUEST_PARAMS);
POWER_TOOL(stop, vm, "Shut a Proxmox VM down cleanly.", GUEST_PARAMS, FORCE_PARAM, TIMEOUT_PARAM);
POWER_TOOL(restart, vm, "Restart a Proxmox VM cleanly.", GUEST_PARAMS, TIMEOUT_PARAM);
POWER_TOOL(start, container, "Start a Proxmox container.", GUEST_PARAMS);
POWER_TOOL(stop, container, "Shut a Proxmox container down cleanly.", GUEST_PARAMS, FORCE_PARAM, TIMEOUT_PARAM);
POWER_TOOL(restart, container, "Restart a Proxmox container.", GUEST_PARAMS, TIMEOUT_PARAM);
