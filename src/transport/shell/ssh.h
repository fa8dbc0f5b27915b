/* The system's OpenSSH client. */
#pragma once

#include "config/config.h"

/* The options of every connection to the host, without "ssh" and without the destination. */
struct words ssh_options(struct arena *a, const struct host *host);
/* Turns what a failed ssh printed into a failure with the next step. Always false. */
bool ssh_fail(struct work *w, const struct host *host, const char *errors);
/* What `ssh -G` makes of the destination and the SSH config: "key value" lines. No host is contacted. */
bool ssh_settings(struct work *w, const struct host *host, const char **ret);

/* ssh_config.c */
/* Adds the files that the client reads for these hosts: configs, keys and known hosts. Some are globs. */
void ssh_trusted_files(struct arena *a, const struct hosts *hosts, struct words *files);
/* For ssh itself, with what the commands and variables in its config need. */
const char *const *ssh_environment(struct arena *a, const struct host *host);
/* The names on the Host lines of a config and of what it includes, without patterns. */
struct words ssh_aliases(struct arena *a, const char *config);
