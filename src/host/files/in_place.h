/* What a plan must say and judge when a file is written in place, and so changes under all its names. */
#pragma once

#include "gate/tool/plan.h"
#include "transport/files/file_sharing.h"

/* Looks at an admitted file, which may be absent. Its other names become targets, so protection covers them. */
bool in_place_admit(struct call *c, const struct host *host, const struct file_info *file,
                    struct file_sharing *ret);
void in_place_plan(struct call *c, const struct file_info *file, const struct file_sharing *sharing);
