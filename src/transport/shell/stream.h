/* Data of any size to or from a program on a host, over a connection of its own. No copy is left on the way. */
#pragma once

#include "transport/shell/host.h"

/*
 * Both use the command's `script` and `argv`, and fail unless it ends with status 0. Its `timeout_ms` is how
 * long nothing may move (0 is 10 minutes). `what` names it in a failure.
 */
bool stream_from_host(struct work *w, const struct host *host, const struct command *command, const char *what,
                      int into_fd);
/* It needs a permit. A lost connection looks like the end of the input to the program, so what it made counts
 * only after success.
 */
bool stream_to_host(struct work *w, const struct host *host, const struct command *command, const char *what,
                    int from_fd);
