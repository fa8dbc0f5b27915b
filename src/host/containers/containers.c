#include "host/containers/containers.h"

#include "gate/tool/protection.h"
#include "host/wait.h"
#include "transport/shell/host.h"

#define SHORT_ID 12
#define SHORTEST_ID 4
#define SETTLE_MS 3000
#define HEALTH_MS 60000

static const char *text_if_any(const json_t *object, const char *key)
{
    return text_is(get_text(object, key), "") ? NULL : get_text(object, key);
}

static void parse_ports_and_volumes(struct arena *a, const json_t *one, struct container *ret)
{
    EACH_MEMBER (inner, bindings, get(get(one, "NetworkSettings"), "Ports"))
        EACH_ITEM (binding, bindings) {
            const char *address = text_if_any(binding, "HostIp");

            address = text_in(address, WORDS("0.0.0.0", "::")) ? NULL : address;
            if (get_text(binding, "HostPort"))
                words_add_once(a, &ret->ports,
                               arena_printf(a, "%s%s%s->%s", address ? address : "", address ? ":" : "",
                                            get_text(binding, "HostPort"), inner));
        }
    EACH_ITEM (mount, get(one, "Mounts"))
        if (text_is(get_text(mount, "Type"), "volume") && get_text(mount, "Name"))
            words_add(a, &ret->volumes, get_text(mount, "Name"));
    words_sort(&ret->volumes);
}

bool containers_parse(struct arena *a, const char *runtime, struct bytes printed, struct containers *all)
{
    const json_t *list = json_parse(a, printed, NULL);

    EACH_ITEM (one, list) {
        const json_t *state = get(one, "State"), *settings = get(one, "HostConfig"),
                     *labels = get(get(one, "Config"), "Labels");
        /* Podman before 4.3 says Healthcheck. */
        const json_t *health = get(state, get(state, "Health") ? "Health" : "Healthcheck"),
                     *checks = get(health, "Log");
        const char *name = get_text(one, "Name");
        struct container container = {
            .runtime = runtime,
            .id = get_text(one, "Id"),
            .name = text_starts(name, "/") ? name + 1 : name,
            .image = get_text(get(one, "Config"), "Image"),
            .state = get_text(state, "Status"),
            .health = get_bool(state, "Running") ? text_if_any(health, "Status") : NULL,
            .started = get_text(state, "StartedAt"),
            .finished = get_text(state, "FinishedAt"),
            .health_output = get_text(json_array_get(checks, json_array_size(checks) - 1), "Output"),
            .memory_limit = get_int(settings, "Memory"),
            .error = text_if_any(state, "Error"),
            .restart_policy = text_if_any(get(settings, "RestartPolicy"), "Name"),
            .project = text_if_any(labels, "com.docker.compose.project"),
            .service = text_if_any(labels, "com.docker.compose.service"),
            .folder = text_if_any(labels, "com.docker.compose.project.working_dir"),
            .files = text_if_any(labels, "com.docker.compose.project.config_files"),
            .env_files = text_if_any(labels, "com.docker.compose.project.environment_file"),
            .is_one_off = text_is(get_text(labels, "com.docker.compose.oneoff"), "True"),
            .exit_code = get_int(state, "ExitCode"),
            .restarts = get_int(one, "RestartCount"),
            .out_of_memory = get_bool(state, "OOMKilled"),
            .removed_on_stop = get_bool(settings, "AutoRemove"),
            .shares_host_network = text_is(get_text(settings, "NetworkMode"), "host"),
        };

        /* The id goes back to the runtime as an argument. */
        if (!container.id || strlen(container.id) < SHORT_ID || !text_made_of(container.id, "") ||
            !container.name || !container.state)
            return false;
        parse_ports_and_volumes(a, one, &container);
        *PUSH(a, all) = container;
    }
    return json_is_array(list);
}

