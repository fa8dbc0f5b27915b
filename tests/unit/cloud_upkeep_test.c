#include "unit.h"

#include "toolsets/cloud/coolify/domain.h"
#include "toolsets/cloud/coolify/version.h"
#include "toolsets/cloud/import/intake.h"

TEST(a_domain_is_read_as_people_paste_it)
{
    for (const char *const *typed = WORDS("app.example.com", " App.Example.COM\n", "https://app.example.com/",
                                          "HTTP://app.example.com:8000//", "app.example.com.");
         *typed; typed++)
        assert_string_equal(domain_clean(a, *typed), "app.example.com");
    assert_string_equal(domain_clean(a, "xn--e1afmkfd.xn--p1ai"), "xn--e1afmkfd.xn--p1ai");
    for (const char *const *typed =
             WORDS("", ".", "localhost", "192.0.2.7", "http://192.0.2.7:8000", "*.example.com", "a..com",
                   "example.com..", "-a.com", "a-.com", "a.c", "a.com/login", "a.com:", "a.com:x", "me@a.com",
                   "ftp://a.com", "a.com'; DROP TABLE users; --", "b\xc3\xbc\x63her.de", "[::1]");
         *typed; typed++)
        assert_null(domain_clean(a, *typed));
    assert_non_null(domain_clean(a, arena_printf(a, "%063d.com", 1)));
    assert_null(domain_clean(a, arena_printf(a, "%064d.com", 1)));
}

TEST(a_clean_domain_is_plain_and_stays_as_it_is)
{
    const char *const *pieces = WORDS("a", "Bc", ".", ".com", "-", "1", ":", "/", "https://", "'", " ", "$");
    int valid = 0;

    for (int round = 0; round < 20000; round++) {
        const char *name = domain_clean(a, draw_text(a, pieces, 6));

        if (!name)
            continue;
        valid++;
        assert_true(text_made_of(name, ".-"));
        assert_string_equal(domain_clean(a, name), name);
    }
    assert_true(valid > 100);
}

TEST(every_label_gives_a_valid_name_and_a_valid_one_stays)
{
    const char *const *pieces =
        WORDS("a", "Web", ".", "-", "_", "1", " ", "\xc3\xbc", "abcdefghijklmnopqrstuvwxyz01234");

    assert_string_equal(name_from_label(a, "Shop.Example.com"), "shop-example-com");
    assert_string_equal(name_from_label(a, "db"), "server-db");
    assert_string_equal(name_from_label(a, ""), "server");
    for (int round = 0; round < 20000; round++) {
        const char *label = draw_text(a, pieces, 8), *name = name_from_label(a, label);

        assert_null(syntax_server_name(name));
        if (!syntax_server_name(label))
            assert_string_equal(name, label);
    }
}

static const char *mode_of(struct arena *a, const char *more)
{
    const char *text =
        arena_printf(a, "{\"id\":7,\"name\":\"web-1\",\"provider\":\"vultr\",\"ip\":\"pending\"%s}", more);
    struct server server;

    return quicklify_record(a, json_revive(a, text), &server) ? "refused" : server.mode;
}

TEST(only_an_absent_mode_counts_as_coolify)
{
    assert_string_equal(mode_of(a, ""), "coolify");
    assert_string_equal(mode_of(a, ",\"mode\":null,\"domain\":\"a.com\""), "coolify");
    assert_string_equal(mode_of(a, ",\"Mode\":\" Bare \""), "bare");
    for (const char *const *more =
             WORDS(",\"mode\":\"dokploy\"", ",\"mode\":\"\"", ",\"mode\":false", ",\"mode\":[\"bare\"]",
                   ",\"platform\":\"dokploy\"", ",\"mode\":\"coolify\",\"platform\":\"dokploy\"");
         *more; more++)
        assert_string_equal(mode_of(a, *more), "refused");
}

TEST(versions_are_ordered_as_php_orders_them)
{
    struct words rising = words_of(a, WORDS("4.0.0-beta.9", "4.0.0-beta.10", "4.0.0-beta.426", "4.0.0-rc.1",
                                            "4.0.0", "4.3.2", "4.3.11", "4.4-next", "4.4-dev", "4.4-alpha.3",
                                            "4.4-beta", "4.4-beta.2", "4.4-RC1", "4.4-rc.2", "4.4-rc.10", "4.4",
                                            "4.4.0-beta.1", "4.4.0", "4.4.0-p1", "4.10.0", "10.0"));

    for (size_t i = 0; i < rising.count; i++) {
        assert_true(coolify_is_release(rising.items[i]));
        for (size_t k = 0; k < rising.count; k++)
            assert_int_equal(coolify_version_order(rising.items[i], rising.items[k]), (i > k) - (i < k));
    }
    assert_int_equal(coolify_version_order("4.4-rc.1", "4.4RC1"), 0);
    for (const char *const *tag = WORDS("", "latest", "next", "379abb25", "4", "4.4 ", "4.4|e"); *tag; tag++)
        assert_false(coolify_is_release(*tag));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_domain_is_read_as_people_paste_it),
        cmocka_unit_test(a_clean_domain_is_plain_and_stays_as_it_is),
        cmocka_unit_test(every_label_gives_a_valid_name_and_a_valid_one_stays),
        cmocka_unit_test(only_an_absent_mode_counts_as_coolify),
        cmocka_unit_test(versions_are_ordered_as_php_orders_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
