#include "toolsets/builtin/builtin.h"

#include "toolsets/builtin/runbooks.h"

const struct toolset builtin_toolset = {
    .name = "gate",
    .always_on = true,
    .settings = runbook_settings,
    .add_tools = runbooks_add,
    .tools =
        (const struct tool *const[]){&tool_plan_create, &tool_plan_get, &tool_plan_apply, &tool_plan_undo,
                                     &tool_job_get, &tool_job_list, &tool_job_cancel, &tool_audit_search, NULL},
};
