/* up and down, of a Compose project. Neither removes a volume. */
#include "base/digest.h"
#include "base/formats/path.h"
#include "host/revert/guard.h"
#include "toolsets/linux/containers/control.h"

/* An up may have to pull or build. */
#define UP_MS (3 * RUNTIME_MS)

static bool goes_down(const struct control_args *a)
{
    return text_is(a->action, "down");
}

bool project_resolve(struct call *c, struct control_args *a)
{
    struct words options = get_words(c->arena, c->restore, "options");

    if (!compose_find(c, a->host, a->folder, a->container, options.count ? &options : NULL, &a->project))
        return false;
    a->moves = (struct compose_moves){0};
    if (goes_down(a))
        EACH (one, &a->project.containers)
            *PUSH(c->arena, &a->moves) = (struct compose_move){COMPOSE_REMOVE, *one};
    if (text_is(a->action, "up") && !compose_rehearse(c, &a->project, &a->moves))
        return false;
    words_add(c->arena, &target_add(c, RESOURCE_CONTAINER, a->host, a->project.name)->aliases,
              a->project.folder);
    EACH (move, &a->moves)
        container_target(c, a->host, &move->container);
    return true;
}

static bool loses_container(const struct compose_move *move)
{
    return move->verb == COMPOSE_REMOVE || move->verb == COMPOSE_RECREATE;
}

/* A VPN or a tunnel in the host's own network may be the way that opsgate comes in. */
static bool risks_access(const struct control_args *a)
{
    return ANY(move, &a->moves,
               move->verb != COMPOSE_START && move->container.shares_host_network &&
                   container_is_up(&move->container));
}

/* What gives a service the rule of the host, or NULL. */
static const char *hold_on_host(struct arena *arena, const json_t *service)
{
    struct words capabilities = get_words(arena, service, "cap_add");

    if (get_bool(service, "privileged"))
        return "is privileged";
    if (text_is(get_text(service, "pid"), "host"))
        return "shares the host's processes";
    if (ANY(name, &capabilities, text_matches_any(*name, WORDS("ALL", "*SYS_ADMIN", "*SYS_MODULE"))))
        return "has the capabilities of the host's root";
    EACH_ITEM (volume, get(service, "volumes")) {
        const char *source = text_is(get_text(volume, "type"), "bind") ? get_text(volume, "source") : NULL;

        if (source && (text_matches_any(source, WORDS("*/docker.sock", "*/containerd.sock")) ||
                       (!get_bool(volume, "read_only") &&
                        text_in(path_clean(arena, source), WORDS("/", "/etc", "/root", "/usr", "/var", "/run",
                                                                 "/var/run", "/dev", "/home")))))
            return arena_printf(arena, "mounts %s", source);
    }
    return NULL;
}

static void describe_new(struct call *c, const struct control_args *a, const struct container *one,
                         json_t *change)
{
    const json_t *service = compose_service(&a->project, one->service);
    const char *hold = hold_on_host(c->arena, service), *image = get_text(service, "image");
    struct words ports = {0};

    put_text(change, "image", image ? image : "built on the host");
    put_text(change, "image_before", text_is(image, one->image) ? NULL : one->image);
    EACH_ITEM (port, get(service, "ports"))
        if (get_text(port, "published"))
            words_addf(c->arena, &ports, "%s%s%s->%" PRId64, get_text(port, "host_ip") ?: "",
                       get(port, "host_ip") ? ":" : "", get_text(port, "published"), get_int(port, "target"));
    if (ports.count)
        put_words(change, "ports", &ports);
    if (hold)
        plan_warn(c, "%s %s. This hands out root.", one->name, hold);
}

static void describe(struct call *c, const struct control_args *a, const struct compose_move *move)
{
    static const char *const after[] = {[COMPOSE_START] = "running",
                                        [COMPOSE_RESTART] = "restarted",
                                        [COMPOSE_CREATE] = "running",
                                        [COMPOSE_REMOVE] = NULL,
                                        [COMPOSE_RECREATE] = "recreated"};
    const struct container *one = &move->container;
    json_t *change = plan_change(c,
                                 move->verb == COMPOSE_CREATE   ? "create"
                                 : move->verb == COMPOSE_REMOVE ? "delete"
                                                                : "modify",
                                 "container", one->name);

    /* One that keeps failing goes from state to state, and what is approved is the same. */
    plan_rests_on(c, one->name, arena_printf(c->arena, "%d %s", move->verb, one->id ?: ""));
    put_text(change, "before", one->state);
    put_text(change, "after", after[move->verb]);
    if (move->verb == COMPOSE_CREATE || move->verb == COMPOSE_RECREATE)
        describe_new(c, a, one, change);
    if (one->id && !text_is(one->folder, a->project.folder))
        plan_warn(c, "%s was started from %s, under the same project name.", one->name, one->folder);
    if (move->verb == COMPOSE_REMOVE && container_unnamed_volume(one))
        plan_warn(c, "The unnamed volume %.12s of %s stays, but a new container gets an empty one.",
                  container_unnamed_volume(one), one->name);
}

