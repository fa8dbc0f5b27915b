#pragma once

#include "gate/tool/tool.h"

extern const struct toolset cloud_toolset;
extern const struct interviewer cloud_interviewer;

/* The specification fixes the annotations of its seven tools. */
extern const struct hints hints_of_a_read, hints_of_upkeep, hints_of_destruction;

extern const struct tool tool_server_info, tool_server_logs, tool_server_manage, tool_server_maintain,
    tool_server_secure, tool_server_backup, tool_server_provision, tool_import;

/* `cloud.<key>`, or NULL. */
const json_t *cloud_setting(const struct config *config, const char *key);
/* False when `monthly` is over `cloud.max_monthly`, which `*ret_cap` then is. */
bool cloud_affords(const struct config *config, double monthly, double *ret_cap);
/* `cloud.coolify.installer_url`, or Coolify's own. */
const char *cloud_installer_url(const struct config *config);
