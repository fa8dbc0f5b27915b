#include "base/formats/ranges.h"

#include <setjmp.h>

#include <cmocka.h>

static void runs_become_ranges(void **state)
{
    SCOPED(arena_done) struct arena a = {0};
    struct words names = text_split(&a, "db web8.dc1 web9.dc1 web10.dc1 n098 n099 n100 a1 a2", " ");

    (void)state;
    assert_string_equal(ranges_text(&a, &names), "db, web[8:10].dc1, n[098:100], a1, a2");
}

/* A range that lost or invented a name would misreport which hosts changed. */
static void ranges_expand_to_the_names_that_they_came_from(void **state)
{
    static const int starts[] = {0, 1, 7, 97, 997, 99999997};
    unsigned seed = 1;

    (void)state;
    for (int round = 0; round < 2000; round++) {
        SCOPED(arena_done) struct arena a = {0};
        struct words names = {0}, again = {0};

        for (int run = 0; run < 4; run++) {
            int first = starts[(size_t)rand_r(&seed) % COUNT(starts)], width = rand_r(&seed) % 4;
            const char *prefix = WORDS("web", "", "r2-n", "10.0.0.", "x0")[rand_r(&seed) % 5];
            const char *suffix = WORDS("", ".dc1", "0")[rand_r(&seed) % 3];

            for (int at = first, end = first + rand_r(&seed) % 7; at < end; at += 1 + (rand_r(&seed) % 9 == 0))
                words_add(&a, &names, arena_printf(&a, "%s%0*d%s", prefix, width, at, suffix));
        }
        struct words ranges = ranges_of(&a, &names);
        EACH (range, &ranges)
            assert_null(ranges_expand(&a, *range, 100, &again));
        assert_string_equal(words_join(&a, &again, " "), words_join(&a, &names, " "));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_become_ranges),
                                       cmocka_unit_test(ranges_expand_to_the_names_that_they_came_from)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