static bool take_parts(struct call *c, const struct host *host, const struct words *parts,
                       const char *complaint, struct containers *ret)
{
    for (size_t i = 0; i < parts->count; i += 2)
        if (i + 1 == parts->count || !text_in(parts->items[i], WORDS("docker", "podman")) ||
            !containers_parse(c->arena, parts->items[i], bytes_of(parts->items[i + 1]), ret))
            return fail(c->w, ERR_FAILED,
                        "The runtime on %s did not describe its containers. %.500s" NEXT
                        "Check that its service runs.",
                        host->name, complaint);
    return true;
}

bool containers_load(struct call *c, const struct host *host, struct containers *ret)
{
    struct output said;

    *ret = (struct containers){0};
    if (!host_must(c->w, host,
                   &(struct command){.script = containers_inspect_sh,
                                     .name = "The listing of containers",
                                     .timeout_ms = 120000,
                                     .limit = 64 * MIB},
                   &said))
        return false;
    struct words parts = bytes_split(c->arena, said.out, '\0');
    if (!parts.count)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has neither Docker nor Podman." NEXT "service_list shows its services.", host->name);
    return take_parts(c, host, &parts, said.err.data, ret);
}

void containers_want(struct survey *s)
{
    survey_want_last(s, "The listing of containers", &(struct command){WORDS("awake"), containers_inspect_sh});
}

bool containers_seen(struct call *c, const struct host *host, const struct survey *s, struct containers *ret)
{
    const struct output *said = survey_output(s, "The listing of containers");

    *ret = (struct containers){0};
    if (!survey_text(s, "The listing of containers"))
        return false;
    struct words parts = bytes_split(c->arena, said->out, '\0');
    return take_parts(c, host, &parts, said->err.data, ret);
}

/* A clean stop ends with 0, or with 128 and the number of TERM. */
bool container_is_in_trouble(const struct container *one)
{
    return text_in(one->state, WORDS("restarting", "dead")) || text_is(one->health, "unhealthy") ||
           one->error || (!container_is_up(one) && one->exit_code != 0 && one->exit_code != 143);
}

const char *syntax_container(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "_.-") ? NULL : "a container's name or id";
}

bool container_find(struct call *c, const struct host *host, const struct containers *all, const char *name,
                    struct container *ret)
{
    bool is_name = ANY(one, all, text_is(one->name, name));
    struct words known = {0}, meant = {0};

    EACH (one, all) {
        struct target target = container_as_target(c->arena, host, one);

        if (!target_is_hidden(c, &target))
            words_add(c->arena, &known, one->name);
        if (is_name ? text_is(one->name, name) : strlen(name) >= SHORTEST_ID && text_starts(one->id, name)) {
            words_addf(c->arena, &meant, "%.12s (%s)", one->id, one->runtime);
            *ret = *one;
        }
    }
    if (meant.count > 1)
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s could mean %s." NEXT "Give one of those ids.", name,
                    words_join(c->arena, &meant, " or "));
    return meant.count || fail(c->w, ERR_NOT_FOUND, "There is no container %s on %s." NEXT "%s", name,
                               host->name, known.count ? text_suggest(c->arena, name, &known) : "It has none.");
}

void container_target(struct call *c, const struct host *host, const struct container *container)
{
    *target_add(c, RESOURCE_CONTAINER, host, container->name) = container_as_target(c->arena, host, container);
}

const char *container_unnamed_volume(const struct container *container)
{
    const char **found =
        FIND(volume, &container->volumes, strlen(*volume) == 64 && strspn(*volume, DIGITS "abcdef") == 64);

    return found ? *found : NULL;
}

struct container container_now(const struct containers *all, const struct container *earlier)
{
    const struct container *one = FIND(other, all, text_is(other->id, earlier->id));

    return one ? *one : (struct container){.name = earlier->name, .state = "removed"};
}

bool container_held(const struct container *started, const struct container *now)
{
    return text_is(now->state, "running") && text_is(now->started, started->started) &&
           !text_is(now->health, "unhealthy");
}

