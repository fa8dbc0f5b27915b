#pragma once

#include "gate/tool/tool.h"

extern const struct toolset roles_toolset;
extern const struct tool tool_list_available_roles, tool_get_role_documentation, tool_run_system_role,
    tool_get_role_status;

#define ROLE_FIELD(args) \
    FIELD(args, role_name), .required = true, .syntax = syntax_role_name, .help = "Short or full."
