/* container_control, and its actions on one container. */
#include "host/revert/guard.h"
#include "toolsets/linux/containers/control.h"
#include "toolsets/linux/linux.h"

static bool does(const struct control_args *a, const char *action)
{
    return text_is(a->action, action);
}

static bool is_on_project(const struct control_args *a)
{
    return does(a, "up") || does(a, "down");
}

static bool resolve(struct call *c, void *args)
{
    struct control_args *a = args;
    struct containers all;

    /* Its undo has the images. */
    if (does(a, "pull") && c->restore)
        return target_add(c, RESOURCE_OTHER, a->host, "images");
    if (!is_on_project(a) && !does(a, "pull") && (a->folder || !a->container))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s takes one container, and no folder." NEXT "container_list shows them.", a->action);
    if (!a->container == !a->folder)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s takes either container or folder." NEXT "container_list shows both.", a->action);
    if (is_on_project(a) || a->folder)
        return project_resolve(c, a);
    if (!containers_load(c, a->host, &all))
        return false;
    if (does(a, "pull") && !ANY(one, &all, text_is(one->name, a->container)) &&
        ANY(one, &all, text_is(one->project, a->container)))
        return project_resolve(c, a);
    if (!container_find(c, a->host, &all, a->container, &a->found))
        return false;
    container_target(c, a->host, &a->found);
    return true;
}

/* A VPN or a tunnel in the host's own network may be the way that opsgate comes in. */
static bool risks_access(const struct control_args *a)
{
    return a->found.shares_host_network && container_is_up(&a->found) && !does(a, "start");
}

static void undo_by(struct call *c, const struct control_args *a, const char *action)
{
    json_t *arguments =
        plan_undo(c, "container_control", arena_printf(c->arena, "plan_undo runs %s on it.", action));

    put_text(arguments, "action", action);
    put_text(arguments, "container", a->found.id);
}

static void plan_loss(struct call *c, const struct container *one)
{
    plan_destroys(c);
    plan_no_undo(c, "A container that is removed can only be made anew.");
    plan_warn(c, "What %s has written outside its volumes and mounts is lost.", one->name);
}

static void plan_stop(struct call *c, const struct control_args *a)
{
    const struct container *one = &a->found;
    const char *unnamed = container_unnamed_volume(one);

    if (!container_is_up(one))
        plan_nothing_to_do(c, "%s on %s is %s already.", one->name, a->host->name, one->state);
    if (text_is(one->restart_policy, "always"))
        plan_warn(c, "Its restart policy is always, so it starts again with its runtime.");
    if (!one->removed_on_stop) {
        undo_by(c, a, "start");
        return;
    }
    plan_warn(c, "It was started with --rm, so the stop removes it.");
    plan_loss(c, one);
    if (unnamed)
        plan_block(c,
                   "It was started with --rm, so the stop would remove its volume %.12s too. Use restart, "
                   "which keeps both.",
                   unnamed);
}

static void plan_restart(struct call *c, const struct control_args *a)
{
    const struct container *one = &a->found;

    json_t *again =
        plan_after_undo(c, "container_control",
                        container_is_up(one) ? "It is restarted once the steps before it are undone."
                                             : "It is stopped once the steps before it are undone.");

    put_text(again, "action", container_is_up(one) ? "restart" : "stop");
    put_text(again, "container", one->id);
    plan_no_undo(c, "A restart cannot be taken back.");
    /* A stop ends with 0, 137 or 143, and a container without a restart policy may be a job that is done once.
     */
    if (!container_is_up(one) &&
        (text_in(one->restart_policy, WORDS("no")) || !one->restart_policy || one->exit_code == 0 ||
         one->exit_code == 143 || (one->exit_code == 137 && !one->out_of_memory)))
        plan_raise(c, TIER_RED, "%s is not running, and someone may want it so.", one->name);
    if (text_is(one->state, "paused"))
        plan_raise(c, TIER_RED, "Someone has paused %s.", one->name);
    if (one->removed_on_stop)
        plan_raise(c, TIER_RED, "%s was started with --rm, so it is removed if it then fails.", one->name);
}

