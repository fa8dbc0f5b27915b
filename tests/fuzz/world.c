#include "world.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/workers.h"

#include <netdb.h>

/* No reply may keep a call asking for ever. */
#define REQUEST_LIMIT 5000

struct world world;

static struct bytes with_nuls(struct arena *a, struct bytes text)
{
    struct buf plain = {a};

    for (size_t at = 0; at < text.length; at++) {
        bool is_nul = text.data[at] == '\\' && text.data[at + 1] == '0';

        buf_char(&plain, (char)(is_nul ? '\0' : text.data[at]));
        at += is_nul;
    }
    return buf_bytes(&plain);
}

static void add_part(struct arena *a, struct bytes text, int changes)
{
    static const char *const kinds[] = {"call", "preview", "file", "run", "http", "grpc"};
    struct bytes head = bytes_of(fuzz_cut(a, &text, "\n"));
    const char *name = fuzz_cut(a, &head, " ");

    for (enum part_kind kind = 0; kind < COUNT(kinds); kind++)
        if (text_is(name, kinds[kind])) {
            int status = kind >= PART_RUN ? (int)(text_int(fuzz_cut(a, &head, " ")) & 1023) : 0;

            *PUSH(a, &world.parts) = (struct part){kind, status, changes, head.data, with_nuls(a, text)};
        }
}

static const char *next_part(struct bytes text)
{
    const char *at = text.data, *end = at + text.length;

    while ((at = memmem(at, (size_t)(end - at), "\n@", 2)) && !islower((unsigned char)at[2]))
        at++;
    return at;
}

void world_begin(struct arena *a, struct bytes text)
{
    int changes = 0;

    world = (struct world){a, .clock_ms = world.clock_ms + 86400000};
    for (fuzz_cut(a, &text, "@"); text.length;) {
        const char *next = next_part(text);
        size_t length = next ? (size_t)(next + 1 - text.data) : text.length;

        changes += text_starts(text.data, "then\n");
        add_part(a, (struct bytes){text.data, length}, changes);
        text = (struct bytes){text.data + length + !!next, text.length - length - !!next};
    }
}

static bool fits(const struct part *part, const char *request)
{
    return part->kind == PART_FILE   ? text_is(request, part->key)
           : part->kind == PART_HTTP ? text_matches(request, part->key)
                                     : strstr(request, part->key) != NULL;
}

const struct part *world_part(enum part_kind kind, const char *request)
{
    for (size_t at = world.parts.count; at--;) {
        const struct part *part = &world.parts.items[at];

        if (part->kind == kind && part->changes <= world.changes && fits(part, request))
            return part;
    }
    return NULL;
}

const struct part *world_ask(enum part_kind kind, const char *request)
{
    const struct part *part = world_part(kind, request);

    MUST(world.requests++ < REQUEST_LIMIT);
    world_trace(part ? "answered" : "unanswered", request);
    return part;
}

void world_trace(const char *what, const char *text)
{
    if (fuzz_traces)
        printf("%s: %s\n", what, text);
}

WRAP(clock_steady_ms);
int64_t __wrap_clock_steady_ms(void)
{
    return world.clock_ms;
}

/* Nothing waits, and a long wait soon meets its deadline. */
WRAP(clock_sleep_ms);
void __wrap_clock_sleep_ms(int64_t ms)
{
    world.clock_ms += ++world.sleeps > 20 ? 3600000 : ms;
}

/* A seed can spell out the long ones, which mark the end of a reply. */
WRAP(random_hex);
const char *__wrap_random_hex(struct arena *a, size_t bytes)
{
    return world.arena
               ? arena_printf(a, "%0*x", (int)bytes * 2, 0xf00d01 + (bytes < 12 ? world.names_drawn++ : 0))
               : __real_random_hex(a, bytes);
}

/* The world has no lock, and a run must repeat itself. So every pool is full, and its caller does the work. */
WRAP(workers_submit);
bool __wrap_workers_submit(struct workers *pool, void (*run)(void *), void *task)
{
    return !world.arena && __real_workers_submit(pool, run, task);
}

WRAP(getaddrinfo);
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **ret)
{
    struct addrinfo numeric = *hints;

    numeric.ai_flags |= AI_NUMERICHOST;
    return __real_getaddrinfo(name, service, &numeric, ret);
}
