#pragma once

#include "cli/command.h"

extern const struct subcommand command_store;

/* For `opsgate log`. Both give the exit status. `folder` and `known_head` may be NULL. */
int cli_prune(struct cli *cli, const char *moment, const char *folder);
int cli_verify_archive(struct cli *cli, const char *path, const char *known_head);
