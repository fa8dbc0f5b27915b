/* The step of server_info's `sizes`. */
#pragma once

#include "gate/tool/call.h"

/* Any argument may be NULL: no `mode` is coolify, and the other two are asked for. */
bool sizes_run(struct call *c, const char *provider, const char *region, const char *mode);
