#include "toolsets/proxmox/proxmox.h"

#include "base/clock.h"
#include "config/patterns.h"
#include "config/secret.h"
#include "toolsets/proxmox/nodes/hosts.h"
#include "toolsets/proxmox/nodes/wake.h"
#include "toolsets/proxmox/protection.h"

const char *proxmox_check_token_id(struct arena *a, const json_t *value)
{
    const char *id = json_string_value(value);

    (void)a;
    if (strchr(id, '='))
        return "must not hold the secret: that comes from token_env, token_file or token_command";
    return text_matches(id, "?*@?*!?*") && !strchr(id, ' ') ? NULL
                                                            : "must be USER@REALM!NAME, such as ops@pve!gate";
}

static const char *check_cluster(struct arena *a, const json_t *cluster)
{
    (void)a;
    if (!json_array_size(get(cluster, "urls")))
        return "needs at least one URL";
    if (!!get(cluster, "token_env") + !!get(cluster, "token_file") + !!get(cluster, "token_command") != 1)
        return "needs one of token_env, token_file and token_command";
    return get(cluster, "ca_file") && get(cluster, "fingerprint") ? "has both ca_file and fingerprint: keep one"
                                                                  : NULL;
}

static const char *check_word(struct arena *a, const json_t *value)
{
    const char *word = json_string_value(value);

    return *word != '-' && text_made_of(word, "._-:")
               ? NULL
               : arena_printf(a, "must be one plain name or address, not %s", word);
}

static const char *check_label(struct arena *a, const json_t *value)
{
    const char *label = json_string_value(value);

    return strpbrk(label, ",; ") ? arena_printf(a, "holds `%s` as one name: write a list in [brackets]", label)
                                 : NULL;
}

static const struct setting ssh_settings[] = {
    {"user", SET_TEXT, .check = check_word},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"identity", SET_PATH, .secret = true},
    {"known_hosts", SET_PATH, .trusted = true},
    {"ssh_config", SET_PATH, .trusted = true},
    {"sudo", SET_BOOL},
    {"groups", SET_TEXT, .list = true, .check = check_label},
    {0},
};

static const struct setting per_node_settings[] = {
    {"address", SET_TEXT, .check = check_word},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"mac", SET_TEXT, .check = wake_check_mac},
    {0},
};

static const struct setting wake_settings[] = {
    {"address", SET_TEXT, .check = wake_check_address},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"relay", SET_TEXT, .check = wake_check_relay},
    {"ca_file", SET_PATH, .trusted = true},
    {"fingerprint", SET_TEXT, .list = true, .check = rest_check_fingerprint},
    {0},
};

static const struct setting cluster_settings[] = {
    {"urls", SET_TEXT, .list = true, .required = true, .check = rest_check_url},
    {"token_id", SET_TEXT, .required = true, .check = proxmox_check_token_id},
    SECRET_SETTINGS("token"),
    {"ca_file", SET_PATH, .trusted = true},
    {"fingerprint", SET_TEXT, .list = true, .check = rest_check_fingerprint},
    {"ssh", SET_MAP, .members = ssh_settings},
    {"nodes", SET_NAMED, .members = per_node_settings},
    {"wake", SET_MAP, .members = wake_settings},
    {"guest_exec", SET_BOOL},
    {"task_timeout", SET_DURATION},
    {"settle_timeout", SET_DURATION, .max = DAY_MS},
    {"backup_max_age", SET_DURATION},
    {"snapshot_max_age", SET_DURATION},
    {0},
};

static const struct setting protected_settings[] = {
    {"tags", SET_TEXT, .list = true, .expand = patterns_of_names},
    {"pools", SET_TEXT, .list = true, .expand = patterns_of_names},
    {0},
};

static const struct setting settings[] = {
    {"proxmox", SET_NAMED, .members = cluster_settings, .check = check_cluster},
    {"protected", SET_MAP, .members = protected_settings},
    {0},
};

static bool detect(struct arena *a, const struct config *config)
{
    (void)a;
    return json_object_size(get(config->settings, "proxmox"));
}

static const struct tool *const tools[] = {
    &tool_get_cluster_status,
    &tool_get_node_status,
    &tool_get_vms,
    &tool_get_containers,
    &tool_get_storage,
    &tool_get_cluster_resources,
    &tool_get_node_temperature,
    &tool_get_recent_tasks,
    &tool_get_backups,
    &tool_get_guest,
    &tool_get_guest_network,
    &tool_get_task,
    &tool_get_snapshots,
    &tool_get_metrics,
    &tool_get_node_logs,
    &tool_get_disks,
    &tool_get_storage_content,
    &tool_get_network,
    &tool_wake_node,
    &tool_create_snapshot,
    &tool_create_backup,
    &tool_start_vm,
    &tool_stop_vm,
    &tool_restart_vm,
    &tool_start_container,
    &tool_stop_container,
    &tool_restart_container,
    &tool_rollback_snapshot,
    &tool_delete_snapshot,
    &tool_restore_backup,
    &tool_manage_volume,
    &tool_clone_guest,
    &tool_create_guest,
    &tool_update_guest,
    &tool_unlock_guest,
    &tool_resize_disk,
    &tool_migrate_guest,
    &tool_node_maintenance,
    &tool_guest_exec,
    &tool_delete_guest,
    &tool_reboot_node,
    NULL,
};

const struct toolset proxmox_toolset = {
    .name = "proxmox",
    .interviewer = &proxmox_interviewer,
    .tools = tools,
    .settings = settings,
    .health = (const struct health_family *const[]){&health_proxmox_state, &health_proxmox_upkeep, NULL},
    .detect = detect,
    .doctor = proxmox_doctor,
    .host_names = nodes_host_names,
    .list_hosts = nodes_list_hosts,
    .find_host = nodes_find_host,
    .widen = protection_widen,
};
