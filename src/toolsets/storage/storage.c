#include "toolsets/storage/storage.h"

#include "base/system/fs.h"
#include "gate/tool/doctor.h"
#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/disks/widen.h"
#include "transport/http/grpc.h"

static const char *check_grpc(struct arena *a, const json_t *value)
{
    return grpc_check_address(a, json_string_value(value));
}

static const char *check_name(struct arena *a, const json_t *value)
{
    (void)a;
    return text_made_of(json_string_value(value), "._-:") ? NULL : "must be a host name";
}

static const struct setting storage_members[] = {
    {"backend", SET_TEXT, .choices = WORDS("md", "xiraid")},
    {"export_roots", SET_TEXT, .list = true, .check = setting_absolute},
    {"grpc", SET_TEXT, .check = check_grpc},
    {"ca_file", SET_PATH, .trusted = true},
    {"server_name", SET_TEXT, .check = check_name},
    {"kdcs", SET_TEXT, .list = true, .check = check_name},
    {0},
};

static const struct setting settings[] = {
    {"hosts", SET_NAMED,
     .members = (const struct setting[]){{"storage", SET_MAP, .members = storage_members}, {0}}},
    {0},
};

static bool detect(struct arena *a, const struct config *config)
{
    struct bytes arrays;

    EACH (host, &config->hosts)
        if (storage_settings(host))
            return true;
    for (const char *const *file = WORDS(XIRAID_ADDRESS_FILE, "/usr/sbin/mdadm", "/sbin/mdadm",
                                         "/usr/sbin/rpc.nfsd", "/usr/sbin/zpool", "/sbin/zpool",
                                         "/usr/bin/zpool", "/usr/local/sbin/zpool", CEPH_CONFIG_FILE);
         *file; file++)
        if (access(*file, F_OK) == 0)
            return true;
    return fs_read(a, "/proc/mdstat", MIB, &arrays) == 0 && strstr(arrays.data, "\nmd");
}

/* They say which daemon is believed about this machine's arrays. */
static void trusted(struct arena *a, const struct config *config, struct words *paths)
{
    const struct host *local = config_host(config, "local");

    if (local && xiraid_is_known_on(local))
        words_add_all(a, paths, WORDS(XIRAID_ADDRESS_FILE, "/etc/xraid/crt"));
}

static void examine_programs(struct work *w, const struct host *host, const char *name, json_t *checks)
{
    struct words wanted = words_of(w->arena, WORDS("wipefs", "nvme", "smartctl", "mkfs.xfs", "exportfs"));
    struct output said;

    if (!xiraid_is_known_on(host))
        words_add(w->arena, &wanted, "mdadm");
    if (!host_must(w, host, &(struct command){words_argv(w->arena, &wanted), storage_doctor_sh}, &said)) {
        doctor_report_failure(checks, name, w);
        return;
    }
    struct words missing = text_split(w->arena, said.out.data, "\n");
    if (missing.count)
        doctor_report(checks, name, DIAGNOSIS_WARN,
                      arena_printf(w->arena, "It lacks %s.", words_join(w->arena, &missing, ", ")),
                      "Some storage tools need those. For root, log in as root or set sudo: true.");
    else
        doctor_report(checks, name, DIAGNOSIS_OK, "It has root and every program.", NULL);
}

static void doctor(struct work *w, const struct config *config, bool on, json_t *checks)
{
    bool any_configured = false;

    EACH (host, &config->hosts)
        any_configured |= storage_settings(host) != NULL;
    EACH (host, &config->hosts) {
        const char *name = arena_printf(w->arena, "xiRAID on %s", host->name);

        if (!on || (any_configured ? !storage_settings(host) : host != config->hosts.items))
            continue;
        if (!host->root)
            examine_programs(w, host, arena_printf(w->arena, "storage on %s", host->name), checks);
        if (xiraid_is_known_on(host) && xiraid_license(w, host))
            doctor_report(checks, name, DIAGNOSIS_OK, "Its daemon answers.", NULL);
        else if (xiraid_is_known_on(host))
            doctor_report_failure(checks, name, w);
    }
}

const struct toolset storage_toolset = {
    .name = "storage",
    .interviewer = &storage_interviewer,
    .tools = (const struct tool *const[]){&tool_system_get_controller_capabilities,
                                          &tool_disk_list,
                                          &tool_disk_get_smart,
                                          &tool_disk_run_selftest,
                                          &tool_disk_set_led,
                                          &tool_disk_secure_erase,
                                          &tool_raid_list,
                                          &tool_raid_create,
                                          &tool_raid_modify_performance,
                                          &tool_raid_lifecycle_control,
                                          &tool_raid_replace_drive,
                                          &tool_raid_unload,
                                          &tool_raid_restore,
                                          &tool_raid_delete,
                                          &tool_zfs_snapshot,
                                          &tool_filesystem_create,
                                          &tool_filesystem_mount,
                                          &tool_filesystem_unmount,
                                          &tool_share_list,
                                          &tool_share_get_active_sessions,
                                          &tool_share_create,
                                          &tool_share_update_policy,
                                          &tool_share_set_quota,
                                          &tool_share_delete,
                                          &tool_auth_get_supported_modes,
                                          &tool_auth_validate_kerberos,
                                          NULL},
    .borrows = WORDS("network_configure"),
    .settings = settings,
    .health = (const struct health_family *const[]){&health_raid, &health_zfs, &health_zfs_scrubs, &health_ceph,
                                                    &health_nfs, &health_license, &health_spare_pools,
                                                    &health_faulty_counts, &health_drives, NULL},
    .detect = detect,
    .doctor = doctor,
    .trusted = trusted,
    .widen = disk_widen,
};
