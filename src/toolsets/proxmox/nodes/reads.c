/* get_node_status, get_node_logs and get_disks. */
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/nodes/nodes.h"
#include "toolsets/proxmox/proxmox.h"

#include <time.h>

struct node_args {
    const char *cluster, *node, *service, *since;
    int64_t lines;
    struct pve *p;
    struct pve_node found;
};

#define NODE_PARAMS \
    {NODE_FIELD(struct node_args), .required = true, .help = "Its name."}, \
    { \
        CLUSTER_FIELD(struct node_args) \
    }

static bool resolve(struct call *c, void *args)
{
    struct node_args *a = args;

    if (a->service)
        target_add(c, RESOURCE_SERVICE, NULL, a->service);
    return (a->p = pve_open(c, a->cluster)) && node_resolve(a->p, a->node, &a->found);
}

static void put_space(json_t *result, const char *name, const json_t *space)
{
    json_t *to = put_object(result, name);

    copy_scaled(to, "used_gb", space, "used", PVE_GIB);
    copy_scaled(to, "total_gb", space, "total", PVE_GIB);
    copy_share(to, "used_percent", space, "used", "total");
}

/* A status call gives the load since that worker's last look, which is 0 at its first. */
static void put_load(const struct node_args *a)
{
    struct pve *p = a->p;
    const json_t *points = pve_sorted(
        p->arena, pve_get_list(p, "%s/rrddata?timeframe=hour&cf=AVERAGE", a->found.path), "time", false);

    work_clear_error(p->w);
    copy_scaled(p->c->result, "cpu_percent", node_row(p, a->found.name), "cpu", 0.01);
    EACH_ITEM (point, points)
        copy_scaled(p->c->result, "iowait_percent", point, "iowait", 0.01);
}

static bool status_run(struct call *c, void *args)
{
    const struct node_args *a = args;
    const json_t *status = pve_get_object(a->p, "%s/status", a->found.path);
    double load;

    if (!status)
        return false;
    say(c, "%s is online.", a->found.name);
    put_text(c->result, "node", a->found.name);
    copy_texts(c->arena, c->result, status, WORDS("pveversion", "kversion"));
    copy_scaled(c->result, "uptime_hours", status, "uptime", 3600);
    put_text(c->result, "cpu_model", pve_text(c->arena, get(status, "cpuinfo"), "model"));
    copy_int(c->result, "cpus", get(status, "cpuinfo"), "cpus");
    put_load(a);
    EACH_ITEM (item, get(status, "loadavg"))
        json_array_append_new(put_array(c->result, "loadavg"),
                              pve_number(item, &load) ? json_real(load) : json_null());
    for (const char *const *name = WORDS("memory", "swap", "rootfs"); *name; name++)
        put_space(c->result, *name, get(status, *name));
    return true;
}

const struct tool tool_get_node_status = {
    .name = "get_node_status",
    .summary = "Show a Proxmox node's load, memory, root disk and version.",
    .example = "{\"node\":\"pve1\"}",
    .tier = TIER_GREEN,
    PARAMS(struct node_args, NODE_PARAMS),
    .resolve = resolve,
    .run = status_run,
};

/* The node reads a time by its own clock's zone. */
static const char *node_time(const struct node_args *a)
{
    const json_t *now = pve_get(a->p, "%s/time", a->found.path);
    int64_t offset = pve_int(now, "localtime") > 0 && pve_int(now, "time") > 0
                         ? pve_int(now, "localtime") - pve_int(now, "time")
                         : 0;
    char text[32] = "";
    struct tm parts;

    if (!now)
        pve_note(a->p, "The node's time zone is not known, so `since` was sent as UTC. %s",
                 work_clear_error(a->p->w));
    if (gmtime_r(&(time_t){moment_ms(a->since) / 1000 + offset}, &parts))
        strftime(text, sizeof text, "%F %T", &parts);
    return arena_strdup(a->p->arena, text);
}

