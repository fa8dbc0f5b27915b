#include "transport/shell/relay.h"

#include "base/clock.h"
#include "transport/shell/session.h"

#include <poll.h>

#define CHUNK (64 * KIB)
#define ERRORS_LIMIT (256 * KIB)
#define GRACE_MS 3000
#define SSH_FAILED 255

struct member {
    struct session session;
    struct bytes unsent;
    bool began;     /* its shell has read its line, and so will not swallow the data */
    bool has_input; /* else its standard input stays open, and closing that stops it */
    bool input_ended, cut_off;
    struct buf errors;
};

struct flow {
    const struct relay *relay;
    struct member *items;
    size_t count;
    struct buf output;
    char chunk[CHUNK];
};

/* One compound command that ends in `exit`, so the shell never reads on into the data. */
static const char *start_line(struct arena *a, const struct command *command, int64_t timeout_ms,
                              bool has_input)
{
    return arena_printf(a,
                        "{ printf .; sleep %" PRId64 " >/dev/null 3<&- 4>&- & timer=$!; "
                        "( %s 2>&4 3<&- 4>&-; status=$?; kill $timer; exit $status) %s & worker=$!; "
                        "%s wait $timer && stop; wait $worker; status=$?; kill -9 $watcher; exit $status; }\n",
                        (timeout_ms + GRACE_MS) / 1000 + 3, session_subshell(a, command),
                        has_input ? "<&3" : "</dev/null",
                        has_input ? "" : "(read -r line; stop) <&3 >/dev/null 4>&- & watcher=$!;");
}

static void end_output(struct flow *f, size_t at, bool cut_off)
{
    struct member *member = &f->items[at];

    if (member->session.shell.output < 0)
        return;
    fd_done(&member->session.shell.output);
    if ((member->cut_off = cut_off))
        fd_done(&member->session.shell.input);
}

static void send_some(struct flow *f, size_t at)
{
    struct member *member = &f->items[at];
    ssize_t wrote = write(member->session.shell.input, member->unsent.data, member->unsent.length);

    if (wrote > 0)
        member->unsent = (struct bytes){member->unsent.data + wrote, member->unsent.length - (size_t)wrote};
    else if (errno != EAGAIN)
        fd_done(&member->session.shell.input);
}

static void receive_some(struct flow *f, size_t at)
{
    struct member *member = &f->items[at];
    ssize_t got = read(member->session.shell.output, f->chunk, CHUNK);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        end_output(f, at, false);
    if (got <= 0)
        return;
    struct bytes data = {f->chunk + !member->began, (size_t)got - !member->began};
    if (!member->began && !at)
        member->unsent = f->relay->input;
    member->began = true;
    if (at + 1 < f->count)
        member[1].unsent = f->relay->pass(f->relay->context, at, data, false);
    else
        buf_append(&f->output, data.data, data.length);
}

static void hear_errors(struct member *member)
{
    ssize_t got = buf_read(&member->errors, member->session.shell.errors);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        fd_done(&member->session.shell.errors);
    buf_truncate(&member->errors, ERRORS_LIMIT);
}

/* Passes the end of the data on to the reader, and the end of the reader back to the writer. */
static void pass_ends(struct flow *f, size_t at)
{
    struct member *member = &f->items[at];
    struct process *shell = &member->session.shell;

    if (at && (shell->input < 0 || shell->output < 0)) {
        member->input_ended = true;
        member->unsent = bytes_of("");
        end_output(f, at - 1, true);
    }
    if (at && member->began && !member->input_ended && !member->unsent.length &&
        member[-1].session.shell.output < 0) {
        member->unsent = f->relay->pass(f->relay->context, at - 1, bytes_of(""), true);
        member->input_ended = true;
    }
    if (member->began && member->has_input && member->input_ended && !member->unsent.length)
        fd_done(&shell->input);
}

static void move_some(struct flow *f, struct pollfd *ready)
{
    for (size_t at = f->count; at--;)
        pass_ends(f, at);
    for (size_t at = 0; at < f->count; at++) {
        const struct member *member = &f->items[at];
        const struct process *shell = &member->session.shell;
        bool is_awaited = at + 1 == f->count || (member[1].began && !member[1].unsent.length);

        ready[3 * at] = (struct pollfd){member->unsent.length ? shell->input : -1, POLLOUT};
        ready[3 * at + 1] = (struct pollfd){is_awaited ? shell->output : -1, POLLIN};
        ready[3 * at + 2] = (struct pollfd){shell->errors, POLLIN};
    }
    poll(ready, 3 * f->count, 100);
    for (size_t at = 0; at < f->count; at++) {
        if (ready[3 * at].revents)
            send_some(f, at);
        if (ready[3 * at + 1].revents)
            receive_some(f, at);
        if (ready[3 * at + 2].revents)
            hear_errors(&f->items[at]);
    }
}

static bool pump(struct work *w, const struct host *host, struct flow *f, int64_t deadline)
{
    struct pollfd *ready = arena_alloc(w->arena, 3 * f->count * sizeof *ready);
    bool is_late = false;

    while (f->items[f->count - 1].session.shell.output >= 0 && f->output.length <= f->relay->limit &&
           clock_steady_ms() < deadline + GRACE_MS) {
        if (work_stopped(w))
            return work_fail_stopped(w);
        if ((is_late = clock_steady_ms() >= deadline))
            end_output(f, 0, true);
        move_some(f, ready);
    }
    return !is_late || fail(w, ERR_TIMEOUT,
                            "The command on %s did not end within %g s and was stopped." NEXT
                            "Try again with more time, or ask for less.",
                            host->name, (double)f->relay->timeout_ms / 1000);
}

static struct output finish(struct member *member)
{
    struct process *shell = &member->session.shell;
    bool has_ended = shell->output < 0 && !member->cut_off;

    fd_done(&shell->output);
    if (!has_ended)
        fd_done(&shell->input);
    process_exits_within(shell->pid, has_ended ? GRACE_MS : 300);
    for (size_t heard = SIZE_MAX; shell->errors >= 0 && heard != member->errors.length; hear_errors(member))
        heard = member->errors.length;
    int status = process_end(shell, 0);
    return (struct output){has_ended ? status : -1, bytes_of(""), buf_bytes(&member->errors)};
}

bool relay_run(struct work *w, const struct host *host, const struct relay *relay, struct output *ret)
{
    struct flow *f = NEW(w->arena, struct flow);
    int64_t deadline = clock_steady_ms() + relay->timeout_ms;
    bool ok = session_is_possible(w, host);

    f->relay = relay;
    f->output.arena = w->arena;
    for (size_t at = 0; at < relay->count; at++) {
        struct member member = {
            .has_input = at || relay->input.length, .input_ended = !at, .errors = {w->arena}};

        ret[at] = (struct output){-1, bytes_of(""), bytes_of("")};
        member.unsent =
            bytes_of(start_line(w->arena, &relay->commands[at], relay->timeout_ms, member.has_input));
        if ((ok = ok && session_open(w, host, &member.session)))
            *PUSH(w->arena, f) = member;
    }
    ok = ok && pump(w, host, f, deadline);
    for (size_t at = 0; at < f->count; at++) {
        ret[at] = finish(&f->items[at]);
        if (host->ssh && ret[at].status == SSH_FAILED)
            ok = fail(w, ERR_UNAVAILABLE, "The connection to %s was lost during the command." NEXT "Try again.",
                      host->name);
    }
    ret[relay->count - 1].truncated = f->output.length > relay->limit;
    buf_truncate(&f->output, relay->limit);
    ret[relay->count - 1].out = buf_bytes(&f->output);
    return ok;
}
