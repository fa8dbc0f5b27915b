#include "base/arena.h"

#include "base/memory.h"

struct arena_block {
    struct arena_block *next;
    max_align_t bytes[];
};

struct arena_release {
    struct arena_release *next;
    void (*release)(void *);
    void *thing;
};

/* Under AddressSanitizer each allocation is its own block, so that overruns show. */
#ifdef __SANITIZE_ADDRESS__
#define SHARED_BLOCK_BYTES 0
#else
#define SHARED_BLOCK_BYTES (8 * KIB)
#endif

static char *block_new(struct arena *a, size_t bytes)
{
    memory_check(bytes);
    struct arena_block *block = bytes < SIZE_MAX / 2 ? calloc(1, sizeof *block + bytes) : NULL;
    if (!block) {
        memory_ran_out();
        fputs("opsgate: out of memory\n", stderr);
        abort();
    }
    memory_note_taken(block);
    block->next = a->blocks;
    a->blocks = block;
    return (char *)block->bytes;
}

void *arena_alloc(struct arena *a, size_t bytes)
{
    if (bytes + 1 > SHARED_BLOCK_BYTES / 4)
        return block_new(a, bytes);
    bytes = (bytes | (_Alignof(max_align_t) - 1)) + 1;
    if (bytes > a->free_bytes) {
        a->free_at = block_new(a, SHARED_BLOCK_BYTES);
        a->free_bytes = SHARED_BLOCK_BYTES;
    }
    a->free_at += bytes;
    a->free_bytes -= bytes;
    return a->free_at - bytes;
}

void *arena_enlarge(struct arena *a, void *memory, size_t old_bytes, size_t bytes)
{
    struct arena_block **place = &a->blocks;

    while (*place && (void *)(*place)->bytes != memory)
        place = &(*place)->next;
    if (!*place || old_bytes <= SHARED_BLOCK_BYTES)
        return old_bytes ? memcpy(arena_alloc(a, bytes), memory, old_bytes) : arena_alloc(a, bytes);
    memory_note_freed(*place);
    struct arena_block *larger = realloc(*place, sizeof *larger + bytes);
    if (larger)
        *place = larger;
    memory_note_taken(*place);
    if (!larger)
        memory_ran_out();
    return larger ? larger->bytes : NULL;
}

char *arena_strndup(struct arena *a, const char *text, size_t length)
{
    char *copy = arena_alloc(a, length + 1);

    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *a, const char *text)
{
    return text ? arena_strndup(a, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *a, const char *format, va_list arguments)
{
    char small[256];
    va_list again;

    va_copy(again, arguments);
    int needed = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    size_t length = needed > 0 ? (size_t)needed : 0;
    if (length < sizeof small)
        return arena_strndup(a, small, length);
    char *text = arena_alloc(a, length + 1);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *arena_printf(struct arena *a, const char *format, ...)
{
    return FORMATTED(a, format);
}

void *arena_grow(struct arena *a, void *items, size_t count, size_t item_bytes)
{
    bool full = !items || count == 0 || (count >= 4 && (count & (count - 1)) == 0);

    if (!full) {
        memset((char *)items + count * item_bytes, 0, item_bytes);
        return items;
    }
    void *larger = arena_alloc(a, MAX(4, count * 2) * item_bytes);
    return items ? memcpy(larger, items, count * item_bytes) : larger;
}

void arena_defer(struct arena *a, void (*release)(void *), void *thing)
{
    NO_UNWINDING;
    struct arena_release *entry = NEW(a, struct arena_release);

    *entry = (struct arena_release){a->releases, release, thing};
    a->releases = entry;
}

void arena_done(struct arena *a)
{
    if (!a->blocks && !a->counted_bytes && !a->has_right_of_way)
        return;
    NO_UNWINDING;
    for (struct arena_release *entry = a->releases; entry; entry = entry->next)
        entry->release(entry->thing);
    for (struct arena_block *block = a->blocks, *next; block; block = next) {
        next = block->next;
        memory_note_freed(block);
        free(block);
    }
    memory_release(a);
    *a = (struct arena){0};
}
