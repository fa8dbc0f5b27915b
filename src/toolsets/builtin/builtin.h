/* Plans, jobs and the record. */
#pragma once

#include "gate/tool/tool.h"

extern const struct toolset builtin_toolset;
extern const struct tool tool_plan_create, tool_plan_get, tool_plan_apply, tool_plan_undo, tool_job_get,
    tool_job_list, tool_job_cancel, tool_audit_search;