static bool plan(struct call *c, void *args)
{
    const struct control_args *a = args;
    const struct container *one = &a->found;

    if (is_on_project(a) || does(a, "pull"))
        return (does(a, "pull") ? pull_plan : project_plan)(c, args);
    json_t *change = plan_change(c, does(a, "remove") ? "delete" : "modify", "container", one->name);
    plan_describe(c, "%c%s the container %s on %s.", toupper(*a->action), a->action + 1, one->name,
                  a->host->name);
    put_text(change, "image", one->image);
    put_text(change, "project", one->project);
    put_text(change, "before", one->state);
    put_text(change, "after", does(a, "remove") ? NULL : does(a, "stop") ? "exited" : "running");
    plan_rests_on(c, "container", one->id);
    if (does(a, "restart"))
        plan_restart(c, a);
    else if (does(a, "stop"))
        plan_stop(c, a);
    else if (does(a, "remove"))
        plan_loss(c, one);
    else
        undo_by(c, a, "stop");
    if (does(a, "start") && text_is(one->state, "running"))
        plan_nothing_to_do(c, "%s on %s is running already.", one->name, a->host->name);
    if (does(a, "remove") && container_is_up(one))
        plan_block(c, "%s is %s. Stop it first.", one->name, one->state);
    if (does(a, "remove") && one->volumes.count)
        plan_warn(c, "Its volumes stay: %s.", words_join(c->arena, &one->volumes, ", "));
    if (risks_access(a)) {
        plan_raise(c, TIER_RED, "%s runs in the host's own network, and may carry the way in.", one->name);
        guard_announce(c, a->host);
    }
    return true;
}

static bool is_guarded(const struct control_args *a)
{
    return risks_access(a) && a->host->ssh;
}

static bool act(struct call *c, void *args)
{
    const struct control_args *a = args;
    const char *verb = does(a, "remove")                                       ? "rm"
                       : does(a, "start") && text_is(a->found.state, "paused") ? "unpause"
                                                                               : a->action;

    progress(c, -1, "%s %s %s", a->found.runtime, verb, a->found.name);
    return host_must(c->w, a->host,
                     &(struct command){WORDS(a->found.runtime, verb, a->found.id), .changes = true,
                                       .timeout_ms = is_guarded(a) ? a->host->revert_ms / 2 : RUNTIME_MS},
                     NULL);
}

static bool run(struct call *c, void *args)
{
    const struct control_args *a = args;

    put_text(c->result, "action", a->action);
    if (is_on_project(a) || does(a, "pull"))
        return (does(a, "pull") ? pull_run : project_run)(c, args);
    struct guard guard = {
        a->host,
        .then = words_of(c->arena, WORDS(shell_line(c->arena, WORDS(a->found.runtime, "start", a->found.id)))),
        .reverted = "The container was started again."};
    put_text(c->result, "container", a->found.name);
    return is_guarded(a) ? guard_run(c, &guard, act, args) : act(c, args);
}

static bool verify(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct containers all;

    if (is_on_project(a) || does(a, "pull"))
        return (does(a, "pull") ? pull_verify : project_verify)(c, args);
    if (!containers_load(c, a->host, &all))
        return false;
    struct container first = container_now(&all, &a->found), now = first;
    bool held = does(a, "remove") ? !now.id : !container_is_up(&now);
    if (does(a, "start") || does(a, "restart")) {
        if (!containers_settle(c, a->host, &(struct containers){&first, 1}, &all))
            return false;
        now = container_now(&all, &a->found);
        held = container_held(&first, &now) && (does(a, "start") || !text_is(first.started, a->found.started));
    }
    const char *state = container_state_text(c->arena, &now);
    put_text(c->result, "status", now.state);
    put_text(c->result, "health", now.health);
    say(c, "%s on %s is %s after the %s.", a->found.name, a->host->name, state, a->action);
    if (held)
        return true;
    container_suggest_log(c, &a->found);
    return fail(c->w, ERR_FAILED,
                "The %s of %s on %s did not hold: it is %s, with the exit code %" PRId64 " and %" PRId64
                " restarts." NEXT "Read its log, and remove the cause before trying again.",
                a->action, a->found.name, a->host->name, state, now.exit_code, now.restarts);
}

const struct tool tool_container_control = {
    .name = "container_control",
    .summary = "Control a container or a Compose project. Volumes stay.",
    .example = "{\"host\":\"local\",\"action\":\"restart\",\"container\":\"shop-web-1\"}",
    .actions = (const struct action[]){{"start", TIER_RED},
                                       {"stop", TIER_RED},
                                       {"restart", TIER_YELLOW},
                                       {"remove", TIER_RED, .traits = TOOL_DESTROYS},
                                       {"pull", TIER_RED},
                                       {"up", TIER_RED},
                                       {"down", TIER_RED, .traits = TOOL_DESTROYS},
                                       {0}},
    .traits = TOOL_JOB,
    PARAMS(struct control_args, {HOST_FIELD(struct control_args)},
           {FIELD(struct control_args, action), .required = true, .help = "Which."},
           {FIELD(struct control_args, container), .aliases = WORDS("name", "project"), .operand = true,
            .syntax = syntax_container, .names = RESOURCE_CONTAINER, .help = "Its name or id."},
           {FIELD(struct control_args, folder), .aliases = WORDS("path"), .syntax = syntax_path,
            .help = "Or, for pull, up, down: the project's."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