static void plan_way_back(struct call *c, const struct control_args *a)
{
    const struct compose_move *only = a->moves.count == 1 ? a->moves.items : NULL;
    struct words down = {0};
    json_t *arguments;

    if (only && only->verb == COMPOSE_START) {
        arguments = plan_undo(c, "container_control", "plan_undo stops it.");
        put_text(arguments, "action", "stop");
        put_text(arguments, "container", only->container.id);
        return;
    }
    if (goes_down(a)) {
        arguments =
            plan_undo(c, "container_control", "plan_undo runs up, which makes new containers and starts all.");
    } else if (!a->project.containers.count) {
        arguments = plan_undo(c, "container_control", "plan_undo runs down. New volumes stay.");
    } else {
        plan_no_undo(c, "Compose keeps no old containers. Put the old files or images back, and run up again.");
        arguments =
            plan_after_undo(c, "container_control", "up runs again once the steps before it are undone.");
    }
    put_text(arguments, "action", a->project.containers.count ? "up" : "down");
    put_text(arguments, "folder", a->project.folder);
    /* An undo has not failed when what was broken is so again. */
    EACH (one, &a->project.containers)
        if (!container_held(one, one))
            words_add(c->arena, &down, one->name);
    put_words(plan_save(c), "down", &down);
    put_words(plan_save(c), "options", &a->project.options);
}

bool project_plan(struct call *c, void *args)
{
    const struct control_args *a = args;

    plan_describe(c, "%s the Compose project %s in %s on %s %s.", goes_down(a) ? "Take" : "Bring",
                  a->project.name, a->project.folder, a->host->name, a->action);
    /* Also when none is recreated as things are: in a plan of steps, an edit of its file may come first. */
    if (a->project.containers.count) {
        plan_destroys(c);
        plan_warn(c, "A container that is recreated or removed loses what it has written outside its volumes "
                     "and mounts. Volumes stay.");
    }
    if (!a->moves.count) {
        plan_nothing_to_do(c, "The project %s on %s %s.", a->project.name, a->host->name,
                           goes_down(a) ? "has no containers" : "runs as its files say");
        return true;
    }
    plan_rests_on(c, "config", DIGEST_OF(c->arena, json_canonical(c->arena, a->project.config)));
    EACH (move, &a->moves)
        describe(c, a, move);
    plan_way_back(c, a);
    if (!risks_access(a))
        return true;
    plan_warn(c, "A container that stops runs in the host's own network, and may carry the way in.%s",
              goes_down(a) ? "" : " No revert can bring the old one back.");
    plan_risks_lockout(c);
    if (goes_down(a))
        guard_announce(c, a->host);
    return true;
}

static bool is_guarded(const struct control_args *a)
{
    return goes_down(a) && risks_access(a) && a->host->ssh;
}

static bool act(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct command command = compose_command(
        c->arena, &a->project, goes_down(a) ? WORDS("down", "--remove-orphans=false") : WORDS(COMPOSE_UP));
    struct output said;

    command.changes = true;
    command.timeout_ms = is_guarded(a) ? a->host->revert_ms / 2 : UP_MS;
    progress(c, -1, "docker compose %s in %s", a->action, a->project.folder);
    return host_run(c->w, a->host, &command, &said) &&
           (said.status == 0 || compose_fail(c, &a->project, a->action, &said));
}

bool project_run(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct command back = compose_command(c->arena, &a->project, WORDS(COMPOSE_UP));
    struct guard guard = {a->host,
                          .then = words_of(c->arena, WORDS(shell_call(c->arena, back.script, back.argv))),
                          .reverted = "The project was brought up again."};

    put_text(c->result, "project", a->project.name);
    return is_guarded(a) ? guard_run(c, &guard, act, args) : act(c, args);
}

/* A job, such as a migration, has done well when it has ended with 0. */
static bool is_job_done(const struct container *now)
{
    return text_is(now->state, "exited") && now->exit_code == 0 &&
           !text_in(now->restart_policy, WORDS("always", "unless-stopped"));
}

static bool verify_up(struct call *c, const struct control_args *a, const struct containers *own)
{
    const struct compose_move *missing =
        FIND(move, &a->moves,
             move->verb != COMPOSE_REMOVE && !ANY(one, own,
                                                  text_is(one->service, move->container.service) ||
                                                      text_is(one->name, move->container.name)));
    struct words were_down = get_words(c->arena, c->restore, "down");
    struct containers later;

    if (missing)
        return fail(c->w, ERR_FAILED,
                    "After the up, %s has no container %s." NEXT "container_list shows what is there.",
                    a->host->name, missing->container.name);
    if (!containers_settle(c, a->host, own, &later))
        return false;
    EACH (old, &a->project.containers)
        if (!container_now(&later, old).id &&
            !ANY(move, &a->moves, loses_container(move) && text_is(move->container.id, old->id)))
            note(c, "%s was recreated too, which was not in the plan.", old->name);
    EACH (one, own) {
        struct container now = container_now(&later, one);

        put_text(put_object(c->result, "containers"), one->name, container_state_text(c->arena, &now));
        if (container_held(one, &now) || is_job_done(&now) || words_have(&were_down, one->name) ||
            c->w->failure.code)
            continue;
        container_suggest_log(c, one);
        work_fail(c->w, ERR_FAILED, NULL,
                  "The up of %s on %s did not hold: %s is %s, with the exit code %" PRId64 " and %" PRId64
                  " restarts." NEXT "Read its log, and remove the cause before trying again.",
                  a->project.name, a->host->name, one->name, container_state_text(c->arena, &now),
                  now.exit_code, now.restarts);
    }
    return !c->w->failure.code;
}

bool project_verify(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct containers all;

    if (!containers_load(c, a->host, &all))
        return false;
    struct containers own = compose_containers(c->arena, &a->project, &all);
    if (goes_down(a) && own.count)
        return fail(c->w, ERR_FAILED, "After the down, %s on %s is still %s." NEXT "Something makes it anew.",
                    own.items->name, a->host->name, own.items->state);
    if (!goes_down(a) && !verify_up(c, a, &own))
        return false;
    say(c, "The project %s on %s is %s.", a->project.name, a->host->name,
        c->restore && !goes_down(a) ? "made anew from its files" : a->action);
    return true;
}
