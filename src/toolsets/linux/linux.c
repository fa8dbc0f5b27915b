#include "toolsets/linux/linux.h"

#include "base/formats/url.h"
#include "host/containers/containers.h"
#include "host/health.h"
#include "host/shell/rules.h"
#include "host/units/protected_units.h"
#include "toolsets/linux/network/endpoints.h"

static const char *check_exporter(struct arena *a, const json_t *value)
{
    return url_problem(a, json_string_value(value));
}

static const struct setting settings[] = {
    {"hosts", SET_NAMED,
     .members = (const struct setting[]){{"exporter", SET_TEXT, .check = check_exporter}, {0}}},
    {"endpoints", SET_MAP, .list = true, .members = endpoint_settings},
    {"commands", SET_MAP, .members = command_settings},
    {0},
};

#define PROMPT_HOST \
    { \
        "host", PARAM_TEXT, .help = "The host's name.", .preset = "local" \
    }

static const struct prompt prompts[] = {
    {"diagnose_host", "Find out what is wrong with a host, and propose a repair.",
     (const struct param[]){PROMPT_HOST, {0}},
     "Diagnose the host {host}. Start with health_run_check and system_get_changes. Where a finding names no "
     "cause, use "
     "service_status, network_probe, "
     "log_read, file_read and process_list. Tell me what you saw and what you could not check, then propose "
     "the smallest "
     "repair as a dry run. Change nothing until I agree."},
    {"repair_service", "Find out why a service fails, and repair it.",
     (const struct param[]){
         PROMPT_HOST, {"service", PARAM_TEXT, .help = "The unit's name.", .required = true}, {0}},
     "The service {service} on {host} is not working. Use service_status and log_read to find the first error, "
     "and "
     "file_read on the file that it names. If the file is wrong, correct it with file_write, changing as "
     "little as you "
     "can, and wait for my approval. Then restart_service, and tell me the state that you saw."},
    {"find_disk_usage", "Find out what fills a disk.", (const struct param[]){PROMPT_HOST, {0}},
     "Find what fills the disks of {host}. health_run_check names the full filesystems; go down each with "
     "file_list, "
     "largest first. Tell me what takes the space, whether it still grows, and what is safe to remove, with a "
     "dry run of space_reclaim or file_delete. Remove nothing."},
    {0},
};

static bool widen(struct call *c, const struct target *target)
{
    return protected_units_widen(c, target) && protected_containers_widen(c, target);
}

const struct toolset linux_toolset = {
    .name = "linux",
    .interviewer = &linux_interviewer,
    /* A harmless one first: conformance suites call the first tool. */
    .tools = (const struct tool *const[]){&tool_system_get_server_info,
                                          &tool_system_list_controllers,
                                          &tool_system_get_status,
                                          &tool_system_get_inventory,
                                          &tool_system_get_performance,
                                          &tool_system_get_changes,
                                          &tool_health_run_check,
                                          &tool_health_get_alerts,
                                          &tool_health_acknowledge_alert,
                                          &tool_network_list,
                                          &tool_network_sockets,
                                          &tool_network_probe,
                                          &tool_endpoint_check,
                                          &tool_process_list,
                                          &tool_service_list,
                                          &tool_service_status,
                                          &tool_container_list,
                                          &tool_user_list,
                                          &tool_firewall_list,
                                          &tool_log_read,
                                          &tool_file_list,
                                          &tool_file_read,
                                          &tool_package_updates,
                                          &tool_restart_service,
                                          &tool_service_control,
                                          &tool_file_write,
                                          &tool_file_manage,
                                          &tool_process_signal,
                                          &tool_file_delete,
                                          &tool_space_reclaim,
                                          &tool_volume_grow,
                                          &tool_package_upgrade,
                                          &tool_package_manage,
                                          &tool_container_control,
                                          &tool_user_manage,
                                          &tool_system_configure,
                                          &tool_firewall_manage,
                                          &tool_network_configure,
                                          &tool_host_secure,
                                          &tool_host_reboot,
                                          &tool_execute_ssh,
                                          NULL},
    /* These two need all that the storage toolset knows of what uses a disk. */
    .borrows = WORDS("filesystem_mount", "filesystem_unmount"),
    .settings = settings,
    .prompts = prompts,
    .widen = widen,
    .escort = &linux_escort,
    .health = (const struct health_family *const[]){&health_filesystems,   &health_memory,
                                                    &health_load,          &health_units,
                                                    &health_links,         &health_pressure,
                                                    &health_clock,         &health_kernel_log,
                                                    &health_reboot,        &health_processes,
                                                    &health_kernel_tables, &health_fstab,
                                                    &health_updates,       &health_network_mounts,
                                                    &health_certificates,  &health_certificate_files,
                                                    &health_idle_units,    &health_unit_errors,
                                                    &health_cron,          &health_containers,
                                                    &health_configs,       &health_logs,
                                                    &health_web_errors,    &health_package_state,
                                                    &health_denials,       NULL},
};
