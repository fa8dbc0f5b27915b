/* The one path policy, for every tool that can show what a file holds. */
#pragma once

#include "gate/call.h"
#include "transport/files.h"

/*
 * Resolves the path on the host and refuses it (ERR_PERMISSION_DENIED) unless its content may be shown. A
 * missing file is judged by its name, and is no failure. The path becomes a target of the call. Use it in
 * `resolve`, and read the file only through the `ret` that it gives.
 */
bool path_admit(struct call *c, const struct host *host, const char *path, struct file_info *ret);
/* Fails unless the admitted path is a regular file. */
bool path_require_file(struct call *c, const struct host *host, const struct file_info *file);
/* The verdict on a clean absolute path by its name alone: why it is refused, or NULL. */
const char *path_refusal(struct arena *a, const struct config *config, const char *path);
