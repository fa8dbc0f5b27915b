#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "gate/tool/call.h"
#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "gate/tool/registry.h"
#include "host/health.h"
#include "host/kernel.h"
#include "host/memory.h"
#include "host/units/units.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/interfaces.h"

#define HOSTNAME_FILES "/proc/sys/kernel/hostname", "/etc/hostname"

static bool server_info_run(struct call *c, void *args)
{
    struct word_set namespaces = {0};
    struct words toolsets = {0};

    (void)args;
    EACH (entry, &c->gate->tools)
        if (entry->on)
            set_add(c->arena, &namespaces,
                    arena_strndup(c->arena, entry->tool->name, strcspn(entry->tool->name, "_")));
    for (const struct toolset *const *toolset = c->gate->toolsets; *toolset; toolset++)
        words_add(c->arena, &toolsets, (*toolset)->name);
    say(c, "opsgate " OPSGATE_VERSION);
    put_text(c->result, "name", "opsgate");
    put_text(c->result, "version", OPSGATE_VERSION);
    put_text(c->result, "controller_id", "local");
    put_words(c->result, "supported_namespaces", &namespaces.words);
    put_words(c->result, "toolsets", &toolsets);
    put_text(c->result, "transport", c->caller->transport);
    put_bool(c->result, "sse_enabled", text_is(c->caller->transport, "http"));
    put_text(c->result, "principal", c->caller->principal);
    put_text(c->result, "role", role_name(c->caller->role));
    put_text(c->result, "approval", approval_name(c->config->approval.by));
    put_bool(c->result, "read_only", c->config->read_only);
    put_bool(c->result, "safe_mode", c->config->safe_mode);
    return true;
}

const struct tool tool_system_get_server_info = {
    .name = "system_get_server_info",
    .summary = "Show opsgate's version, toolsets and your role.",
    .example = "{}",
    .tier = TIER_GREEN,
    .run = server_info_run,
};

struct list_args {
    int64_t offset;
};

static void put_controller(struct call *c, json_t *row, const struct host *host)
{
    put_text(row, "controller_id", host->name);
    put_text(row, "hostname", host->ssh ? host_machine(host) : host->root ? host->name : fs_hostname(c->arena));
    put_text(row, "connection", host->ssh ? "ssh" : host->root ? "folder" : "local");
    put_text_or_null(row, "grpc_endpoint", get_text(get(host->settings, "storage"), "grpc"));
    put_null(row, "nfs_socket");
    put_text(row, "unusable", host->unusable);
    if (host->groups.count)
        put_words(row, "groups", &host->groups);
    if (host_is_protected(c, host))
        put_bool(row, "protected", true);
}

static bool list_controllers_run(struct call *c, void *args)
{
    json_t *rows = new_array(c->arena);
    struct inventory all = inventory_list(c->w, c->gate, INVENTORY_ASKED);

    EACH (gap, &all.gaps)
        note(c, "%s", *gap);
    EACH (host, &all.hosts)
        if (caller_reaches(c->caller, host))
            put_controller(c, push_object(rows), host);
    say(c, "%zu host%s. Give a controller_id as `host`.", json_array_size(rows), plural(json_array_size(rows)));
    result_page(c, "controllers", rows, ((struct list_args *)args)->offset, 0);
    return true;
}

const struct tool tool_system_list_controllers = {
    .name = "system_list_controllers",
    .summary = "List the hosts, without a login.",
    .example = "{}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {OFFSET_FIELD(struct list_args)}),
    .run = list_controllers_run,
};

static void put_names(struct call *c, const struct host *host, const struct survey *s)
{
    const char *name = survey_file(s, "/proc/sys/kernel/hostname");

    put_text(c->result, "controller_id", host->name);
    put_text_or_null(c->result, "hostname", name ? name : survey_file(s, "/etc/hostname"));
}

