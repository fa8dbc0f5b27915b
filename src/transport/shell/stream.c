#include "transport/shell/stream.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/system/fs.h"
#include "store/audit/intent.h"
#include "transport/shell/session.h"

#include <poll.h>

#define CHUNK (64 * KIB)
#define SSH_FAILED 255

struct transfer {
    struct work *w;
    const char *what;
    struct process *shell;
    int from_fd, into_fd; /* one of them is -1 */
    struct bytes unsent;
    bool began, all_sent;
    struct buf errors;
    char outgoing[CHUNK], incoming[CHUNK];
};

static bool fail_here(const struct transfer *t, const char *verb, int error)
{
    return fail(t->w, ERR_FAILED,
                "Cannot %s the data of %s on this machine: %s." NEXT "Check the free space and the disk here.",
                verb, t->what, strerror(error));
}

static bool send_some(struct transfer *t)
{
    if (!t->unsent.length) {
        ssize_t got = t->from_fd < 0 ? 0 : read(t->from_fd, t->outgoing, CHUNK);

        if (got < 0)
            return fail_here(t, "read", errno);
        t->unsent = (struct bytes){t->outgoing, (size_t)got};
        t->all_sent = got == 0;
    }
    ssize_t wrote = write(t->shell->input, t->unsent.data, t->unsent.length);
    if (wrote > 0)
        t->unsent = (struct bytes){t->unsent.data + wrote, t->unsent.length - (size_t)wrote};
    if (t->all_sent || (wrote < 0 && errno != EAGAIN))
        fd_done(&t->shell->input);
    return true;
}

/* The first byte is the shell's sign that it has read its line, and so will not swallow the data. */
static bool receive_some(struct transfer *t)
{
    ssize_t got = read(t->shell->output, t->incoming, CHUNK);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        fd_done(&t->shell->output);
    if (got <= 0)
        return true;
    struct bytes data = {t->incoming + !t->began, (size_t)got - !t->began};
    int status = t->into_fd < 0 ? 0 : fs_write_fd(t->into_fd, data);
    t->began = true;
    return status == 0 || fail_here(t, "write", -status);
}

static void hear_errors(struct transfer *t)
{
    ssize_t got = buf_read(&t->errors, t->shell->errors);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        fd_done(&t->shell->errors);
    buf_truncate(&t->errors, 16 * KIB);
}

static bool pump(struct transfer *t, int64_t silence_ms)
{
    for (int64_t moved_ms = clock_steady_ms(); t->shell->output >= 0;) {
        struct pollfd ready[] = {{t->began || t->unsent.length ? t->shell->input : -1, POLLOUT},
                                 {t->shell->output, POLLIN},
                                 {t->shell->errors, POLLIN}};

        if (work_stopped(t->w))
            return work_fail_stopped(t->w);
        if (clock_steady_ms() - moved_ms > silence_ms)
            return fail(t->w, ERR_TIMEOUT,
                        "Nothing moved for %g s in %s, so it was given up." NEXT
                        "Check the host's load and the connection, then try again.",
                        (double)silence_ms / 1000, t->what);
        poll(ready, COUNT(ready), 100);
        if (ready[0].revents || ready[1].revents)
            moved_ms = clock_steady_ms();
        if ((ready[0].revents && !send_some(t)) || (ready[1].revents && !receive_some(t)))
            return false;
        if (ready[2].revents)
            hear_errors(t);
    }
    process_exits_within(t->shell->pid, silence_ms);
    if (t->shell->errors >= 0)
        hear_errors(t);
    return true;
}

static bool transfer(struct work *w, const struct host *host, const struct command *command, const char *what,
                     int from_fd, int into_fd)
{
    NO_UNWINDING;
    struct words argv = words_of(w->arena, WORDS("sh", "-c", command->script, "sh"));
    struct transfer *t = NEW(w->arena, struct transfer);
    struct session session = {0};

    words_add_all(w->arena, &argv, command->argv);
    if (!session_is_possible(w, host) || !session_open(w, host, &session))
        return false;
    const char *line = arena_printf(w->arena, "{ printf .; exec %s 2>&4 3<&- 4>&-; }\n",
                                    shell_line(w->arena, words_argv(w->arena, &argv)));
    *t = (struct transfer){w, what, &session.shell, from_fd, into_fd, bytes_of(line), .errors = {w->arena}};
    bool pumped = pump(t, command->timeout_ms ? command->timeout_ms : 600000);
    struct output said = {process_end(&session.shell, 0), bytes_of(""), buf_bytes(&t->errors)};

    if (!pumped)
        return false;
    if (said.status == SSH_FAILED && host->ssh)
        return fail(w, ERR_UNAVAILABLE, "The connection to %s was lost during %s." NEXT "Try again.",
                    host->name, what);
    if (said.status != 0)
        return host_fail(w, host, what, &said);
    return from_fd < 0 || t->all_sent ||
           fail(w, ERR_FAILED, "%s on %s ended before it had read all its input." NEXT "Try again.", what,
                host->name);
}

bool stream_from_host(struct work *w, const struct host *host, const struct command *command, const char *what,
                      int into_fd)
{
    return transfer(w, host, command, what, -1, into_fd);
}

bool stream_to_host(struct work *w, const struct host *host, const struct command *command, const char *what,
                    int from_fd)
{
    return permit_use(w, what) && transfer(w, host, command, what, from_fd, -1);
}
