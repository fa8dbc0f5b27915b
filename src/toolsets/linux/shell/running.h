#pragma once

#include "gate/call.h"

struct run {
    const struct host *host;
    const char *script;
    int64_t timeout_ms;
    bool changes;
    bool may_stray;       /* a part of it may leave the process group, or become root */
    struct words secrets; /* to mask wherever they appear */
};

/* Puts `exitCode`, `stdout` and `stderr` into the result. A read that is stopped at the deadline succeeds. */
bool run_script(struct call *c, const struct run *run);
