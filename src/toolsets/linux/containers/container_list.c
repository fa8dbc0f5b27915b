#include "gate/tool/protection.h"
#include "host/containers/containers.h"
#include "toolsets/linux/linux.h"

struct list_args {
    const struct host *host;
    const char *text;
    int64_t offset;
};

static int trouble_first(const void *one, const void *other)
{
    const struct container *a = one, *b = other;

    return container_is_in_trouble(a) != container_is_in_trouble(b)
               ? container_is_in_trouble(b) - container_is_in_trouble(a)
               : strcmp(a->name, b->name);
}

static void put_row(json_t *row, const struct container *one)
{
    put_text(row, "name", one->name);
    put_printf(row, "id", "%.12s", one->id);
    put_text(row, "image", one->image);
    put_text(row, "state", one->state);
    put_text(row, "health", one->health);
    if (!text_in(one->state, WORDS("running", "paused")))
        put_int(row, "exit_code", one->exit_code);
    if (one->out_of_memory)
        put_bool(row, "out_of_memory", true);
    put_text(row, "error", one->error);
    put_int(row, "restarts", one->restarts);
    put_text(row, "restart_policy", one->restart_policy);
    if (one->ports.count)
        put_words(row, "ports", &one->ports);
    put_text(row, "project", one->project);
    put_text(row, "folder", one->folder);
    put_text(row, "runtime", text_is(one->runtime, "docker") ? NULL : one->runtime);
}

static bool run(struct call *c, void *args)
{
    const struct list_args *a = args;
    const struct container *worst = NULL;
    json_t *rows = new_array(c->arena);
    struct containers all;
    size_t troubled = 0;

    if (!containers_load(c, a->host, &all))
        return false;
    SORT(&all, trouble_first);
    EACH (one, &all) {
        struct target target = container_as_target(c->arena, a->host, one);
        struct words texts = words_of(c->arena, WORDS(one->name, one->image, one->project));

        if (target_is_hidden(c, &target) || (a->text && !ANY(text, &texts, strcasestr(*text, a->text))))
            continue;
        put_row(push_object(rows), one);
        if (container_is_in_trouble(one) && !troubled++)
            worst = one;
    }
    say(c, "%zu container%s on %s, of which %zu %s failed or unhealthy.", json_array_size(rows),
        plural(json_array_size(rows)), a->host->name, troubled, troubled == 1 ? "is" : "are");
    if (worst)
        container_suggest_log(c, worst);
    result_page(c, "containers", rows, a->offset, 0);
    return true;
}

const struct tool tool_container_list = {
    .name = "container_list",
    .summary = "List Docker and Podman containers, failed ones first.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)},
           {FIELD(struct list_args, text), .aliases = WORDS("name"), .help = "In the name, image or project."},
           {OFFSET_FIELD(struct list_args)}),
    .run = run,
};
