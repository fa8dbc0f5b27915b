#include "unit.h"

#include "base/clock.h"
#include "toolsets/linux/logs/log_time.h"

#define NEW_YEAR INT64_C(1767225600000)

static const struct log_zone berlin = {"CET", HOUR_MS};

static void assert_time(const char *line, struct log_zone local, int64_t earliest_ms, int64_t latest_ms)
{
    struct log_time time = log_line_time(line, local, NEW_YEAR + HOUR_MS);

    if (time.earliest_ms != earliest_ms)
        print_error("%s\n", line);
    assert_int_equal(time.earliest_ms, earliest_ms);
    assert_int_equal(time.latest_ms, latest_ms);
}

TEST(log_lines_give_their_time)
{
    for (const char *const *line =
             WORDS("2026-01-01T02:00:00.123+02:00 host x", "2026-01-01 01:00:00,5 INFO",
                   "2026/01/01 01:00:00 [error] x", "::1 - - [31/Dec/2025:19:00:00 -0500] \"GET /\"",
                   "Jan  1 01:00:00 host x", "[2026-01-01 00:00:00 UTC] x",
                   "[Thu Jan 01 01:00:00.123456 2026] [core:error] x", "[01-Jan-2026 00:00:00 UTC] PHP Warning",
                   "{\"level\":\"info\",\"time\": \"2026-01-01T00:00:00Z\"}",
                   "level=info ts=2026-01-01T00:00:00.5Z msg=x", "2026-01-01 01:00:00 ZFS pool",
                   "Jan  1 01:00:00 WEST sshd[1]: x", BOM "2026-01-01 01:00:00 x");
         *line; line++)
        assert_time(*line, berlin, NEW_YEAR, NEW_YEAR);
    assert_time("Dec 31 23:00:00 host x", (struct log_zone){0}, NEW_YEAR - HOUR_MS, NEW_YEAR - HOUR_MS);
    assert_time("    at main (x.js:1)", berlin, 0, 0);
}

TEST(a_zone_is_known_by_its_name)
{
    for (const char *const *line = WORDS(
             "2025-12-31 19:00:00.001 EST [77] LOG: x", "Wed Dec 31 16:00:00 PST 2025: backup done",
             "2026-01-01 09:00:00 JST x", "Thu 2026-01-01 11:00:00 AEDT x", "2026-01-01 03:00:00 GMT+03:00 x",
             "2026-01-01 04:00:00 +04 x", "Dec 31 19:00:00 EST host x");
         *line; line++)
        assert_time(*line, berlin, NEW_YEAR, NEW_YEAR);
}

TEST(a_name_with_several_meanings_is_the_hosts_or_any_of_them)
{
    const char *line = "2026-01-01 08:00:00 CST x";

    assert_time(line, (struct log_zone){"CST", 8 * HOUR_MS}, NEW_YEAR, NEW_YEAR);
    assert_time(line, berlin, NEW_YEAR, NEW_YEAR + 14 * HOUR_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(log_lines_give_their_time),
        cmocka_unit_test(a_zone_is_known_by_its_name),
        cmocka_unit_test(a_name_with_several_meanings_is_the_hosts_or_any_of_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
