/* The gates that run on this machine, and the config that each has loaded. */
#pragma once

#include "config/config.h"

enum running_kind { RUNNING_STDIO, RUNNING_HTTP, RUNNING_CONSOLE };

/* It holds until the arena or the process ends. */
void running_announce(struct arena *a, const struct config *config, enum running_kind kind);

struct outdated_gate {
    const char *problem, *fix;
};

struct outdated_gates {
    struct outdated_gate *items;
    size_t count;
};

/* Those that read this config when it still said something else. This process may be one of them. */
struct outdated_gates running_outdated(struct arena *a, const struct config *config);
