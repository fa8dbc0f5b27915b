#include "base/workers.h"

#include "base/memory.h"

#include <pthread.h>

struct task {
    struct task *next;
    void (*run)(void *);
    void *argument;
};

struct workers {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct task *first, **last;
    size_t unfinished, queue_limit;
    int started, thread_limit;
    bool ending;
    pthread_t threads[];
};

static void *work(void *argument)
{
    struct workers *pool = argument;

    pthread_mutex_lock(&pool->mutex);
    while (pool->first || !pool->ending) {
        struct task *task = pool->first;

        if (!task) {
            pthread_cond_wait(&pool->changed, &pool->mutex);
            continue;
        }
        if (!(pool->first = task->next))
            pool->last = &pool->first;
        pthread_mutex_unlock(&pool->mutex);
        task->run(task->argument);
        free(task);
        pthread_mutex_lock(&pool->mutex);
        pool->unfinished--;
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

struct workers *workers_new(int thread_limit, size_t queue_limit)
{
    struct workers *pool = calloc(1, sizeof *pool + (size_t)thread_limit * sizeof(pthread_t));

    if (!pool)
        abort();
    /* The tasks use the memory of the thread that gave them. */
    unwinding_forbid();
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->last = &pool->first;
    pool->thread_limit = thread_limit;
    pool->queue_limit = queue_limit;
    return pool;
}

static void start_thread(struct workers *pool)
{
    pthread_attr_t attributes;

    /* A pool with one thread is slow, but one with none would drop its tasks. */
    if (!memory_add_thread(pool->started == 0))
        return;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, memory_stack_bytes());
    if (pthread_create(&pool->threads[pool->started], &attributes, work, pool) == 0)
        pool->started++;
    else
        memory_remove_threads(1);
    pthread_attr_destroy(&attributes);
}

bool workers_submit(struct workers *pool, void (*run)(void *), void *argument)
{
    struct task *task = NULL;

    pthread_mutex_lock(&pool->mutex);
    if (pool->unfinished >= (size_t)pool->started && pool->started < pool->thread_limit)
        start_thread(pool);
    if (pool->started && pool->unfinished < pool->queue_limit + (size_t)pool->started &&
        (task = malloc(sizeof *task))) {
        *task = (struct task){NULL, run, argument};
        *pool->last = task;
        pool->last = &task->next;
        pool->unfinished++;
        pthread_cond_signal(&pool->changed);
    }
    pthread_mutex_unlock(&pool->mutex);
    return task != NULL;
}

bool workers_busy(struct workers *pool)
{
    pthread_mutex_lock(&pool->mutex);
    bool busy = pool->unfinished > 0;
    pthread_mutex_unlock(&pool->mutex);
    return busy;
}

void workers_end(struct workers *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->ending = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    memory_remove_threads(pool->started);
    free(pool);
    unwinding_allow();
}
