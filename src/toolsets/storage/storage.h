#pragma once

#include "gate/tool.h"

extern const struct toolset storage_toolset;
