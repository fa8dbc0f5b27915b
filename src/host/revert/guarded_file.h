/* What a plan says of a file that could lock us out, and its check once it is in place. */
#pragma once

#include "gate/tool/plan.h"
#include "host/revert/lockout.h"

void guarded_file_warn(struct call *c, const struct host *host, const struct lockout_risk *risk);
/* Passes where no program checks such a file. */
MUST_CHECK bool guarded_file_check(struct call *c, const struct host *host, const struct lockout_risk *risk,
                                   const char *path);
