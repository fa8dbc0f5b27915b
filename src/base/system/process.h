/* Programs on this machine, started from argument arrays. */
#pragma once

#include "base/buf.h"
#include "base/work.h"

#include <signal.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    int input, output, errors; /* non-blocking pipes */
    bool own_session;
};

struct launch {
    const char *const *argv;
    const char *const *environment; /* NULL: environment_for() its arguments */
    bool keep_terminal;             /* else it gets a session of its own, and ends with all its children */
    const char *folder;             /* to start in; NULL: ours */
};

/* No core dump, and no look into our memory or environment by other processes of this user. */
void process_keep_private(void);

/* Returns 0 or -errno. The caller holds NO_UNWINDING until process_end(). */
int process_start(const struct launch *launch, struct process *ret);
bool process_exits_within(pid_t pid, int64_t ms);
/* Closes the pipes, waits up to `grace_ms`, then kills. Returns the exit status, or 128 plus the signal. */
int process_end(struct process *p, int64_t grace_ms);

struct finished {
    int status;
    bool timed_out;
    struct bytes output, errors; /* the first MiB of each */
};

/* The second half of process_run(), for one that has been started. False only when the work was stopped. */
bool process_finish(struct work *w, struct process *p, struct bytes input, int64_t timeout_ms,
                    struct finished *ret);
/* False only when it could not start or the work was stopped. */
bool process_run(struct work *w, const struct launch *launch, struct bytes input, int64_t timeout_ms,
                 struct finished *ret);
/* Blocks the signals that ask this process to end, for one that waits for them. */
sigset_t process_block_endings(void);
