#include "toolsets/storage/storage.h"

const struct toolset storage_toolset = {"storage", (const struct tool *const[]){NULL}};
