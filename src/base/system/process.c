#include "base/system/process.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/system/environment.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

void process_keep_private(void)
{
    /* Children inherit the limit. The kernel ignores it when cores go to a pipe, but not the second setting. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
}

static int spawn(const struct launch *launch, int pipes[3][2], pid_t *ret)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *const *environment =
        launch->environment
            ? launch->environment
            : environment_for(&scratch,
                              words_join(&scratch, (struct words[]){words_of(&scratch, launch->argv)}, " "));
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  (launch->keep_terminal ? 0 : POSIX_SPAWN_SETSID)));
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, pipes[stream][stream != 0], stream);
    if (launch->folder)
        posix_spawn_file_actions_addchdir_np(&actions, launch->folder);
    int error = posix_spawnp(ret, launch->argv[0], &actions, &attributes, (char *const *)launch->argv,
                             (char *const *)environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -error;
}

int process_start(const struct launch *launch, struct process *ret)
{
    NO_UNWINDING;
    int pipes[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}}, status = 0;
    pid_t pid = 0;

    for (int stream = 0; stream < 3 && status == 0; stream++)
        if (pipe2(pipes[stream], O_CLOEXEC) < 0 || fcntl(pipes[stream][stream == 0], F_SETFL, O_NONBLOCK) < 0)
            status = -errno;
    if (status == 0)
        status = spawn(launch, pipes, &pid);
    for (int stream = 0; stream < 3; stream++) {
        fd_done(&pipes[stream][stream != 0]);
        if (status < 0)
            fd_done(&pipes[stream][stream == 0]);
    }
    *ret =
        (struct process){status < 0 ? 0 : pid, pipes[0][1], pipes[1][0], pipes[2][0], !launch->keep_terminal};
    return status;
}

/* Leaves it unreaped, so that its id cannot pass to another process before the kill. */
bool process_exits_within(pid_t pid, int64_t ms)
{
    for (int64_t end = clock_steady_ms() + ms, pause = 1;; pause = MIN(pause * 2, 50)) {
        siginfo_t seen = {0};

        if (waitid(P_PID, (id_t)pid, &seen, WEXITED | WNOHANG | WNOWAIT) < 0 || seen.si_pid)
            return true;
        if (clock_steady_ms() >= end)
            return false;
        clock_sleep_ms(pause);
    }
}

int process_end(struct process *p, int64_t grace_ms)
{
    int status = SIGKILL;

    fd_done(&p->input);
    if (p->pid > 0) {
        if (!process_exits_within(p->pid, grace_ms)) {
            kill(p->own_session ? -p->pid : p->pid, SIGKILL);
            /* A process stuck in the kernel, as on a dead NFS mount, does not die; it is left behind. */
            process_exits_within(p->pid, 500);
        }
        waitpid(p->pid, &status, WNOHANG);
    }
    fd_done(&p->output);
    fd_done(&p->errors);
    p->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void drain(int *fd, struct buf *into)
{
    ssize_t got = buf_read(into, *fd);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        fd_done(fd);
    buf_truncate(into, MIB);
}

static void feed(int *fd, struct bytes *left)
{
    ssize_t wrote = left->length ? write(*fd, left->data, left->length) : 0;

    if (wrote > 0)
        *left = (struct bytes){left->data + wrote, left->length - (size_t)wrote};
    if (!left->length || (wrote < 0 && errno != EAGAIN))
        fd_done(fd);
}

bool process_finish(struct work *w, struct process *p, struct bytes input, int64_t timeout_ms,
                    struct finished *ret)
{
    struct buf output = {w->arena}, errors = {w->arena};
    int64_t end = clock_steady_ms() + timeout_ms;

    while ((p->output >= 0 || p->errors >= 0) && clock_steady_ms() < end) {
        struct pollfd ready[] = {{p->input, POLLOUT}, {p->output, POLLIN}, {p->errors, POLLIN}};

        if (work_stopped(w)) {
            process_end(p, 0);
            return work_fail_stopped(w);
        }
        /* A child that it left behind may hold the pipes open for good. */
        if (poll(ready, COUNT(ready), 100) == 0 && process_exits_within(p->pid, 0) &&
            poll(ready + 1, 2, 0) == 0)
            break;
        if (ready[0].revents)
            feed(&p->input, &input);
        if (ready[1].revents)
            drain(&p->output, &output);
        if (ready[2].revents)
            drain(&p->errors, &errors);
    }
    fd_done(&p->input);
    bool exited = process_exits_within(p->pid, end - clock_steady_ms());
    *ret = (struct finished){process_end(p, 0), !exited, buf_bytes(&output), buf_bytes(&errors)};
    return true;
}

bool process_run(struct work *w, const struct launch *launch, struct bytes input, int64_t timeout_ms,
                 struct finished *ret)
{
    NO_UNWINDING;
    struct process p;
    int status = process_start(launch, &p);

    if (status < 0)
        return fail(w, ERR_UNAVAILABLE, "Cannot start %s: %s." NEXT "Install it, or correct its path.",
                    launch->argv[0], strerror(-status));
    return process_finish(w, &p, input, timeout_ms, ret);
}

sigset_t process_block_endings(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}
