#include "toolsets/roles/roles.h"

const struct toolset roles_toolset = {"roles", (const struct tool *const[]){NULL}};
