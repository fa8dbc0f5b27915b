#pragma once

#include "gate/tool/tool.h"

extern const struct toolset storage_toolset;
extern const struct interviewer storage_interviewer;

extern const struct tool tool_system_get_controller_capabilities, tool_disk_list, tool_disk_get_smart,
    tool_disk_run_selftest, tool_disk_set_led, tool_disk_secure_erase, tool_raid_list, tool_raid_create,
    tool_raid_modify_performance, tool_raid_lifecycle_control, tool_raid_replace_drive, tool_raid_unload,
    tool_raid_restore, tool_raid_delete, tool_zfs_snapshot, tool_filesystem_create, tool_filesystem_mount,
    tool_filesystem_unmount, tool_share_list, tool_share_get_active_sessions, tool_share_create,
    tool_share_update_policy, tool_share_set_quota, tool_share_delete, tool_auth_get_supported_modes,
    tool_auth_validate_kerberos;

extern const struct health_family health_raid, health_nfs, health_license, health_spare_pools,
    health_faulty_counts, health_drives, health_zfs, health_zfs_scrubs, health_ceph;

#define CEPH_CONFIG_FILE "/etc/ceph/ceph.conf"

#define ARRAY_FIELD(args) FIELD(args, array_id), .required = true, .names = RESOURCE_ARRAY, .help = "Its name."
#define DISK_FIELD(args) \
    FIELD(args, disk_id), .required = true, .names = RESOURCE_DISK, .help = "Path or serial."
#define SHARE_FIELD(args) \
    FIELD(args, share_id), .required = true, .syntax = syntax_path, .names = RESOURCE_PATH, .help = "Its path."
