#include "transport/shell/session.h"

#include "base/clock.h"
#include "base/digest.h"
#include "transport/shell/ssh.h"

#include <poll.h>

#define LOGIN_MS 30000
#define ERRORS_LIMIT (256 * KIB)
#define HOST_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin:/snap/bin"

bool session_is_possible(struct work *w, const struct host *host)
{
    if (host->root)
        return fail(w, ERR_UNSUPPORTED,
                    "%s is a folder of files, so no program runs there." NEXT
                    "Use a tool that reads files, or reach the host with ssh.",
                    host->name);
    return !host->unusable || fail(w, ERR_UNSUPPORTED,
                                   "The inventory gives no way to reach %s: %s." NEXT
                                   "The admin can give it `ssh` under `hosts` in the config file.",
                                   host->name, host->unusable);
}

const char *session_subshell(struct arena *a, const struct command *command)
{
    const char *words = command->argv ? shell_line(a, command->argv) : "";

    return command->script ? arena_printf(a, "(set -- %s; eval %s)", words, shell_word(a, command->script))
                           : arena_printf(a, "(exec %s)", words);
}

const char *const *session_argv(struct arena *a, const struct host *host)
{
    const char *start = host->sudo ? "exec sudo -n sh -s $$" : "exec sh -s $$";
    struct words argv = words_of(a, host->ssh ? WORDS("ssh") : WORDS("/bin/sh", "-c", start));

    if (host->ssh) {
        struct words options = ssh_options(a, host);

        words_extend(a, &argv, &options);
        words_add_all(a, &argv, WORDS("--", host->ssh, shell_line(a, WORDS("exec", "sh", "-c", start))));
    }
    return words_argv(a, &argv);
}

struct stream {
    int fd;
    struct buf text;
    size_t limit;
    struct consumer consumer;
    size_t searched;
    bool ended, closed, overflowed;
    int status;
};

/* A stream ends in "\n<marker> <status>\n". */
static void stream_read(struct stream *s, const char *marker)
{
    size_t tail = strlen(marker) + 8;
    ssize_t got = buf_read(&s->text, s->fd);

    s->closed = got == 0 || (got < 0 && errno != EAGAIN);
    char *found = memmem(s->text.data + s->searched, s->text.length - s->searched, marker, strlen(marker));
    if (found && found > s->text.data && strchr(found, '\n')) {
        s->status = (int)text_int(found + strlen(marker));
        s->ended = true;
        buf_truncate(&s->text, (size_t)(found - 1 - s->text.data));
        s->overflowed |= s->text.length > s->limit;
        return;
    }
    if (s->consumer.take && !s->overflowed && s->text.length > tail) {
        size_t used =
            s->consumer.take(s->consumer.context, (struct bytes){s->text.data, s->text.length - tail}, false);

        if (used)
            memmove(s->text.data, s->text.data + used, s->text.length - used);
        buf_truncate(&s->text, s->text.length - used);
    }
    if (s->text.length > s->limit + tail) {
        memmove(s->text.data + s->limit, s->text.data + s->text.length - tail, tail);
        buf_truncate(&s->text, s->limit + tail);
        s->overflowed = true;
    }
    s->searched = s->text.length > tail ? s->text.length - tail : 0;
}

struct exchange {
    struct bytes request;
    const char *marker;
    int64_t timeout_ms;
    bool stop_at_limit;
    struct stream out, err;
};

static int awaited(const struct stream *s)
{
    return s->ended || s->closed ? -1 : s->fd;
}

static enum session_end converse(struct work *w, int input, struct exchange *x)
{
    for (int64_t end = clock_steady_ms() + x->timeout_ms; !x->out.ended || !x->err.ended;) {
        struct pollfd ready[] = {
            {x->request.length ? input : -1, POLLOUT}, {awaited(&x->out), POLLIN}, {awaited(&x->err), POLLIN}};
        int64_t left = end - clock_steady_ms();

        if (x->out.overflowed && !x->out.ended && x->stop_at_limit)
            return SESSION_FLOODED;
        if (left <= 0)
            return SESSION_TIMED_OUT;
        if (work_stopped(w))
            return SESSION_STOPPED;
        if (ready[1].fd < 0 && ready[2].fd < 0)
            return SESSION_LOST;
        /* When one stream has closed, the other gets a moment to tell why. */
        if (poll(ready, COUNT(ready), (int)MIN(left, 100)) == 0 && (x->out.closed || x->err.closed))
            return SESSION_LOST;
        if (ready[0].revents) {
            ssize_t wrote = write(input, x->request.data, x->request.length);
            size_t gone = wrote >= 0 ? (size_t)wrote : errno == EAGAIN ? 0 : x->request.length;

            x->request = (struct bytes){x->request.data + gone, x->request.length - gone};
        }
        if (ready[1].revents)
            stream_read(&x->out, x->marker);
        if (ready[2].revents)
            stream_read(&x->err, x->marker);
    }
    return SESSION_ANSWERED;
}

