/*
 * One long-lived POSIX shell on a host, which runs one command at a time. Commands go to its standard input,
 * and a random marker on each output stream ends the reply. The host needs nothing of ours.
 */
#pragma once

#include "base/system/process.h"
#include "transport/shell/host.h"

struct session {
    struct process shell;
};

enum session_end {
    SESSION_ANSWERED, /* the only one after which the session can be used again */
    SESSION_LOST,
    SESSION_TIMED_OUT,
    SESSION_STOPPED,
    SESSION_FLOODED,
};

/* Fails for a folder, and for a host without a way in. Ask it first. */
bool session_is_possible(struct work *w, const struct host *host);
/* Shell text that runs the command's `script` or `argv` in a subshell. */
const char *session_subshell(struct arena *a, const struct command *command);
/* The program that gives a shell on the host. Equal lines lead to interchangeable sessions. */
const char *const *session_argv(struct arena *a, const struct host *host);
bool session_open(struct work *w, const struct host *host, struct session *ret);
bool session_answers(struct work *w, struct session *s);
enum session_end session_run(struct work *w, struct session *s, const struct command *command,
                             struct output *ret);
void session_close(struct session *s);
