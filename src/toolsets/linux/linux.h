#pragma once

#include "gate/tool/tool.h"

extern const struct toolset linux_toolset;
extern const struct interviewer linux_interviewer;

extern const struct tool tool_system_get_server_info, tool_system_list_controllers, tool_system_get_status,
    tool_system_get_changes, tool_system_get_inventory, tool_system_get_performance, tool_network_list,
    tool_network_sockets, tool_network_probe, tool_process_list, tool_service_list, tool_service_status,
    tool_log_read, tool_file_list, tool_file_read, tool_package_updates, tool_health_run_check,
    tool_health_get_alerts, tool_health_acknowledge_alert, tool_restart_service, tool_service_control,
    tool_file_write, tool_execute_ssh, tool_file_delete, tool_space_reclaim, tool_package_upgrade,
    tool_host_reboot, tool_endpoint_check, tool_file_manage, tool_process_signal, tool_package_manage,
    tool_container_list, tool_container_control, tool_user_list, tool_user_manage, tool_system_configure;

extern const struct tool tool_network_configure, tool_host_secure, tool_firewall_list, tool_firewall_manage,
    tool_volume_grow;

extern const struct health_family health_filesystems, health_fstab, health_network_mounts, health_memory,
    health_load, health_pressure, health_processes, health_kernel_tables, health_units, health_links,
    health_clock, health_kernel_log, health_reboot, health_updates, health_certificates,
    health_certificate_files, health_idle_units, health_unit_errors, health_cron, health_containers,
    health_configs, health_logs, health_web_errors, health_package_state, health_denials;

extern const struct escort linux_escort;
