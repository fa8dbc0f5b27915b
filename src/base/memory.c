#include "base/memory.h"

#include "base/json.h"
#include "base/memory_cap.h"

#include <malloc.h>
#include <setjmp.h>
#include <unwind.h>

#define CALL_LIMIT ((int64_t)(1024 * MIB))
/* A call up to this size goes on when larger ones have to give way. */
#define SMALL_CALL ((int64_t)(2 * MIB))
/* Threads tell each other of their use in steps of this size. */
#define REPORT_STEP ((int64_t)(64 * KIB))

enum excess { EXCESS_NONE, EXCESS_OWN, EXCESS_SHARED };

struct meter {
    struct arena *arena;
    int64_t unreported;
    int holds_outside; /* they are released outside too, so they do not count */
    bool enforced, unwinding;
    enum excess excess;
    struct _Unwind_Exception exception;
    jmp_buf start;
};

static _Thread_local struct meter *meter;
static _Thread_local int holds;

static struct memory_cap found = {INT64_MAX / 8};
static _Atomic int64_t cap = INT64_MAX / 8, used_by_calls, threads;
/* Whether some call has the right of way. Else large calls that met would all fail, and none would finish. */
static atomic_bool right_of_way_taken;

static int64_t call_bound(void)
{
    return MIN(cap / 3, CALL_LIMIT);
}

size_t memory_stack_bytes(void)
{
    return found.of_address_space ? MIB : 2 * MIB;
}

/* Most of a stack is never touched, which only a limit on the address space does not care about. */
static int64_t thread_cost(void)
{
    return (int64_t)(found.of_address_space ? memory_stack_bytes() : 256 * KIB);
}

int64_t memory_thread_limit(void)
{
    return cap / 16 * 5 / thread_cost();
}

/* Three eighths of the cap stay for the program, its libraries, its children and what is not counted. */
static bool fits_in_all(int64_t more)
{
    return used_by_calls + threads * thread_cost() + more <= cap / 8 * 5;
}

bool memory_add_thread(bool needed)
{
    if (!needed && (threads >= memory_thread_limit() || !fits_in_all(thread_cost())))
        return false;
    threads++;
    return true;
}

void memory_remove_threads(int count)
{
    threads -= count;
}

static enum excess excess_of(struct arena *a, int64_t more)
{
    int64_t own = a->counted_bytes + more;

    if (own > call_bound())
        return EXCESS_OWN;
    if (own <= REPORT_STEP)
        return EXCESS_NONE;
    if (!fits_in_all(more))
        return EXCESS_SHARED;
    if (own <= SMALL_CALL || used_by_calls + more <= cap / 4 || a->has_right_of_way)
        return EXCESS_NONE;
    a->has_right_of_way = !atomic_exchange(&right_of_way_taken, true);
    return a->has_right_of_way ? EXCESS_NONE : EXCESS_SHARED;
}

static void count_against(struct arena *a, int64_t bytes)
{
    bytes = MAX(bytes, -a->counted_bytes);
    a->counted_bytes += bytes;
    used_by_calls += bytes;
}

void memory_release(struct arena *a)
{
    if (!a->counted_bytes && !a->has_right_of_way)
        return;
    /* malloc would keep the pages of small objects, and a cgroup would go on counting them. */
    if (a->counted_bytes > cap / 16)
        malloc_trim(0);
    used_by_calls -= a->counted_bytes;
    if (a->has_right_of_way)
        right_of_way_taken = false;
}

static void note(int64_t bytes)
{
    meter->unreported += bytes;
    if (meter->unreported > -REPORT_STEP && meter->unreported < REPORT_STEP)
        return;
    if (bytes > 0 && meter->enforced && !meter->excess)
        meter->excess = excess_of(meter->arena, meter->unreported);
    count_against(meter->arena, meter->unreported);
    meter->unreported = 0;
}

void memory_note_taken(void *block)
{
    if (meter)
        note((int64_t)(malloc_usable_size(block) + sizeof(size_t)));
}

void memory_note_freed(void *block)
{
    if (meter && block)
        note(-(int64_t)(malloc_usable_size(block) + sizeof(size_t)));
}

bool memory_exceeded(void)
{
    return meter && meter->excess;
}

