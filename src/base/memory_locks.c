/*
 * No stack is unwound past a held mutex: see base/memory.h. The linker sends our calls of these functions
 * here (base/build.cmake), so that this holds for every mutex without anyone having to think of it.
 */
#include "base/memory.h"

#include <pthread.h>

#define WRAP(name, ...) \
    int real_##name(__VA_ARGS__) __asm__("__real_pthread_" #name); \
    int counted_##name(__VA_ARGS__) __asm__("__wrap_pthread_" #name); \
    int counted_##name(__VA_ARGS__)

static int count_if_taken(int error)
{
    if (!error)
        unwinding_forbid();
    return error;
}

WRAP(mutex_lock, pthread_mutex_t *mutex)
{
    return count_if_taken(real_mutex_lock(mutex));
}

WRAP(mutex_trylock, pthread_mutex_t *mutex)
{
    return count_if_taken(real_mutex_trylock(mutex));
}

WRAP(mutex_timedlock, pthread_mutex_t *mutex, const struct timespec *end)
{
    return count_if_taken(real_mutex_timedlock(mutex, end));
}

WRAP(mutex_clocklock, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *end)
{
    return count_if_taken(real_mutex_clocklock(mutex, clock, end));
}

WRAP(mutex_unlock, pthread_mutex_t *mutex)
{
    unwinding_allow();
    return real_mutex_unlock(mutex);
}

WRAP(once, pthread_once_t *once, void (*run)(void))
{
    NO_UNWINDING;

    return real_once(once, run);
}
