/* Many callers, one commit: the first to arrive writes for all who come while it waits for the database. */
#include "base/memory.h"
#include "store/engine/sql.h"

#include <pthread.h>
#include <semaphore.h>

struct waiter {
    struct waiter *next;
    struct work *w; /* its thread is asleep, so the leader may use it */
    struct write write;
    bool written, failed; /* neither: it must try alone */
    sem_t done;
};

struct batches {
    pthread_mutex_t mutex;
    struct waiter *first, **last;
};

struct batches *batches_new(struct arena *a)
{
    struct batches *batches = NEW(a, struct batches);

    *batches = (struct batches){PTHREAD_MUTEX_INITIALIZER, NULL, &batches->first};
    return batches;
}

static bool join_as_leader(struct batches *batches, struct waiter *waiter)
{
    pthread_mutex_lock(&batches->mutex);
    bool leads = !batches->first;
    *batches->last = waiter;
    batches->last = &waiter->next;
    pthread_mutex_unlock(&batches->mutex);
    return leads;
}

/* The next to arrive leads the next batch. */
static void close_batch(struct batches *batches)
{
    pthread_mutex_lock(&batches->mutex);
    batches->first = NULL;
    batches->last = &batches->first;
    pthread_mutex_unlock(&batches->mutex);
}

static bool write_batch(struct work *w, struct store *s, struct waiter *first)
{
    SCOPED(transaction_done) struct transaction t = {0};
    bool begun = transaction_begin(&t, w, s, WRITTEN);

    close_batch(store_batches(s));
    for (struct waiter *one = first; begun && one; one = one->next)
        if (!one->write.run(&(struct work){one->w->arena}, s, one->write.data))
            return false;
    return begun && transaction_commit(&t);
}

static bool write_alone(struct work *w, struct store *s, struct write write)
{
    SCOPED(transaction_done) struct transaction t = {0};

    return transaction_begin(&t, w, s, WRITTEN) && write.run(w, s, write.data) && transaction_commit(&t);
}

static void lead(struct store *s, struct waiter *self)
{
    struct work shared = {self->w->arena};

    self->written = write_batch(&shared, s, self);
    self->failed = shared.failure.code != ERR_NONE;
    if (self->failed)
        self->w->failure = shared.failure;
    for (struct waiter *one = self->next, *next; one; one = next) {
        next = one->next;
        one->written = self->written;
        sem_post(&one->done);
    }
}

bool sql_write(struct work *w, struct store *s, struct write write)
{
    /* A leader that left would strand those who sleep behind it. */
    NO_UNWINDING;
    struct waiter self = {NULL, w, write};

    if (store_in_transaction(s))
        return write_alone(w, s, write);
    sem_init(&self.done, 0, 0);
    if (join_as_leader(store_batches(s), &self))
        lead(s, &self);
    else
        while (sem_wait(&self.done) < 0 && errno == EINTR)
            ;
    sem_destroy(&self.done);
    /* A batch that failed was rolled back whole. Alone, each learns its own cause. */
    return self.written || (!self.failed && write_alone(w, s, write));
}