static void put_memory(struct call *c, const struct survey *s)
{
    struct memory m;

    if (!memory_seen(c->arena, s, &m)) {
        put_null(c->result, "memory");
        note(c, "/proc/meminfo could not be read.");
        return;
    }
    json_t *memory = put_object(c->result, "memory");
    put_int(memory, "total_kb", m.total_kb);
    put_int(memory, "available_kb", m.available_kb);
    put_int(memory, "cached_kb", m.cached_kb);
    if (m.zfs_cache_kb)
        put_int(memory, "zfs_cache_kb", m.zfs_cache_kb);
    put_int(memory, "used_pct", m.used_pct);
    put_int(memory, "swap_total_kb", m.swap_total_kb);
    put_int(memory, "swap_free_kb", m.swap_free_kb);
}

static void put_os(struct call *c, const struct survey *s)
{
    const char *release = survey_file(s, "/etc/os-release");
    json_t *os = put_object(c->result, "os");

    release = release ? release : survey_file(s, "/usr/lib/os-release");
    const char *version = os_release_value(c->arena, release, "VERSION");
    put_text_or_null(os, "name", os_release_value(c->arena, release, "NAME"));
    put_text_or_null(os, "version", version ? version : os_release_value(c->arena, release, "VERSION_ID"));
    put_text_or_null(os, "kernel", survey_file(s, "/proc/sys/kernel/osrelease"));
}

static void put_load(struct call *c, const struct survey *s)
{
    const char *uptime = survey_file(s, "/proc/uptime");
    double load[3];

    put(c->result, "uptime_seconds", uptime ? keep(c->arena, json_integer(text_int(uptime))) : json_null());
    put(c->result, "load_avg",
        parse_loadavg(c->arena, survey_file(s, "/proc/loadavg"), load)
            ? keep(c->arena, json_pack("[fff]", load[0], load[1], load[2]))
            : json_null());
}

static void put_services(struct call *c, const struct host *host, const struct survey *s)
{
    static const char *const notable[] = {"ssh.*",    "sshd.*",        "nfs-server.*", "xiraid*",    "smbd.*",
                                          "docker.*", "pve-cluster.*", "pveproxy.*",   "corosync.*", NULL};
    struct unit_rows units;

    if (!units_listed(c, host, s, &units)) {
        put_null(c->result, "services");
        note(c, "Services could not be listed. %s", work_clear_error(c->w));
        return;
    }
    json_t *rows = put_array(c->result, "services");
    EACH (unit, &units) {
        bool is_notable = text_ends(unit->name, ".service") && text_is(unit->load, "loaded") &&
                          text_matches_any(unit->name, notable);

        if (!is_notable && !text_is(unit->active, "failed"))
            continue;
        json_t *row = push_object(rows);
        put_text(row, "name", unit->name);
        put_bool(row, "active", text_is(unit->active, "active"));
        put_text(row, "state", unit->active);
    }
}

static void put_other_toolsets(struct call *c, const struct host *host)
{
    for (const struct toolset *const *toolset = c->gate->all_toolsets; *toolset; toolset++)
        for (const struct health_family *const *family = (*toolset)->health; family && *family; family++)
            if ((*family)->put_status)
                (*family)->put_status(c, host);
}

static bool status_run(struct call *c, void *args)
{
    const struct host *host = ((struct host_args *)args)->host;
    struct survey *s = survey_new(c->w, host);

    survey_want_files(s, WORDS(HOSTNAME_FILES, "/proc/uptime", "/proc/loadavg", MEMORY_FILES,
                               "/proc/sys/kernel/osrelease", "/etc/os-release", "/usr/lib/os-release"));
    units_want_list(s);
    if (!survey_take(s, 0))
        return false;
    say(c, "The state of %s.", host->name);
    put_names(c, host, s);
    put_os(c, s);
    put_load(c, s);
    put_memory(c, s);
    put_services(c, host, s);
    put_other_toolsets(c, host);
    put_text(c->result, "timestamp", clock_iso(c->arena, clock_now_ms()));
    return true;
}

const struct tool tool_system_get_status = {
    .name = "system_get_status",
    .summary = "Show OS, uptime, load, memory and failed services.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    HOST_PARAMS,
    .run = status_run,
};

