/* libmicrohttpd's own time-out restarts with every byte, so it would let a request trickle in for ever. */
#include "base/clock.h"
#include "http/server.h"
#include "store/tokens.h"

#include <poll.h>
#include <sys/queue.h>

struct connection {
    TAILQ_ENTRY(connection) place;
    int fd;
    _Atomic int64_t deadline_ms;
    char *principal;
    bool cut;
    struct token_lease lease;
};

struct connections {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, connection) list; /* the oldest first */
    int64_t count;                 /* without those that were cut */
};

struct connections *connections_new(struct arena *a)
{
    struct connections *all = NEW(a, struct connections);

    pthread_mutex_init(&all->mutex, NULL);
    TAILQ_INIT(&all->list);
    return all;
}

/* Its thread sees the end of the stream, and closes it. */
static void cut(struct connections *all, struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    connection->cut = true;
    all->count--;
}

struct connection *connection_add(struct connections *all, int fd, int64_t limit, int64_t within_ms)
{
    struct connection *added = calloc(1, sizeof *added);

    if (!added)
        abort();
    added->fd = fd;
    connection_expect(added, within_ms);
    pthread_mutex_lock(&all->mutex);
    TAILQ_INSERT_TAIL(&all->list, added, place);
    all->count++;
    for (struct connection *one = TAILQ_FIRST(&all->list); one && all->count > limit;
         one = TAILQ_NEXT(one, place))
        if (!one->principal && !one->cut)
            cut(all, one);
    pthread_mutex_unlock(&all->mutex);
    return added;
}

void connection_remove(struct connections *all, struct connection *connection)
{
    pthread_mutex_lock(&all->mutex);
    TAILQ_REMOVE(&all->list, connection, place);
    all->count -= !connection->cut;
    pthread_mutex_unlock(&all->mutex);
    arena_done(&connection->lease.arena);
    free(connection->principal);
    free(connection);
}

struct token_lease *connection_lease(struct connection *connection)
{
    return &connection->lease;
}

void connection_expect(struct connection *connection, int64_t within_ms)
{
    connection->deadline_ms = within_ms ? clock_steady_ms() + within_ms : INT64_MAX;
}

int64_t connection_suspend_deadline(struct connection *connection)
{
    int64_t left_ms = atomic_exchange(&connection->deadline_ms, INT64_MAX) - clock_steady_ms();

    return MAX(left_ms, 1);
}

bool connection_claim(struct connections *all, struct connection *connection, const char *principal,
                      int64_t limit)
{
    int64_t held = 0;

    /* Only its own thread writes this field. */
    if (text_is(connection->principal, principal))
        return true;
    pthread_mutex_lock(&all->mutex);
    for (const struct connection *one = TAILQ_FIRST(&all->list); one; one = TAILQ_NEXT(one, place))
        held += !one->cut && text_is(one->principal, principal);
    if (held < limit) {
        free(connection->principal);
        connection->principal = strdup(principal);
    }
    pthread_mutex_unlock(&all->mutex);
    return held < limit;
}

bool connection_is_gone(const struct connection *connection)
{
    return poll(&(struct pollfd){connection->fd, POLLRDHUP}, 1, 0) > 0;
}

void connections_cut_overdue(struct connections *all)
{
    int64_t now = clock_steady_ms();

    pthread_mutex_lock(&all->mutex);
    for (struct connection *one = TAILQ_FIRST(&all->list); one; one = TAILQ_NEXT(one, place))
        if (!one->cut && one->deadline_ms < now)
            cut(all, one);
    pthread_mutex_unlock(&all->mutex);
}

int64_t connections_count(struct connections *all)
{
    pthread_mutex_lock(&all->mutex);
    int64_t count = all->count;
    pthread_mutex_unlock(&all->mutex);
    return count;
}