bool containers_settle(struct call *c, const struct host *host, const struct containers *started,
                       struct containers *ret)
{
    const char *awaited = NULL;

    if (!work_sleep(c->w, SETTLE_MS))
        return false;
    for (struct wait wait = wait_for(HEALTH_MS, 2000, 5000); wait_next(c->w, &wait);) {
        if (!containers_load(c, host, ret))
            return false;
        awaited = NULL;
        EACH (one, started) {
            struct container now = container_now(ret, one);

            awaited = container_held(one, &now) && text_is(now.health, "starting") ? one->name : awaited;
        }
        if (!awaited)
            return true;
        progress(c, -1, "Waiting for the health check of %s", awaited);
    }
    if (awaited)
        note(c, "The health check of %s has not passed within a minute. container_list shows how it ends.",
             awaited);
    return !c->w->failure.code;
}

const char *container_state_text(struct arena *a, const struct container *container)
{
    return container->health ? arena_printf(a, "%s (%s)", container->state, container->health)
                             : container->state;
}

void container_suggest_log(struct call *c, const struct container *container)
{
    suggest(c, "Shows its last lines.", "log_read", WORDS("container", container->name));
}

bool container_is_up(const struct container *container)
{
    return text_in(container->state, WORDS("running", "paused", "restarting", "stopping"));
}

struct target container_as_target(struct arena *a, const struct host *host, const struct container *container)
{
    struct target target = {RESOURCE_CONTAINER, host, container->name};

    /* One that is yet to be made has none. */
    if (container->id)
        words_add_all(a, &target.aliases, WORDS(container->id, arena_strndup(a, container->id, SHORT_ID)));
    words_add_all(a, &target.aliases, WORDS(container->project, container->service, container->folder));
    return target;
}

/* Nothing is loaded unless a container is protected. */
static bool load_candidates(struct call *c, const struct host *host, struct containers *ret)
{
    *ret = (struct containers){0};
    return !protection_covers_any(c, RESOURCE_CONTAINER) || host->root || containers_load(c, host, ret) ||
           (c->w->failure.code == ERR_UNSUPPORTED && work_clear_error(c->w));
}

bool protected_containers_among(struct call *c, const struct host *host, const struct words *words)
{
    struct containers all;

    if (!load_candidates(c, host, &all))
        return false;
    EACH (one, &all) {
        struct target target = container_as_target(c->arena, host, one);

        if (ANY(word, words,
                text_is(*word, one->name) || words_have(&target.aliases, *word) ||
                    (strlen(*word) > 1 && text_starts(one->id, *word))))
            target_add_candidate(c, target);
    }
    return true;
}

/* A runtime that does not answer runs none that could be told, and must stay open to repair. */
static bool load_if_it_answers(struct call *c, const struct host *host, struct containers *ret)
{
    return load_candidates(c, host, ret) || (c->w->failure.code == ERR_FAILED && work_clear_error(c->w));
}

bool protected_container_running(struct call *c, const struct host *host, const char *runtime, const char **ret)
{
    struct containers all;

    *ret = NULL;
    if (!load_if_it_answers(c, host, &all))
        return false;
    EACH (one, &all) {
        struct target target = container_as_target(c->arena, host, one);

        if (container_is_up(one) && text_is(one->runtime, runtime) && target_is_protected(c, &target))
            *ret = one->name;
    }
    return true;
}

bool protected_containers_widen(struct call *c, const struct target *target)
{
    bool is_runtime =
        target->kind == RESOURCE_SERVICE &&
        text_in(target->name, WORDS("docker.service", "containerd.service", "podman-restart.service"));
    struct containers all;

    if (call_changes_nothing(c) || (!is_runtime && !(target->kind == RESOURCE_HOST && target->takes_down)))
        return true;
    if (!load_if_it_answers(c, target->host, &all))
        return false;
    EACH (one, &all)
        if (container_is_up(one))
            target_add_candidate(c, container_as_target(c->arena, target->host, one));
    return true;
}
