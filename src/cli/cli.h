#pragma once

#include "gate/tool/tool.h"

/* Returns the exit status. `toolsets` ends in NULL. */
int cli_main(int argc, char **argv, const struct toolset *const toolsets[]);
