#pragma once

#include "gate/tool/plan.h"

/* For a host that another toolset takes down: if it is a node, the same holds as for reboot_node. */
bool reboot_widen(struct call *c, const struct host *host);