static bool logs_run(struct call *c, void *args)
{
    const struct node_args *a = args;
    json_t *filter = new_object(c->arena);
    struct words lines = {0};

    put_text(filter, "since", node_time(a));
    put_text(filter, "service", a->service);
    put_int(filter, "limit", a->lines);
    const json_t *rows = pve_get_list(a->p, "%s/syslog?%s", a->found.path, rest_form(c->arena, filter));
    int64_t total = a->p->total;
    /* It counts from the oldest, and the newest are wanted. */
    if (rows && total > a->lines)
        rows = pve_get_list(a->p, "%s/syslog?%s&start=%" PRId64, a->found.path, rest_form(c->arena, filter),
                            total - a->lines);
    EACH_ITEM (row, rows) {
        const char *line = pve_printed(c->arena, row, "t");

        if (line && !text_in(line, WORDS("no content", "-- No entries --")))
            words_add(c->arena, &lines, line);
    }
    if (!rows)
        return false;
    say(c, "The last %zu of %" PRId64 " lines on %s, oldest first.", lines.count,
        lines.count ? MAX(total, (int64_t)lines.count) : 0, a->found.name);
    put_last_lines(c, "lines", lines);
    return true;
}

static const char *syntax_service(const char *text)
{
    return *text != '-' && text_made_of(text, "@._-:") && strlen(text) <= 128 ? NULL : "a unit's name";
}

const struct tool tool_get_node_logs = {
    .name = "get_node_logs",
    .summary = "Read a Proxmox node's journal, without SSH.",
    .example = "{\"node\":\"pve1\",\"service\":\"pvedaemon\"}",
    .tier = TIER_GREEN,
    PARAMS(
        struct node_args, NODE_PARAMS,
        {FIELD(struct node_args, service), .syntax = syntax_service, .help = "Only this unit."},
        {FIELD(struct node_args, since), .syntax = syntax_moment, .preset = "1h", .help = "An age or a time."},
        {FIELD(struct node_args, lines), .preset = "100", .min = 1, .max = 2000, .help = "Up to 2000."}),
    .resolve = resolve,
    .run = logs_run,
};

static bool disks_run(struct call *c, void *args)
{
    const struct node_args *a = args;
    const json_t *disks = pve_get_list(a->p, "%s/disks/list", a->found.path),
                 *sorted = pve_sorted(c->arena, disks, "devpath", false);

    if (!disks)
        return false;
    say(c, "%zu disk%s on %s.", json_array_size(sorted), plural(json_array_size(sorted)), a->found.name);
    json_t *rows = put_array(c->result, "disks");
    EACH_ITEM (disk, sorted) {
        json_t *to = push_object(rows);

        copy_texts(c->arena, to, disk, WORDS("devpath", "type", "model", "serial", "used", "health"));
        copy_scaled(to, "size_gb", disk, "size", PVE_GIB);
        copy_int(to, "life_left_percent", disk, "wearout");
    }
    const json_t *pools = pve_get_list(a->p, "%s/disks/zfs", a->found.path);
    if (!pools)
        note(c, "The ZFS pools could not be read. %s", work_clear_error(c->w));
    EACH_ITEM (pool, pools) {
        json_t *to = push_object(put_array(c->result, "zfs_pools"));

        copy_texts(c->arena, to, pool, WORDS("name", "health"));
        copy_scaled(to, "size_gb", pool, "size", PVE_GIB);
        copy_share(to, "used_percent", pool, "alloc", "size");
        copy_int(to, "fragmentation_percent", pool, "frag");
    }
    return true;
}

const struct tool tool_get_disks = {
    .name = "get_disks",
    .summary = "Show a Proxmox node's disks with health and wear, and its ZFS pools.",
    .example = "{\"node\":\"pve1\"}",
    .tier = TIER_GREEN,
    PARAMS(struct node_args, NODE_PARAMS),
    .resolve = resolve,
    .run = disks_run,
};