bool memory_claim(struct arena *a, size_t bytes)
{
    int64_t more = (int64_t)MIN(bytes, (size_t)INT64_MAX / 8);

    if (meter) {
        if (meter->enforced && !meter->excess && more >= REPORT_STEP)
            meter->excess = excess_of(meter->arena, more);
        return !meter->excess;
    }
    if (excess_of(a, more))
        return false;
    count_against(a, more);
    return true;
}

int unwinding_forbid(void)
{
    return ++holds;
}

void unwinding_allow(void)
{
    holds--;
}

static _Unwind_Reason_Code pass_frame(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                      struct _Unwind_Exception *exception, struct _Unwind_Context *frame,
                                      void *context)
{
    (void)version, (void)actions, (void)kind, (void)exception, (void)frame, (void)context;
    return _URC_NO_REASON;
}

/* As pthread_exit() does it. The unwinding ends in land(). */
__attribute__((noreturn, noinline)) static void unwind(void)
{
    meter->unwinding = true;
    _Unwind_ForcedUnwind(&meter->exception, pass_frame, NULL);
    abort();
}

void memory_check(size_t bytes)
{
    if (meter && !memory_claim(meter->arena, bytes) && holds == meter->holds_outside && !meter->unwinding)
        unwind();
}

static void note_refusal(void)
{
    if (meter && meter->enforced && !meter->excess)
        meter->excess = EXCESS_SHARED;
}

void memory_ran_out(void)
{
    note_refusal();
    memory_check(0);
}

static void land(struct meter **own)
{
    if ((*own)->unwinding)
        longjmp((*own)->start, 1);
}

__attribute__((noinline)) static bool enter(bool (*step)(void *), void *context)
{
    SCOPED(land) __attribute__((unused)) struct meter *own = meter;

    return step(context);
}

__attribute__((noinline)) static bool run_to_any_end(bool (*step)(void *), void *context)
{
    if (setjmp(meter->start))
        return false;
    return enter(step, context);
}

static bool run_metered(struct meter *own, bool (*step)(void *), void *context)
{
    struct meter *outer = meter;

    meter = own;
    bool done = run_to_any_end(step, context);
    meter = outer;
    count_against(own->arena, own->unreported);
    return done;
}

bool memory_count(struct work *w, bool (*step)(void *), void *context)
{
    return run_metered(&(struct meter){w->arena}, step, context);
}

bool memory_bound(struct work *w, bool (*step)(void *), void *context, bool *ret_exceeded)
{
    struct meter own = {w->arena, .holds_outside = holds, .enforced = true};
    bool done = run_metered(&own, step, context);

    *ret_exceeded = own.excess != EXCESS_NONE;
    if (own.excess == EXCESS_OWN)
        return fail(w, ERR_FAILED,
                    "This call needs more than the %s of memory that one call may use, so it was stopped. "
                    "It changed nothing." NEXT "Ask for less at a time, such as a subfolder or fewer lines.",
                    text_size(w->arena, call_bound()));
    if (own.excess == EXCESS_SHARED)
        return fail(w, ERR_UNAVAILABLE,
                    "Other calls are using the memory that this one needs, so it was stopped. It changed "
                    "nothing." NEXT "Try again in a moment, or ask for less at a time.");
    return done;
}

/* These never unwind, since jansson is halfway through something when it calls them. */
static void *take_for_json(size_t bytes)
{
    void *block = malloc(bytes);

    if (block)
        memory_note_taken(block);
    else
        note_refusal();
    return block;
}

static void free_for_json(void *block)
{
    memory_note_freed(block);
    free(block);
}

void memory_set_up(void)
{
    found = memory_cap_find("");
    cap = found.bytes;
    json_set_alloc_funcs(take_for_json, free_for_json);
    /* Each further heap reserves 64 MiB of addresses. */
    if (found.of_address_space)
        mallopt(M_ARENA_MAX, 1);
    /* Eight heaps for each core would only spread the same memory thinner. */
    else
        mallopt(M_ARENA_MAX, (int)sysconf(_SC_NPROCESSORS_ONLN));
    /* Left alone, this threshold rises to 32 MiB, and freed blocks below it stay with the process. */
    if (found.bytes < 2 * CALL_LIMIT)
        mallopt(M_MMAP_THRESHOLD, 256 * KIB);
}

void memory_limit_to(int64_t bytes)
{
    cap = bytes ? MIN(bytes, found.bytes) : found.bytes;
}
