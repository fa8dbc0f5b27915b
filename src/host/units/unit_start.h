/* How systemd will start a service: its commands, account and environment, as systemd.service(5) has them. */
#pragma once

#include "host/units/units.h"

struct start_command {
    const char *line;
    bool privileged; /* it runs as root, whatever `user` says */
};

struct unit_start {
    struct {
        struct start_command *items;
        size_t count;
    } commands;
    const char *user, *group, *folder; /* "" when not set */
    json_t *environment;
    struct words environment_files; /* globs */
    struct words runtime_folders;   /* below /run; they are gone while it is down */
    const char *special;            /* a setting that gives it other files than the host's; or NULL */
    bool has_more_rights;           /* than its user has: groups, capabilities or credentials */
};

/* `files` is the text of its files. Without that, it goes by what systemd shows, which has lost its quotes. */
struct unit_start unit_start_parse(struct arena *a, const struct unit *unit, const char *files);
/* Adds an environment file's variables. */
void unit_start_add_environment(struct arena *a, struct unit_start *start, const char *text);
/* A command's words with their variables filled in, past `sh -c`, `exec` and `env`. */
struct words unit_start_words(struct arena *a, struct unit_start *start, const char *line);
