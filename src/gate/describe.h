/* What follows from a tool's struct. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/tool.h"

struct params {
    const struct param **items;
    size_t count;
};

/* The tool's own parameters, then those that the gate adds to every change. */
struct params tool_params(struct arena *a, const struct tool *tool);
/* Whether the gate adds it, as it does `dry_run`. */
bool param_is_option(const struct tool *tool, const struct param *param);

/* Over all its actions: the heaviest tier, the least role, and the traits of any. */
enum tier tool_tier(const struct tool *tool);
enum role tool_role(const struct tool *tool);
unsigned tool_traits(const struct tool *tool);
/* With the defaults filled in. A tool without actions has one, under any name. An unknown one has no tier. */
struct action tool_action(const struct tool *tool, const char *name);

/* The JSON Schema type. */
const char *param_type_name(const struct param *param);
const char *param_help(const struct param *param);
/* The schemas of one listing share their equal parts through `made`, which starts as {0}. */
json_t *tool_schema(struct arena *a, const struct tool *tool, const struct config *config, struct lookup *made);
