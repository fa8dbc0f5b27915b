#include "host/containers/containers.h"

#include "gate/tool/protection.h"
#include "transport/shell/host.h"

#define SHORT_ID 12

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
        const char *name = get_text(one, "Name");
        struct container container = {
            .runtime = runtime,
            .id = get_text(one, "Id"),
            .name = text_starts(name, "/") ? name + 1 : name,
            .image = get_text(get(one, "Config"), "Image"),
            .state = get_text(state, "Status"),
            /* Podman before 4.3 says Healthcheck. */
            .health = get_bool(state, "Running")
                          ? text_if_any(get(state, get(state, "Health") ? "Health" : "Healthcheck"), "Status")
                          : NULL,
            .started = get_text(state, "StartedAt"),
            .error = text_if_any(state, "Error"),
            .restart_policy = text_if_any(get(settings, "RestartPolicy"), "Name"),
            .project = text_if_any(labels, "com.docker.compose.project"),
            .service = text_if_any(labels, "com.docker.compose.service"),
            .folder = text_if_any(labels, "com.docker.compose.project.working_dir"),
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
    for (size_t i = 0; i < parts.count; i += 2)
        if (i + 1 == parts.count || !text_in(parts.items[i], WORDS("docker", "podman")) ||
            !containers_parse(c->arena, parts.items[i], bytes_of(parts.items[i + 1]), ret))
            return fail(c->w, ERR_FAILED,
                        "The runtime on %s did not describe its containers. %.500s" NEXT
                        "Check that its service runs.",
                        host->name, said.err.data);
    return true;
}

bool container_is_up(const struct container *container)
{
    return text_in(container->state, WORDS("running", "paused", "restarting", "stopping"));
}

struct target container_as_target(struct arena *a, const struct host *host, const struct container *container)
{
    struct target target = {RESOURCE_CONTAINER, host, container->name,
                            words_of(a, WORDS(container->id, arena_strndup(a, container->id, SHORT_ID)))};

    words_add_all(a, &target.aliases, WORDS(container->project, container->service));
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

bool protected_containers_widen(struct call *c, const struct target *target)
{
    bool is_runtime =
        target->kind == RESOURCE_SERVICE &&
        text_in(target->name, WORDS("docker.service", "containerd.service", "podman-restart.service"));
    struct containers all;

    if (call_changes_nothing(c) || (!is_runtime && !(target->kind == RESOURCE_HOST && target->takes_down)))
        return true;
    /* A runtime that does not answer runs none that could be told, and must stay open to repair. */
    if (!load_candidates(c, target->host, &all))
        return c->w->failure.code == ERR_FAILED && work_clear_error(c->w);
    EACH (one, &all)
        if (container_is_up(one))
            target_add_candidate(c, container_as_target(c->arena, target->host, one));
    return true;
}
