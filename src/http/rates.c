/* A bucket for each principal, which holds a minute's requests and drains evenly. */
#include "base/clock.h"
#include "http/server.h"

#define WINDOW_MS 60000.0
#define CHAINS 1024

struct bucket {
    struct bucket *next;
    double empty_at_ms;
    char principal[];
};

struct rates {
    pthread_mutex_t mutex;
    struct bucket *chains[CHAINS];
};

static void free_buckets(void *rates)
{
    for (size_t chain = 0; chain < CHAINS; chain++)
        for (struct bucket *one = ((struct rates *)rates)->chains[chain], *next; one; one = next) {
            next = one->next;
            free(one);
        }
}

struct rates *rates_new(struct arena *a)
{
    struct rates *all = NEW(a, struct rates);

    pthread_mutex_init(&all->mutex, NULL);
    arena_defer(a, free_buckets, all);
    return all;
}

static size_t chain_of(const char *principal)
{
    size_t hash = 0;

    for (; *principal; principal++)
        hash = hash * 31 + (unsigned char)*principal;
    return hash % CHAINS;
}

/* Drops the empty buckets that it passes, so principals that have gone do not pile up. */
static struct bucket *bucket_for(struct rates *all, const char *principal, double now)
{
    struct bucket **place = &all->chains[chain_of(principal)], *one;

    while ((one = *place) && !text_is(one->principal, principal)) {
        if (one->empty_at_ms > now) {
            place = &one->next;
            continue;
        }
        *place = one->next;
        free(one);
    }
    if (one)
        return one;
    if (!(one = calloc(1, sizeof *one + strlen(principal) + 1)))
        abort();
    memcpy(one->principal, principal, strlen(principal) + 1);
    return *place = one;
}

int64_t rates_take(struct rates *all, const char *principal, int64_t per_minute)
{
    double now = (double)clock_steady_ms();

    pthread_mutex_lock(&all->mutex);
    struct bucket *bucket = bucket_for(all, principal, now);
    double empty_at = MAX(bucket->empty_at_ms, now) + WINDOW_MS / (double)per_minute;
    double excess_ms = empty_at - now - WINDOW_MS;
    bool fits = excess_ms < 0.001;
    if (fits)
        bucket->empty_at_ms = empty_at;
    pthread_mutex_unlock(&all->mutex);
    return fits ? 0 : (int64_t)(excess_ms / 1000) + 1;
}
