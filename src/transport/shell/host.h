/* Running programs on a host, whether it is this machine or one behind SSH. */
#pragma once

#include "config/config.h"
#include "embedded_scripts.h"

/* Where a host keeps the scripts of armed reverts and of detached work. */
#define HOST_WORK_FOLDER "/run/opsgate"

/*
 * Takes a read's output as it arrives, so that it is never held whole. `take` returns how many bytes it has
 * used up, and gets the others again with what follows them. `output` need not end in a NUL.
 */
struct consumer {
    size_t (*take)(void *context, struct bytes output, bool is_last);
    void *context;
};

struct command {
    const char *const *argv;
    /* Optional POSIX shell text, which gets `argv` as $1, $2... NAME.sh is NAME_sh here. Data goes in `argv`.
     */
    const char *script;
    struct bytes input;
    int64_t timeout_ms; /* 0 is 30 s. At the deadline the command and its children are killed on the host. */
    size_t limit;       /* of output bytes; 0 is 16 MiB */
    /* It changes the host: it needs a permit, is never sent twice, and a lost reply is ERR_OUTCOME_UNKNOWN. */
    bool changes;
    /* A new login, closed afterwards: as proof that one gets in, or for a command that may leave children. */
    bool own_connection;
    const char *name;         /* of a script, for its failures */
    struct consumer consumer; /* optional; `limit` then bounds only what it has not used up */
};

struct output {
    int status; /* -1 when it did not end by itself */
    struct bytes out, err;
    bool truncated; /* it printed more than the limit; a read is stopped there */
};

/* True when the command ran, whatever its status. After ERR_TIMEOUT, `ret` holds what it printed until then. */
bool host_run(struct work *w, const struct host *host, const struct command *command, struct output *ret);
/* Also fails on a status other than 0 and on cut output. A missing program is ERR_UNSUPPORTED. `ret` may be
 * NULL. */
bool host_must(struct work *w, const struct host *host, const struct command *command, struct output *ret);
/* The failure that host_must() gives for this output. Always false. */
bool host_fail(struct work *w, const struct host *host, const char *program, const struct output *output);

/* Raises the limit on descriptors as far as is of use. Returns how many hosts one call may talk to at once. */
size_t hosts_make_room(void);
/* Closes connections that have been idle for `idle_ms`; 0 closes all that are not in use. */
void hosts_hang_up(int64_t idle_ms);
