#pragma once

#include "gate/tool/tool.h"

extern const struct toolset proxmox_toolset;
extern const struct interviewer proxmox_interviewer;

extern const struct tool tool_get_cluster_status, tool_get_node_status, tool_get_vms, tool_get_containers,
    tool_get_storage, tool_get_cluster_resources, tool_get_node_temperature, tool_get_recent_tasks,
    tool_get_backups, tool_get_guest, tool_get_guest_network, tool_get_task, tool_get_snapshots,
    tool_get_metrics, tool_get_node_logs, tool_get_disks, tool_get_storage_content, tool_wake_node,
    tool_create_snapshot, tool_create_backup, tool_start_vm, tool_stop_vm, tool_restart_vm,
    tool_start_container, tool_stop_container, tool_restart_container, tool_rollback_snapshot,
    tool_delete_snapshot, tool_restore_backup, tool_clone_guest, tool_create_guest, tool_update_guest,
    tool_resize_disk, tool_migrate_guest, tool_guest_exec, tool_delete_guest, tool_reboot_node,
    tool_unlock_guest, tool_get_network, tool_manage_volume, tool_node_maintenance;
extern const struct health_family health_proxmox_state, health_proxmox_upkeep;

void proxmox_doctor(struct work *w, const struct config *config, bool on, json_t *checks);
const char *proxmox_check_token_id(struct arena *a, const json_t *value);
