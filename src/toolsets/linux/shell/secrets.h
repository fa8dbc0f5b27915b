/*
 * Redaction knows a secret by the name beside it, and a command can part the two. So the files that it reads
 * are searched first: their secrets are then masked by value, and a pipeline that could disguise them is
 * refused.
 */
#pragma once

#include "gate/paths.h"

/* Takes admitted reads. Logs and the kernel's files are not searched. */
bool secrets_find(struct call *c, const struct looker *looker, const struct path_reads *reads,
                  struct words *ret);
/* Also masks the values in systemd's Environment= lines. */
struct bytes secrets_mask(struct arena *a, struct bytes text, const struct words *secrets);
