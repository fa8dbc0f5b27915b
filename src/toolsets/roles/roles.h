#pragma once

#include "gate/tool.h"

extern const struct toolset roles_toolset;
