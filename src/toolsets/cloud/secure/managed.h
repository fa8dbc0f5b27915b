/* A file that hardening writes: shown in the plan, saved for the undo, and written only over what was seen. */
#pragma once

#include "gate/tool/plan.h"

/* A text is NULL while the file is absent. */
struct managed_file {
    const char *path;
    const char *before, *after;
    const char *bridge; /* its content while sshd listens on the old ports and the new */
};

bool managed_load(struct work *w, const struct host *host, const char *path, struct managed_file *ret);
/* In an undo: `after` becomes what the original plan found. False when the file has changed since. */
bool managed_restore(const json_t *restore, struct managed_file *file);
/* Call it after plan_undo(). */
bool managed_plan(struct call *c, const struct host *host, const struct managed_file *file);
/* The first time that it changes a file which is not ours, it keeps a copy as PATH.before-opsgate. */
bool managed_write(struct work *w, const struct host *host, const char *path, const char *from, const char *to);
