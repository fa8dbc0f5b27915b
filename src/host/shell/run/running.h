#pragma once

#include "host/shell/verdict.h"

/* Where a command runs. */
struct place {
    const struct host *host;
    const char *const *entry; /* for a container: the words on `host` that start a program in it */
    /*
     * Instead of `host`, for a place without a shell session. It takes at most `input_limit` bytes. With
     * `exact` the output is wanted byte for byte, and else as text to show.
     */
    bool (*run)(void *context, const struct command *command, bool exact, struct output *ret);
    void *context;
    size_t input_limit;
};

/* What command_inspect() needs to look at the files in a guest. */
struct file_view place_view(struct work *w, const struct place *place, const char *name);

/*
 * Puts `exitCode`, `stdout` and `stderr` into the result. A read succeeds with any status, and when it is
 * stopped at the deadline. A change succeeds only with status 0.
 */
bool command_run(struct call *c, const struct place *place, const struct judged_command *command,
                 int64_t timeout_ms);
