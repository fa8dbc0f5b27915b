#include "toolsets/cloud/cloud.h"

#include "toolsets/cloud/hosts.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/targets.h"
#include "transport/http/rest.h"

#define HALF_A_CENT 0.005

const struct hints hints_of_a_read = {.read_only = true, .idempotent = true},
                   hints_of_upkeep = {.idempotent = true}, hints_of_destruction = {.destructive = true};

const json_t *cloud_setting(const struct config *config, const char *key)
{
    return get(get(config->settings, "cloud"), key);
}

bool cloud_affords(const struct config *config, double monthly, double *ret_cap)
{
    const json_t *cap = cloud_setting(config, "max_monthly");

    *ret_cap = json_number_value(cap);
    return !cap || monthly < *ret_cap + HALF_A_CENT;
}

const char *cloud_installer_url(const struct config *config)
{
    const char *mirror = get_text(cloud_setting(config, "coolify"), "installer_url");

    return mirror ? mirror : "https://cdn.coollabs.io/coolify/install.sh";
}

static const char *check_name(struct arena *a, const json_t *value)
{
    const char *name = json_string_value(value);

    return *name != '-' && text_made_of(name, "._-") ? NULL
                                                     : arena_printf(a, "must be one plain name, not %s", name);
}

static const char *check_email(struct arena *a, const json_t *value)
{
    const char *email = json_string_value(value);

    (void)a;
    return text_matches(email, "?*@?*.?*") && text_made_of(email, "@._+-") ? NULL : "must be an email address";
}

static const char *check_amount(struct arena *a, const json_t *value)
{
    (void)a;
    return json_number_value(value) >= 0 ? NULL : "must not be negative";
}

static const struct setting ssh_settings[] = {
    {"user", SET_TEXT, .check = check_name},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"identity", SET_PATH, .secret = true},
    {"ssh_config", SET_PATH, .trusted = true},
    {"sudo", SET_BOOL},
    {"revert_after", SET_DURATION, .min = 1000},
    {"groups", SET_TEXT, .list = true, .check = check_name},
    {0},
};

static const struct setting coolify_settings[] = {
    {"installer_url", SET_TEXT, .check = rest_check_url},
    {"admin_email", SET_TEXT, .check = check_email},
    {"health_timeout", SET_DURATION, .min = 1000},
    {"update_timeout", SET_DURATION, .min = 1000},
    {0},
};

static const struct setting cloud_settings[] = {
    {"ssh", SET_MAP, .members = ssh_settings},
    {"max_monthly", SET_REAL, .check = check_amount},
    {"order_timeout", SET_DURATION, .min = 1000},
    {"provision_timeout", SET_DURATION, .min = 1000},
    {"reboot_timeout", SET_DURATION, .min = 1000},
    {"coolify", SET_MAP, .members = coolify_settings},
    PROVIDER_SETTINGS,
    {0},
};

static bool detect(struct arena *a, const struct config *config)
{
    (void)a;
    for (const char *const *provider = provider_names; *provider; provider++)
        if (account_is_set(config, *provider))
            return true;
    return cloud_has_servers(config);
}

static const struct tool *const tools[] = {
    &tool_server_info,   &tool_server_provision, &tool_server_manage,
    &tool_server_logs,   &tool_server_backup,    &tool_server_maintain,
    &tool_server_secure, &tool_import,           NULL,
};

const struct toolset cloud_toolset = {
    .name = "cloud",
    .interviewer = &cloud_interviewer,
    .tools = tools,
    .settings = (const struct setting[]){{"cloud", SET_MAP, .members = cloud_settings}, {0}},
    .detect = detect,
    .doctor = accounts_doctor,
    .host_names = cloud_host_names,
    .groups = cloud_groups,
    .list_hosts = cloud_list_hosts,
    .find_host = cloud_find_host,
    .widen = cloud_widen,
};
