#include "unit.h"

#include "base/formats/url.h"

TEST(a_secret_goes_in_the_clear_to_loopback_only)
{
    for (const char *const *url = WORDS("http://127.0.0.1:80/x", "HTTP://LocalHost", "http://[::1]:1",
                                        "http://127.9.9.9?x", "https://ops.example.org/a?b=c");
         *url; url++)
        assert_null(url_problem(a, *url));
    for (const char *const *url = WORDS(
             "http://ops.example.org", "http://127.0.0.1.example.org", "http://localhost@example.org",
             "http://localhost:1@example.org", "http://localhost\\.example.org", "http://[::2]", "http://[::1",
             "https://user:password@example.org", "https://example.org:65536", "https://example.org:-1",
             "https://example.org/a b", "https://example.org/\r\nX: y", "https://", "file:///etc/passwd", "");
         *url; url++)
        assert_non_null(url_problem(a, *url));
}

TEST(an_origin_reads_back_as_the_same_place)
{
    const char *const *pieces = WORDS("a", "B", ".", ":", "[", "]", "::1", "80", "443", "/", "@", "?", "-");
    int valid = 0;

    for (int round = 0; round < 20000; round++) {
        struct url url, again;

        if (!url_parse(a, arena_printf(a, "http%s://%s", draw(2) ? "s" : "", draw_text(a, pieces, 6)), &url))
            continue;
        valid++;
        assert_true(url_parse(a, url_origin(a, &url), &again));
        assert_string_equal(again.host, url.host);
        assert_int_equal(again.port, url.port);
        assert_int_equal(again.tls, url.tls);
        assert_string_equal(again.path, "");
    }
    assert_true(valid > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_goes_in_the_clear_to_loopback_only),
        cmocka_unit_test(an_origin_reads_back_as_the_same_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
