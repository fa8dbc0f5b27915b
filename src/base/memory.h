/*
 * Bounds on memory, so that a call which outgrows them fails alone.
 *
 * While a step runs under memory_bound(), what its thread takes from arenas and for JSON is counted. Nobody
 * checks the result of an allocation, so one that passes the bound does not return: the stack is unwound to
 * memory_bound(), and every SCOPED variable and arena_defer() is released as usual.
 *
 * That is sound only where nothing else is held. So the stack stays as it is while the thread holds a mutex
 * (and with that a transaction), has a pool of workers, or is within NO_UNWINDING. There the allocation is
 * granted, work_stopped() turns true, and the unwinding follows at the first allocation outside. Code that
 * takes in data there asks memory_claim() first, as buf_read() and json_parse() do.
 */
#pragma once

#include "base/work.h"

/* Once, before any thread starts. Finds the cap: the least of the RAM, the cgroup's limit and the ulimits. */
void memory_set_up(void);
/* Lowers that cap; 0 gives it back. */
void memory_limit_to(int64_t bytes);

/* Runs the step. When that passes a bound, the work fails with that cause whatever the step said. */
bool memory_bound(struct work *w, bool (*step)(void *context), void *context, bool *ret_exceeded);
/* For a step that must reach its end. It is counted, so that others give way, and never stopped. */
bool memory_count(struct work *w, bool (*step)(void *context), void *context);
/* Whether the step on this thread has passed its bound. */
bool memory_exceeded(void);
/* Whether there is room for that much more. Outside a step, it counts against the arena until that ends. */
bool memory_claim(struct arena *a, size_t bytes);

/* Until the end of the block. For a process, a handle or anything else that only later code releases. */
#define NO_UNWINDING SCOPED(unwinding_allow_at) __attribute__((unused)) int unwinding_held = unwinding_forbid()
int unwinding_forbid(void);
void unwinding_allow(void);

static inline void unwinding_allow_at(const int *held)
{
    (void)held;
    unwinding_allow();
}

/* Threads count too. One that is `needed` is counted even when there is no room. */
bool memory_add_thread(bool needed);
void memory_remove_threads(int count);
int64_t memory_thread_limit(void);
size_t memory_stack_bytes(void);

/* For the allocators. */
/* Unwinds, where it may, when there is no room for that much more. */
void memory_check(size_t bytes);
void memory_note_taken(void *block);
void memory_note_freed(void *block);
/* The system has refused memory. Returns only when the stack cannot be unwound. */
void memory_ran_out(void);
void memory_release(struct arena *a);
