#include "base/clock.h"
#include "base/digest.h"
#include "http/server.h"
#include "mcp/server.h"

#include <search.h>
#include <sys/queue.h>

/* Few clients end their sessions, so the oldest go. Their clients get 404, and begin anew. */
#define PER_PRINCIPAL 1000
#define IDLE_MS (7 * DAY_MS)

struct session {
    struct mcp_session mcp; /* first, so that one converts to the other */
    TAILQ_ENTRY(session) place;
    struct sessions *all;
    int users; /* being in the list counts as one */
    bool listed;
    int64_t used_ms;
    char id[33];
    char principal[];
};

struct sessions {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, session) list; /* the last used first */
    void *by_id;                /* a search tree of the same */
};

static int compare_ids(const void *one, const void *other)
{
    return strcmp(((const struct session *)one)->id, ((const struct session *)other)->id);
}

static void unlist(struct session *session)
{
    TAILQ_REMOVE(&session->all->list, session, place);
    tdelete(session, &session->all->by_id, compare_ids);
    session->listed = false;
    if (--session->users == 0)
        free(session);
}

static void free_sessions(void *sessions)
{
    tdestroy(((struct sessions *)sessions)->by_id, free);
}

struct sessions *sessions_new(struct arena *a)
{
    struct sessions *all = NEW(a, struct sessions);

    pthread_mutex_init(&all->mutex, NULL);
    TAILQ_INIT(&all->list);
    arena_defer(a, free_sessions, all);
    return all;
}

const char *sessions_add(struct arena *a, struct sessions *all, const char *principal,
                         const struct mcp_session *agreed)
{
    struct session *added = calloc(1, sizeof *added + strlen(principal) + 1);
    const char *id = random_hex(a, sizeof added->id / 2);
    int64_t now = clock_steady_ms(), held = 0;

    if (!added)
        abort();
    *added = (struct session){.all = all, .users = 1, .listed = true, .used_ms = now};
    mcp_session_init(&added->mcp);
    added->mcp.revision = agreed->revision;
    memcpy(added->id, id, sizeof added->id);
    memcpy(added->principal, principal, strlen(principal) + 1);
    pthread_mutex_lock(&all->mutex);
    for (struct session *one = TAILQ_FIRST(&all->list), *next; one; one = next) {
        next = TAILQ_NEXT(one, place);
        if (now - one->used_ms > IDLE_MS || (text_is(one->principal, principal) && ++held >= PER_PRINCIPAL))
            unlist(one);
    }
    TAILQ_INSERT_HEAD(&all->list, added, place);
    if (!tsearch(added, &all->by_id, compare_ids))
        abort();
    pthread_mutex_unlock(&all->mutex);
    return id;
}

static void release(void *held)
{
    struct session *session = held;
    struct sessions *all = session->all;

    pthread_mutex_lock(&all->mutex);
    if (--session->users == 0)
        free(session);
    pthread_mutex_unlock(&all->mutex);
}

struct mcp_session *sessions_hold(struct arena *a, struct sessions *all, const char *principal, const char *id)
{
    struct session wanted;

    if (snprintf(wanted.id, sizeof wanted.id, "%s", id) != sizeof wanted.id - 1)
        return NULL;
    pthread_mutex_lock(&all->mutex);
    struct session **found = tfind(&wanted, &all->by_id, compare_ids);
    struct session *one = found && text_is((*found)->principal, principal) ? *found : NULL;
    if (one) {
        one->users++;
        one->used_ms = clock_steady_ms();
        TAILQ_REMOVE(&all->list, one, place);
        TAILQ_INSERT_HEAD(&all->list, one, place);
        arena_defer(a, release, one);
    }
    pthread_mutex_unlock(&all->mutex);
    return (struct mcp_session *)one;
}

void sessions_end(struct mcp_session *mcp)
{
    struct session *session = (struct session *)mcp;
    struct sessions *all = session->all;

    mcp_session_close(mcp);
    pthread_mutex_lock(&all->mutex);
    if (session->listed)
        unlist(session);
    pthread_mutex_unlock(&all->mutex);
}
