/* The tools and toolsets that are built in, and which of them are on. */
#pragma once

#include "gate/tool/tool.h"

struct registered_tool {
    const struct tool *tool;
    const struct toolset *toolset;
    bool on;
};

struct gate {
    struct config config;
    struct store *store;
    const struct toolset *const *toolsets;     /* those that are on */
    const struct toolset *const *all_toolsets; /* both lists end in NULL */
    struct {
        struct registered_tool *items;
        size_t count;
    } tools;
};

/* By any spelling, whether its toolset is on or not. NULL when unknown. */
const struct registered_tool *gate_find(const struct gate *gate, const char *name);
/* Whether the role can use at least a part of it. */
bool gate_offers(const struct gate *gate, const struct registered_tool *entry, enum role role);
