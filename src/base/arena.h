/* Memory that is released all at once. base/memory.h says what happens when a call takes too much. */
#pragma once

#include "base/common.h"

struct arena {
    struct arena_block *blocks;
    struct arena_release *releases;
    char *free_at;
    size_t free_bytes;
    int64_t counted_bytes; /* these two belong to base/memory.c */
    bool has_right_of_way;
};

/* Zeroed, and never NULL. */
void *arena_alloc(struct arena *a, size_t bytes) __attribute__((returns_nonnull));
char *arena_strndup(struct arena *a, const char *text, size_t length) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *arena_strdup(struct arena *a, const char *text);
char *arena_printf(struct arena *a, const char *format, ...) PRINTF(2) __attribute__((returns_nonnull));
char *arena_vprintf(struct arena *a, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));
/* Enlarges an allocation, whose old address ends here. The new part is not zeroed. NULL without memory. */
void *arena_enlarge(struct arena *a, void *memory, size_t old_bytes, size_t bytes);
/* Calls `release(thing)` when the arena ends, last registered first. */
void arena_defer(struct arena *a, void (*release)(void *), void *thing);
void arena_done(struct arena *a);

/* Room for one more item after `count`. Only for arrays that grew through this function from empty. */
void *arena_grow(struct arena *a, void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* In a function whose last parameters are `format, ...`: the formatted text. */
#define FORMATTED(a, format) \
    ({ \
        va_list formatted_arguments; \
        va_start(formatted_arguments, format); \
        char *formatted = arena_vprintf(a, format, formatted_arguments); \
        va_end(formatted_arguments); \
        formatted; \
    })

#define NEW(a, type) ((type *)arena_alloc(a, sizeof(type)))

/* Appends a zeroed item to any struct with `items` and `count`, and gives its address. */
#define PUSH(a, list) \
    ((list)->items = arena_grow(a, (void *)(list)->items, (list)->count, sizeof(__typeof__(*(list)->items))), \
     &(list)->items[(list)->count++])

#define EACH(item, list) \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)

/* The first item for which `test` holds, or NULL. Like the two below, it tests no further item. */
#define FIND(item, list, test) \
    ({ \
        __typeof__(*(list)->items) *item##_found = NULL; \
        EACH (item, list) \
            if (test) { \
                item##_found = item; \
                break; \
            } \
        item##_found; \
    })
#define ANY(item, list, test) (FIND(item, list, test) != NULL)
#define ALL(item, list, test) (!ANY(item, list, !(test)))

/* qsort() must not get the NULL of an empty list. */
#define SORT(list, order) \
    ((list)->count ? qsort((void *)(list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), order) \
                   : (void)0)
