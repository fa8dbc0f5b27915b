#include "transport/shell/host.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/memory.h"
#include "store/audit/intent.h"
#include "transport/shell/session.h"

#include <pthread.h>
#include <search.h>
#include <sys/resource.h>
#include <time.h>

#define SESSIONS_PER_HOST 4
#define QUEUE_PER_HOST 256
/* When no command on a host has ended for this long, newcomers are refused, so it cannot hold every thread. */
#define STALLED_MS 10000
#define DESCRIPTORS_WANTED 32768
/* Each is a process of ssh. Beyond this, a session is closed after its command. */
#define IDLE_SESSIONS 1024

struct pool {
    struct pool *next;
    char *key;
    struct session idle[SESSIONS_PER_HOST];
    int idle_count, busy, waiting;
    int64_t moved_ms;
};

static pthread_mutex_t pools_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pools_changed = PTHREAD_COND_INITIALIZER;
static struct pool *pools;
static void *pools_by_key;
static size_t idle_total;

static size_t descriptor_limit(void)
{
    struct rlimit files;

    return getrlimit(RLIMIT_NOFILE, &files) == 0 ? files.rlim_cur : 1024;
}

/* A session takes three descriptors, and six while it starts. Idle ones get half of all, a call's a quarter. */
size_t hosts_make_room(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < MIN(files.rlim_max, DESCRIPTORS_WANTED)) {
        files.rlim_cur = MIN(files.rlim_max, DESCRIPTORS_WANTED);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    size_t room = descriptor_limit() / 4 / 6;
    return MAX(room, 1);
}

static bool may_keep_another(void)
{
    return idle_total < SESSIONS_PER_HOST ||
           (idle_total < IDLE_SESSIONS && idle_total < descriptor_limit() / 2 / 3);
}

static int by_key(const void *one, const void *other)
{
    return strcmp(((const struct pool *)one)->key, ((const struct pool *)other)->key);
}

static struct session take_idle(struct pool *pool)
{
    idle_total--;
    return pool->idle[--pool->idle_count];
}

static struct pool *pool_for(const char *key)
{
    struct pool **found = (struct pool **)tfind(&(struct pool){.key = (char *)key}, &pools_by_key, by_key),
                *pool;

    if (found)
        return *found;
    if (!(pool = calloc(1, sizeof *pool)) || !(pool->key = strdup(key)) ||
        !tsearch(pool, &pools_by_key, by_key))
        abort();
    pool->next = pools;
    return pools = pool;
}

static bool wait_for_room(struct work *w, const struct host *host, struct pool *pool)
{
    while (pool->busy >= SESSIONS_PER_HOST) {
        int64_t wake = clock_steady_ms() + 100;

        if (work_stopped(w))
            return work_fail_stopped(w);
        if (pool->waiting >= QUEUE_PER_HOST || clock_steady_ms() - pool->moved_ms > STALLED_MS)
            return fail(w, ERR_UNAVAILABLE,
                        "%s is busy: %d calls to it have not ended." NEXT "Wait for them, then try again.",
                        host->name, pool->busy + pool->waiting);
        pool->waiting++;
        pthread_cond_clockwait(&pools_changed, &pools_mutex, CLOCK_MONOTONIC,
                               &(struct timespec){wake / 1000, wake % 1000 * 1000000});
        pool->waiting--;
    }
    return true;
}

/* Takes a place in the pool, and an idle session if there is one and `ret` is set. NULL on failure. */
static struct pool *enter(struct work *w, const struct host *host, struct session *ret)
{
    const char *key = shell_line(w->arena, session_argv(w->arena, host));

    pthread_mutex_lock(&pools_mutex);
    struct pool *pool = pool_for(key);
    if (wait_for_room(w, host, pool)) {
        pool->busy++;
        pool->moved_ms = clock_steady_ms();
        if (ret && pool->idle_count)
            *ret = take_idle(pool);
    } else {
        pool = NULL;
    }
    pthread_mutex_unlock(&pools_mutex);
    return pool;
}

static void leave(struct pool *pool, struct session *session, bool reusable)
{
    pthread_mutex_lock(&pools_mutex);
    reusable = reusable && pool->idle_count < SESSIONS_PER_HOST && may_keep_another();
    idle_total += reusable;
    if (reusable)
        pool->idle[pool->idle_count++] = *session;
    pool->busy--;
    pool->moved_ms = clock_steady_ms();
    pthread_cond_broadcast(&pools_changed);
    pthread_mutex_unlock(&pools_mutex);
    if (!reusable && session->shell.pid)
        session_close(session);
}

void hosts_hang_up(int64_t idle_ms)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct {
        struct session *items;
        size_t count;
    } closing = {0};

    pthread_mutex_lock(&pools_mutex);
    for (struct pool *pool = pools; pool; pool = pool->next)
        while (pool->idle_count && clock_steady_ms() - pool->moved_ms >= idle_ms)
            *PUSH(&scratch, &closing) = take_idle(pool);
    pthread_mutex_unlock(&pools_mutex);
    EACH (session, &closing)
        fd_done(&session->shell.input);
    EACH (session, &closing)
        session_close(session);
}

