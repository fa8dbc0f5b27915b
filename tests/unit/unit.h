/* cmocka, an arena for each test, and a seeded generator for property tests. */
#pragma once

#include "base/json.h"
#include "base/system/fs.h"

#include <setjmp.h>

/* cmocka needs the headers above, and has a fail() of its own. */
#include <cmocka.h>
#undef fail

#define TEST(name) \
    static void name##_in(struct arena *a); \
    static void name(void **state) \
    { \
        static struct arena arena; \
        (void)state; \
        name##_in(&arena); \
        arena_done(&arena); \
    } \
    static void name##_in(struct arena *a __attribute__((unused)))

static inline void remove_folder(void *folder)
{
    fs_remove_tree(folder);
}

/* It goes when the arena ends. */
static inline const char *scratch_folder(struct arena *a)
{
    char *folder = mkdtemp(arena_strdup(a, "/tmp/opsgate-unit-XXXXXX"));

    assert_non_null(folder);
    arena_defer(a, remove_folder, folder);
    return folder;
}

static inline size_t draw(size_t below)
{
    static uint64_t state = 0x6f70736761746531;

    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % below;
}

/* Up to `most` of the pieces, joined. */
static inline const char *draw_text(struct arena *a, const char *const pieces[], size_t most)
{
    struct words all = words_of(a, pieces);
    struct buf text = {a};

    for (size_t left = draw(most + 1); left && all.count; left--)
        buf_add(&text, all.items[draw(all.count)]);
    return buf_text(&text);
}
