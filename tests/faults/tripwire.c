/*
 * Preloaded into opsgate, it holds the process at one step until the test has done its harm. A step is the
 * moment before or after a call that writes, syncs, sends or starts a program.
 *   TRIP_PROGRAM  the binary that it applies to    TRIP_VICTIM  "job" for a job's process, or "caller"
 *   TRIP_STEP     the step's number                TRIP_SOCKET  is told "PID STEP", and closes to go on
 * A + after the number holds every later step too.
 * With step 0 nothing is held, and TRIP_SOCKET is a file that gets the name of every step.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un test = {AF_UNIX};
static long chosen = -1;
static bool onward;
static atomic_long steps;

__attribute__((constructor)) static void arm(int argc, char **argv)
{
    const char *program = getenv("TRIP_PROGRAM"), *victim = getenv("TRIP_VICTIM"), *at = getenv("TRIP_STEP"),
               *address = getenv("TRIP_SOCKET");
    bool is_job = argc > 1 && strcmp(argv[1], "run-job") == 0;
    char self[PATH_MAX] = "";

    if (!program || !victim || !at || !address || readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
        strcmp(self, program) != 0 || is_job != (strcmp(victim, "job") == 0))
        return;
    snprintf(test.sun_path, sizeof test.sun_path, "%s", address);
    chosen = strtol(at, NULL, 10);
    onward = strchr(at, '+');
}

static void list(const char *name)
{
    int fd = open(test.sun_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return;
    dprintf(fd, "%s\n", name);
    close(fd);
}

static void hold(const char *name)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char byte;

    if (fd < 0)
        return;
    if (connect(fd, (struct sockaddr *)&test, sizeof test) == 0 && dprintf(fd, "%d %s", getpid(), name) > 0)
        while (read(fd, &byte, 1) < 0 && errno == EINTR)
            continue;
    close(fd);
}

/* The C library's own writes, as in dprintf, do not come back here. */
static void step(const char *name)
{
    int saved = errno;

    if (chosen == 0)
        list(name);
    else if (chosen > 0 && (++steps == chosen || (onward && steps > chosen)))
        hold(name);
    errno = saved;
}

/* Under another name in C, so as not to meet the C library's own declaration. */
#define WATCH(type, name, parameters, ...) \
    type watched_##name parameters __asm__(#name); \
    type watched_##name parameters \
    { \
        __typeof__(watched_##name) *real = dlsym(RTLD_NEXT, #name); \
        step("before " #name); \
        type result = real(__VA_ARGS__); \
        step("after " #name); \
        return result; \
    }

WATCH(ssize_t, write, (int fd, const void *data, size_t size), fd, data, size)
WATCH(ssize_t, pwrite64, (int fd, const void *data, size_t size, off64_t at), fd, data, size, at)
WATCH(ssize_t, send, (int fd, const void *data, size_t size, int flags), fd, data, size, flags)
WATCH(int, ftruncate64, (int fd, off64_t size), fd, size)
WATCH(int, fsync, (int fd), fd)
WATCH(int, fdatasync, (int fd), fd)
WATCH(int, unlink, (const char *path), path)
WATCH(int, posix_spawnp, (pid_t * pid, const char *file, void *actions, void *how, char **argv, char **envp),
      pid, file, actions, how, argv, envp)