static const char *name_of(const struct command *c)
{
    return c->name ? c->name : c->script ? "The command" : c->argv[0];
}

static bool report(struct work *w, const struct host *host, const struct command *c, enum session_end end)
{
    const char *what = name_of(c);

    if (end == SESSION_ANSWERED || end == SESSION_FLOODED)
        return true;
    const char *cause =
        end == SESSION_LOST ? "lost its connection"
        : end == SESSION_STOPPED
            ? "was cancelled"
            : arena_printf(w->arena, "did not end within %g s and was stopped", (double)c->timeout_ms / 1000);
    if (c->changes)
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "%s on %s %s, so the change may or may not have happened." NEXT
                    "Look at the target's state before trying again.",
                    what, host->name, cause);
    if (end == SESSION_STOPPED)
        return work_fail_stopped(w);
    return fail(w, end == SESSION_LOST ? ERR_UNAVAILABLE : ERR_TIMEOUT,
                "%s on %s %s." NEXT
                "The host may be overloaded or a filesystem may hang. Try again, or ask for less.",
                what, host->name, cause);
}

static bool run_in(struct work *w, const struct host *host, struct session *session, const struct command *c,
                   struct output *ret, enum session_end *ret_end)
{
    /* An idle session may have died. A read finds out by trying; what cannot be repeated must know before. */
    bool once = c->changes || c->consumer.take;

    if (session->shell.pid && (!once || session_answers(w, session))) {
        *ret_end = session_run(w, session, c, ret);
        if (*ret_end != SESSION_LOST || once)
            return report(w, host, c, *ret_end);
    }
    if (session->shell.pid)
        session_close(session);
    if (!session_open(w, host, session))
        return false;
    *ret_end = session_run(w, session, c, ret);
    return report(w, host, c, *ret_end);
}

bool host_run(struct work *w, const struct host *host, const struct command *command, struct output *ret)
{
    NO_UNWINDING;
    struct command c = *command;
    struct session session = {0};
    enum session_end end = SESSION_LOST;

    *ret = (struct output){-1, bytes_of(""), bytes_of("")};
    if (!session_is_possible(w, host))
        return false;
    if (work_stopped(w))
        return work_fail_stopped(w);
    if (c.changes && !permit_use(w, name_of(&c)))
        return false;
    c.timeout_ms = c.timeout_ms ? c.timeout_ms : 30000;
    c.limit = c.limit ? c.limit : 16 * MIB;
    struct pool *pool = enter(w, host, c.own_connection ? NULL : &session);
    if (!pool)
        return false;
    bool ran = run_in(w, host, &session, &c, ret, &end);
    leave(pool, &session, end == SESSION_ANSWERED && !c.own_connection);
    if (c.consumer.take)
        c.consumer.take(c.consumer.context, ret->out, true);
    return ran;
}

static const char *missing_program(struct arena *a, const char *errors)
{
    struct words parts = text_split(a, text_last_line(a, errors), ":");

    return parts.count >= 2 ? text_trim(a, parts.items[parts.count - 2]) : "a program";
}

bool host_fail(struct work *w, const struct host *host, const char *program, const struct output *output)
{
    const char *said = text_trim(w->arena, output->err.length ? output->err.data : output->out.data);
    bool lacks_rights = strstr(said, "Permission denied") || strstr(said, "not permitted") ||
                        strstr(said, "Access denied") || strstr(said, "authentication required");

    if (output->truncated)
        return fail(w, ERR_FAILED, "%s on %s printed more than %s." NEXT "Ask for less.", program, host->name,
                    text_size(w->arena, (int64_t)output->out.length));
    if (output->status == 127 && strstr(said, "not found"))
        return fail(w, ERR_UNSUPPORTED, "%s is not installed on %s." NEXT "Install it there to use this tool.",
                    missing_program(w->arena, said), host->name);
    if (strstr(said, "systemd-run: unrecognized option") || strstr(said, "journalctl: unrecognized option"))
        return fail(
            w, ERR_UNSUPPORTED,
            "The systemd of %s is too old: %.200s" NEXT
            "This tool needs systemd 236 or later, as from RHEL 8, SLES 15 SP3, Ubuntu 18.04 and Debian 10.",
            host->name, said);
    return fail(w, ERR_FAILED, "%s on %s failed with status %d: %.*s" NEXT "%s", program, host->name,
                output->status, (int)utf8_fit(bytes_of(said), 2000), said,
                lacks_rights ? "The account lacks the rights. Log in as root, or set sudo: true for this host."
                             : "Remove that cause, then try again.");
}

bool host_must(struct work *w, const struct host *host, const struct command *command, struct output *ret)
{
    struct output unused;

    ret = ret ? ret : &unused;
    if (!host_run(w, host, command, ret))
        return false;
    return (ret->status == 0 && (!ret->truncated || command->changes)) ||
           host_fail(w, host, name_of(command), ret);
}