/* `script` leaves its exit status in $status. */
static enum session_end exchange(struct work *w, struct session *s, struct buf *script,
                                 const struct command *limits, struct output *ret)
{
    const char *marker = random_hex(w->arena, 16);

    /* In two halves, so that a host which echoes its input does not end the reply. */
    buf_printf(script, "printf '\\n%%s%%s %%s\\n' %.16s %s \"$status\"; printf '\\n%%s%%s 0\\n' %.16s %s >&4\n",
               marker, marker + 16, marker, marker + 16);
    struct exchange x = {buf_bytes(script),
                         marker,
                         limits->timeout_ms,
                         !limits->changes,
                         {s->shell.output, {w->arena}, limits->limit, limits->consumer},
                         {s->shell.errors, {w->arena}, ERRORS_LIMIT}};
    enum session_end end = converse(w, s->shell.input, &x);
    buf_truncate(&x.out.text, x.out.limit);
    buf_truncate(&x.err.text, x.err.limit);
    *ret = (struct output){end == SESSION_ANSWERED ? x.out.status : -1, buf_bytes(&x.out.text),
                           buf_bytes(&x.err.text), x.out.overflowed};
    return end;
}

static bool fail_to_open(struct work *w, const struct host *host, const char *errors)
{
    if (host->sudo && strstr(errors, "sudo"))
        return fail(w, ERR_UNAVAILABLE,
                    "sudo does not work on %s: %s" NEXT "%s, or remove sudo from this host's settings.",
                    host->name, text_last_line(w->arena, errors),
                    strstr(errors, "must have a tty") ? "Add `Defaults:USER !requiretty` to sudoers"
                                                      : "Give the user a NOPASSWD rule");
    if (host->ssh)
        return ssh_fail(w, host, errors);
    return fail(w, ERR_UNAVAILABLE, "No shell starts on this machine: %s" NEXT "Check /bin/sh.", errors);
}

bool session_open(struct work *w, const struct host *host, struct session *ret)
{
    struct launch launch = {session_argv(w->arena, host),
                            host->ssh ? ssh_environment(w->arena, host) : WORDS("PATH=" HOST_PATH)};
    struct buf script = {w->arena};
    struct output said;
    int status = process_start(&launch, &ret->shell);

    if (status < 0)
        return fail(w, ERR_UNAVAILABLE, "Cannot start %s: %s." NEXT "%s", launch.argv[0], strerror(-status),
                    status == -ENOENT ? "Install the OpenSSH client (the package openssh-client)."
                                      : "Try again when this machine is less busy.");
    buf_add(&script, session_greeting_sh);
    enum session_end end =
        exchange(w, ret, &script, &(struct command){.timeout_ms = LOGIN_MS, .limit = MIB}, &said);
    if (end == SESSION_ANSWERED)
        return true;
    process_end(&ret->shell, 0);
    return end == SESSION_STOPPED ? work_fail_stopped(w) : fail_to_open(w, host, said.err.data);
}

bool session_answers(struct work *w, struct session *s)
{
    struct buf script = {w->arena};
    struct output said;

    return exchange(w, s, &script, &(struct command){.timeout_ms = 5000, .limit = MIB}, &said) ==
           SESSION_ANSWERED;
}

/* Through the shell's own printf: the data is in no argument list and no file, so a full disk is no matter. */
static void add_input(struct buf *script, struct bytes input)
{
    buf_add(script, "{ printf '");
    for (size_t i = 0; i < input.length; i++) {
        unsigned char byte = (unsigned char)input.data[i];
        bool starts_word = i % (16 * KIB) == 0;

        if (i && starts_word)
            buf_add(script, "'; printf '");
        if (byte < ' ' || byte > '~' || strchr("%\\'", byte) || (starts_word && byte == '-'))
            buf_append(script,
                       (char[]){'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                                (char)('0' + (byte & 7))},
                       4);
        else
            buf_char(script, (char)byte);
    }
    buf_add(script, "'; } | ");
}

/*
 * Beside the worker run a timer, in case we are gone by the deadline, and a watcher, which a line from us sets
 * off. A read also stops when the connection closes; a change runs on, since half of it would be worse.
 */
static void add_command(struct buf *script, const struct command *c)
{
    const char *stop = c->changes ? "stop_gently" : "stop";

    buf_printf(script, "sleep %" PRId64 " >/dev/null 3<&- 4>&- & timer=$!; ( ", c->timeout_ms / 1000 + 3);
    if (c->input.length)
        add_input(script, c->input);
    buf_add(script, session_subshell(script->arena, c));
    buf_printf(script,
               " 2>&4 3<&- 4>&-; status=$?; kill $timer; exit $status) </dev/null & worker=$!; "
               "(read -r line %s %s) <&3 >/dev/null 4>&- & watcher=$!; "
               "wait $timer && %s; wait $worker; status=$?; kill -9 $watcher; wait $watcher; ",
               c->changes ? "&&" : ";", stop, stop);
}

enum session_end session_run(struct work *w, struct session *s, const struct command *command,
                             struct output *ret)
{
    struct buf script = {w->arena};

    add_command(&script, command);
    enum session_end end = exchange(w, s, &script, command, ret);
    if (end != SESSION_ANSWERED && end != SESSION_LOST && write(s->shell.input, "\n", 1) == 1) {
        /* ssh would not end while output waits to be read. */
        fd_done(&s->shell.output);
        process_end(&s->shell, command->changes ? 3000 : 1000);
    }
    return end;
}

void session_close(struct session *s)
{
    process_end(&s->shell, 300);
}