static void put_cpu(struct call *c, const struct survey *s)
{
    const char *info = survey_file(s, "/proc/cpuinfo"), *model = NULL;
    json_t *cpu = put_object(c->result, "cpu");
    struct words lines = text_split(c->arena, info, "\n");
    int64_t cores = 0;

    for (const char *const *key = WORDS("model name", "Model", "Hardware", "cpu", "uarch"); *key && !model;
         key++)
        model = text_value(c->arena, info, *key, ':');
    EACH (line, &lines)
        cores += text_starts(*line, "processor");
    put_text_or_null(cpu, "model", model);
    put(cpu, "logical_cores", cores ? keep(c->arena, json_integer(cores)) : json_null());
    put_int(cpu, "numa_nodes", (int64_t)MAX(survey_paths(s, "/sys/devices/system/node/node[0-9]*").count, 1));
}

static const char *disk_text(struct call *c, const struct survey *s, const char *disk,
                             const char *const files[])
{
    for (; *files; files++) {
        const char *text = survey_file(s, "/sys/block/%s/%s", disk, *files);

        /* This page of a SCSI or SATA disk has four bytes before the serial; the last is its length. */
        if (text && text_is(*files, "device/vpd_pg80"))
            text = strlen(text) > 4 ? text + 4 : NULL;
        if (text && *text_trim(c->arena, text))
            return text_trim(c->arena, text);
    }
    return NULL;
}

static void put_disks(struct call *c, const struct survey *s)
{
    struct words sizes = survey_paths(s, "/sys/block/*/size");
    json_t *rows = put_array(c->result, "block_devices");

    if (!survey_has(s, "/sys/block"))
        note(c, "/sys/block is missing, so no disk could be seen.");
    EACH (size, &sizes) {
        const char *disk = path_name(path_parent(c->arena, *size));
        int64_t sectors = text_int(survey_file(s, "%s", *size));

        if (sectors <= 0 || sectors > INT64_MAX / 512 ||
            text_matches_any(disk, WORDS("loop*", "ram*", "zram*", "nvme*c*n*")) ||
            name_is_hidden(c, RESOURCE_DISK, disk))
            continue;
        json_t *row = push_object(rows);
        put_printf(row, "path", "/dev/%s", disk);
        put_text_or_null(row, "model", disk_text(c, s, disk, WORDS("device/model")));
        put_text_or_null(row, "serial",
                         disk_text(c, s, disk, WORDS("device/serial", "serial", "device/vpd_pg80")));
        put_int(row, "size_bytes", sectors * 512);
        put_bool(row, "rotational", text_is(survey_file(s, "/sys/block/%s/queue/rotational", disk), "1"));
        put_bool(row, "nvme", text_starts(disk, "nvme"));
    }
}

static bool inventory_run(struct call *c, void *args)
{
    const struct host *host = ((struct host_args *)args)->host;
    struct survey *s = survey_new(c->w, host);

    survey_want_files(s,
                      WORDS(HOSTNAME_FILES, "/proc/cpuinfo", MEMORY_FILES, "/sys/block/*/size",
                            "/sys/block/*/serial", "/sys/block/*/queue/rotational", "/sys/block/*/device/model",
                            "/sys/block/*/device/serial", "/sys/block/*/device/vpd_pg80"));
    survey_want_names(s, WORDS("/sys/block", "/sys/devices/system/node/node[0-9]*"));
    interfaces_want(s);
    if (!survey_take(s, 0))
        return false;
    say(c, "The hardware of %s.", host->name);
    put_names(c, host, s);
    put_cpu(c, s);
    put_memory(c, s);
    put_disks(c, s);
    json_t *rows = put_array(c->result, "network_interfaces");
    struct interfaces interfaces;
    if (!interfaces_seen(c, s, &interfaces))
        note(c, "%s", work_clear_error(c->w));
    EACH (interface, &interfaces)
        interface_put_basics(push_object(rows), interface);
    return true;
}

const struct tool tool_system_get_inventory = {
    .name = "system_get_inventory",
    .summary = "List CPU, memory, disks and interfaces.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    HOST_PARAMS,
    .run = inventory_run,
};
