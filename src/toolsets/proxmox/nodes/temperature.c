/* get_node_temperature. The API has no temperatures, so it reads the kernel's sensors on the node. */
#include "base/formats/path.h"
#include "gate/tool/inventory.h"
#include "toolsets/proxmox/nodes/nodes.h"
#include "toolsets/proxmox/proxmox.h"
#include "transport/shell/survey.h"

#define ZONES "/sys/class/thermal/thermal_zone*"
#define CHIPS "/sys/class/hwmon/hwmon*"

struct temperature_args {
    const char *node;
    const struct host *host;
};

static bool resolve(struct call *c, void *args)
{
    struct temperature_args *a = args;

    if (!inventory_find(c, a->node, &a->host))
        return false;
    if (!a->host)
        return fail(c->w, ERR_NOT_FOUND,
                    "%s is no node or host that opsgate can log in to." NEXT
                    "Check the name with get_cluster_status. Temperatures need SSH: the admin sets `ssh` for "
                    "the cluster.",
                    a->node);
    return target_add(c, RESOURCE_HOST, a->host, a->host->name) != NULL;
}

/* Each sensor's name comes from its own folder, so one that cannot be read shifts no other. */
static void add_reading(struct call *c, const char *zone, const char *value)
{
    int64_t thousandths;

    if (!value || !text_to_int(value, &thousandths)) {
        note(c, "The sensor %s could not be read.", zone);
        return;
    }
    json_t *reading = push_object(get(c->result, "readings"));
    put_text(reading, "zone", zone);
    put_printf(reading, "tempC", "%.1f", (double)thousandths / 1000);
}

static void add_chips(struct call *c, const struct survey *s)
{
    struct words inputs = survey_paths(s, CHIPS "/temp*_input");

    EACH (input, &inputs) {
        const char *folder = path_parent(c->arena, *input), *chip = survey_file(s, "%s/name", folder);
        const char *sensor = arena_strndup(c->arena, path_name(*input), strcspn(path_name(*input), "_"));
        const char *label = survey_file(s, "%s/%s_label", folder, sensor);

        add_reading(c, arena_printf(c->arena, "%s %s", chip ? chip : path_name(folder), label ? label : sensor),
                    survey_file(s, "%s", *input));
    }
}

static bool run(struct call *c, void *args)
{
    const struct temperature_args *a = args;
    struct survey *s = survey_new(c->w, a->host);

    survey_want_files(
        s, WORDS(ZONES "/type", ZONES "/temp", CHIPS "/name", CHIPS "/temp*_input", CHIPS "/temp*_label"));
    if (!survey_take(s, 10000))
        return false;
    put_text(c->result, "node", a->host->name);
    const json_t *readings = put_array(c->result, "readings");
    struct words zones = survey_paths(s, ZONES "/type");
    EACH (type, &zones) {
        const char *folder = path_parent(c->arena, *type), *zone = survey_file(s, "%s", *type);

        add_reading(c, zone ? zone : path_name(folder), survey_file(s, "%s/temp", folder));
    }
    add_chips(c, s);
    if (json_array_size(readings))
        say(c, "%zu sensor%s on %s.", json_array_size(readings), plural(json_array_size(readings)),
            a->host->name);
    else
        say(c, "The kernel of %s shows no readable temperature sensor.", a->host->name);
    return true;
}

const struct tool tool_get_node_temperature = {
    .name = "get_node_temperature",
    .summary = "Read a Proxmox node's temperature sensors over SSH.",
    .example = "{\"node\":\"pve1\"}",
    .tier = TIER_GREEN,
    PARAMS(struct temperature_args, {FIELD(struct temperature_args, node), .aliases = WORDS("host"),
                                     .names = RESOURCE_HOST, .required = true, .help = "Or a host."}),
    .resolve = resolve,
    .run = run,
};
