/* get_metrics: up to 1,440 points a series, told in four figures. */
#include "toolsets/proxmox/guests/guests.h"
#include "toolsets/proxmox/proxmox.h"

struct metrics_args {
    struct subject s;
    const char *timeframe, *path, *label;
};

static const struct series {
    const char *key, *name;
    double unit;
} all_series[] = {
    {"cpu", "cpu_percent", 0.01},
    {"iowait", "iowait_percent", 0.01},
    {"loadavg", "load", 1},
    {"memused", "memory_used_mb", PVE_MIB},
    {"mem", "memory_used_mb", PVE_MIB},
    {"swapused", "swap_used_mb", PVE_MIB},
    {"rootused", "root_used_gb", PVE_GIB},
    {"netin", "net_in_kb_s", 1024},
    {"netout", "net_out_kb_s", 1024},
    {"diskread", "disk_read_kb_s", 1024},
    {"diskwrite", "disk_write_kb_s", 1024},
};

static bool resolve(struct call *c, void *args)
{
    struct metrics_args *a = args;
    struct pve_node node = {0};

    if (!a->s.guest && !a->s.node)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Neither a node nor a guest is named." NEXT "Give `node` or `guest`.");
    if (a->s.guest ? !subject_resolve(c, &a->s)
                   : !(a->s.p = pve_open(c, a->s.cluster)) || !node_resolve(a->s.p, a->s.node, &node))
        return false;
    a->path = a->s.guest ? a->s.g.path : node.path;
    a->label = a->s.guest ? a->s.g.label : node.name;
    return true;
}

/* A point without the value is a gap, not a zero. */
static void summarise(json_t *rows, const json_t *points, const struct series *series)
{
    double least = 0, most = 0, sum = 0, latest = 0, value;
    size_t count = 0;

    EACH_ITEM (point, points)
        if (pve_number(get(point, series->key), &value)) {
            latest = value / series->unit;
            least = count ? MIN(least, latest) : latest;
            most = count++ ? MAX(most, latest) : latest;
            sum += latest;
        }
    if (!count)
        return;
    json_t *row = push_object(rows);
    put_text(row, "metric", series->name);
    put_amount(row, "min", least);
    put_amount(row, "mean", sum / (double)count);
    put_amount(row, "max", most);
    put_amount(row, "latest", latest);
}

static bool run(struct call *c, void *args)
{
    const struct metrics_args *a = args;
    const json_t *points = pve_get_list(a->s.p, "%s/rrddata?timeframe=%s&cf=AVERAGE", a->path, a->timeframe);
    const json_t *sorted = pve_sorted(c->arena, points, "time", false), *last = NULL;
    size_t filled = 0;

    if (!points)
        return false;
    EACH_ITEM (point, sorted)
        if (get(point, "cpu")) {
            filled++;
            last = point;
        }
    for (size_t i = 0; i < COUNT(all_series); i++)
        summarise(put_array(c->result, "metrics"), sorted, &all_series[i]);
    copy_time(c->arena, c->result, "latest_at", last, "time");
    say(c,
        "%s over the last %s: %zu of %zu points have data. Each is an average, so short peaks are flattened.",
        a->label, a->timeframe, filled, json_array_size(sorted));
    return true;
}

const struct tool tool_get_metrics = {
    .name = "get_metrics",
    .summary = "Show a Proxmox node's or guest's load over time: min, mean, max, latest.",
    .example = "{\"guest\":\"web\",\"timeframe\":\"day\"}",
    .tier = TIER_GREEN,
    PARAMS(struct metrics_args, {NODE_FIELD(struct subject), .help = "Or guest."},
           {FIELD(struct subject, guest), .aliases = WORDS("vmid"), .names = RESOURCE_GUEST,
            .help = "VMID or name."},
           {FIELD(struct metrics_args, timeframe), .choices = WORDS("hour", "day", "week", "month", "year"),
            .preset = "hour", .help = "Up to now."},
           {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .run = run,
};
