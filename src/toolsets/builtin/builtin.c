#include "toolsets/builtin/builtin.h"

const struct toolset builtin_toolset = {
    .name = "gate",
    .always_on = true,
    .tools =
        (const struct tool *const[]){&tool_plan_create, &tool_plan_get, &tool_plan_apply, &tool_plan_undo,
                                     &tool_job_get, &tool_job_list, &tool_job_cancel, &tool_audit_search, NULL},
};
