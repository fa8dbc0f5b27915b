#include "gate/tool/protection.h"
#include "host/containers/containers.h"
#include "host/revert/guard.h"
#include "host/wait.h"
#include "toolsets/linux/linux.h"

#define RUNTIME_MS 600000
/* A container counts as running before its program has read its config, so it must stay up this long. */
#define SETTLE_MS 3000
#define HEALTH_MS 60000
#define SHORTEST_ID 4

struct control_args {
    const struct host *host;
    const char *action, *container;
    struct container found;
};

static const char *syntax_container(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "_.-") ? NULL : "a container's name or id";
}

static bool does(const struct control_args *a, const char *action)
{
    return text_is(a->action, action);
}

/* As for the runtimes, a name goes before the start of an id. */
static bool find(struct call *c, struct control_args *a)
{
    struct words known = {0}, meant = {0};
    struct containers all;

    if (!containers_load(c, a->host, &all))
        return false;
    bool is_name = ANY(one, &all, text_is(one->name, a->container));
    EACH (one, &all) {
        struct target target = container_as_target(c->arena, a->host, one);

        if (!target_is_hidden(c, &target))
            words_add(c->arena, &known, one->name);
        if (is_name ? text_is(one->name, a->container)
                    : strlen(a->container) >= SHORTEST_ID && text_starts(one->id, a->container)) {
            words_addf(c->arena, &meant, "%.12s (%s)", one->id, one->runtime);
            a->found = *one;
        }
    }
    if (meant.count > 1)
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s could mean %s." NEXT "Give one of those ids.", a->container,
                    words_join(c->arena, &meant, " or "));
    return meant.count ||
           fail(c->w, ERR_NOT_FOUND, "There is no container %s on %s." NEXT "%s", a->container, a->host->name,
                known.count ? text_suggest(c->arena, a->container, &known) : "It has none.");
}

static bool resolve(struct call *c, void *args)
{
    struct control_args *a = args;

    if (!find(c, a))
        return false;
    *target_add(c, RESOURCE_CONTAINER, a->host, a->found.name) =
        container_as_target(c->arena, a->host, &a->found);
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
    /* The runtime gives an unnamed volume an id for a name. */
    const char **unnamed =
        FIND(volume, &one->volumes, strlen(*volume) == 64 && strspn(*volume, DIGITS "abcdef") == 64);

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
                   *unnamed);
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

static bool act(struct call *c, const struct control_args *a, int64_t timeout_ms)
{
    const char *verb = does(a, "remove")                                       ? "rm"
                       : does(a, "start") && text_is(a->found.state, "paused") ? "unpause"
                                                                               : a->action;

    progress(c, -1, "%s %s %s", a->found.runtime, verb, a->found.name);
    return host_must(c->w, a->host,
                     &(struct command){WORDS(a->found.runtime, verb, a->found.id), .changes = true,
                                       .timeout_ms = timeout_ms},
                     NULL);
}

static bool run(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct guard guard = {
        a->host,
        .then = words_of(c->arena, WORDS(shell_line(c->arena, WORDS(a->found.runtime, "start", a->found.id)))),
        .reverted = "The container was started again."};

    put_text(c->result, "container", a->found.name);
    put_text(c->result, "action", a->action);
    if (!risks_access(a) || !a->host->ssh)
        return act(c, a, RUNTIME_MS);
    if (!guard_arm(c->w, &guard))
        return false;
    /* A connection that broke is expected here; the new login and the check after it tell the outcome. */
    if (!act(c, a, a->host->revert_ms / 2) && c->w->failure.code == ERR_OUTCOME_UNKNOWN)
        work_clear_error(c->w);
    return guard_settle(c, &guard, !c->w->failure.code, a->host);
}

/* One that is gone has the state "removed". */
static bool look(struct call *c, const struct control_args *a, struct container *ret)
{
    struct containers all;

    if (!containers_load(c, a->host, &all))
        return false;
    const struct container *one = FIND(other, &all, text_is(other->id, a->found.id));
    *ret = one ? *one : (struct container){.state = "removed"};
    return true;
}

static bool stays_up(struct call *c, const struct control_args *a, struct container *now, bool *ret)
{
    const char *started = now->started;
    bool is_new_run = !does(a, "restart") || !text_is(started, a->found.started);

    if (!work_sleep(c->w, SETTLE_MS))
        return false;
    for (struct wait wait = wait_for(HEALTH_MS, 2000, 5000); wait_next(c->w, &wait);) {
        if (!look(c, a, now))
            return false;
        *ret = is_new_run && text_is(now->state, "running") && text_is(now->started, started) &&
               !text_is(now->health, "unhealthy");
        if (!*ret || !text_is(now->health, "starting"))
            return true;
        progress(c, -1, "Waiting for the health check of %s", a->found.name);
    }
    note(c, "Its own health check has not passed within a minute. container_list shows how it ends.");
    return !c->w->failure.code;
}

static bool verify(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct container now;

    if (!look(c, a, &now))
        return false;
    bool held = does(a, "remove") ? !now.id : !container_is_up(&now);
    if ((does(a, "start") || does(a, "restart")) && !stays_up(c, a, &now, &held))
        return false;
    const char *state = now.health ? arena_printf(c->arena, "%s (%s)", now.state, now.health) : now.state;
    put_text(c->result, "status", now.state);
    put_text(c->result, "health", now.health);
    say(c, "%s on %s is %s after the %s.", a->found.name, a->host->name, state, a->action);
    if (held)
        return true;
    suggest(
        c, "Shows its last lines.", "execute_ssh",
        WORDS("command", shell_line(c->arena, WORDS(a->found.runtime, "logs", "--tail", "50", a->found.name))));
    return fail(c->w, ERR_FAILED,
                "The %s of %s on %s did not hold: it is %s, with the exit code %" PRId64 " and %" PRId64
                " restarts." NEXT "Read its log, and remove the cause before trying again.",
                a->action, a->found.name, a->host->name, state, now.exit_code, now.restarts);
}

const struct tool tool_container_control = {
    .name = "container_control",
    .summary = "Start, stop, restart or remove a container. Volumes stay. Most need approval.",
    .example = "{\"host\":\"local\",\"action\":\"restart\",\"container\":\"shop-web-1\"}",
    .actions = (const struct action[]){{"start", TIER_RED},
                                       {"stop", TIER_RED},
                                       {"restart", TIER_YELLOW},
                                       {"remove", TIER_RED, .traits = TOOL_DESTROYS},
                                       {0}},
    .traits = TOOL_JOB,
    PARAMS(struct control_args, {HOST_FIELD(struct control_args)},
           {FIELD(struct control_args, action), .required = true, .help = "What to do."},
           {FIELD(struct control_args, container), .aliases = WORDS("name"), .required = true,
            .syntax = syntax_container, .names = RESOURCE_CONTAINER, .help = "Its name or id."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
