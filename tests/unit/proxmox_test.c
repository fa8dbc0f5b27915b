#include "unit.h"

#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"

static const char *decoded(struct arena *a, const char *text)
{
    struct buf plain = {a};

    for (; *text; text += *text == '%' ? 3 : 1)
        buf_char(&plain, (char)(*text == '%' ? strtol(arena_strndup(a, text + 1, 2), NULL, 16) : *text));
    return buf_text(&plain);
}

TEST(any_text_stays_one_value_of_a_form)
{
    for (int i = 0; i < 2000; i++) {
        const char *text =
            draw_text(a, WORDS("a", "&", ";", "=", "+", " ", "%", "%2", "\n", "/", "é", "#", "?"), 12);
        json_t *fields = new_object(a);

        put_text(fields, "k", text);
        const char *value = text_after(rest_form(a, fields), "k=");
        assert_true(text_made_of(value, "%-._~"));
        assert_string_equal(decoded(a, value), text);
    }
    assert_string_equal(rest_form(a, json_revive(a, "{\"c\":[\"ls\",\"-l\"],\"y\":true,\"n\":false,\"i\":7}")),
                        "c=ls&c=-l&y=1&n=0&i=7");
}

TEST(plain_http_is_for_loopback_only)
{
    for (const char *const *url = WORDS("https://pve:8006", "HTTPS://pve/", "http://127.0.0.9:1/x",
                                        "http://[::1]:1", "http://localhost");
         *url; url++)
        assert_null(rest_check_url(a, keep(a, json_text(*url))));
    for (const char *const *url =
             WORDS("pve:8006", "http://pve", "http://localhost.example", "http://127.0.0.1.example",
                   "http://127.0.0.1:1@pve", "http://127.0.0.1\\.example", "https://", "https://u:p@pve",
                   "ftp://localhost");
         *url; url++)
        assert_non_null(rest_check_url(a, keep(a, json_text(*url))));
}

TEST(sizes_are_binary_and_never_overflow)
{
    int64_t bytes;

    for (const char *const *text = WORDS("1.5G", "1536M", "1536 MiB", "1.5gb", "1572864K", "1610612736"); *text;
         text++) {
        assert_true(pve_size(*text, &bytes));
        assert_int_equal(bytes, 1536 * PVE_MIB);
    }
    for (const char *const *text = WORDS("", "G", "-1G", "1.2.3G", "1X", "1Gx", "1e9", "99999999T"); *text;
         text++)
        assert_false(pve_size(*text, &bytes));
}

TEST(an_accepted_address_adds_no_other_property)
{
    size_t accepted = 0;

    for (int i = 0; i < 20000; i++) {
        const char *text =
            draw_text(a, WORDS("192.0.2.5/24", ",gw=192.0.2.1", ",", "dhcp", "bridge=x", "/", " ", "1"), 3);
        struct words parts = text_split(a, text, ",");

        if (syntax_pve_address(text))
            continue;
        accepted++;
        assert_true(parts.count == 1 || (parts.count == 2 && text_starts(parts.items[1], "gw=")));
        assert_null(strpbrk(parts.items[0], "= "));
    }
    assert_true(accepted > 100);
}

TEST(a_grant_reaches_down_only_when_it_propagates)
{
    const json_t *granted = json_revive(a, "{\"/\":{\"A\":1,\"B\":0},\"/vms/100\":{\"C\":0}}");

    assert_true(privilege_held(granted, "/", "B"));
    assert_true(privilege_held(granted, "/vms/101", "A"));
    assert_true(privilege_held(granted, "/vms/100", "C"));
    assert_false(privilege_held(granted, "/vms", "B"));
    assert_false(privilege_held(granted, "/vms/100", "A"));
    assert_false(privilege_held(granted, "/vms", "C"));
}

TEST(only_ok_and_counted_warnings_are_a_success)
{
    assert_string_equal(task_verdict("OK"), "succeeded");
    assert_string_equal(task_verdict("WARNINGS: 2"), "warnings");
    for (const char *const *text = WORDS("", "ok", "OK?", "WARNINGS: none", "job errors", "unexpected status");
         *text; text++)
        assert_string_equal(task_verdict(*text), "failed");
}

TEST(one_odd_value_does_not_cost_the_reply)
{
    const json_t *row =
        pve_parse(a, bytes_of("{\"big\":18446744073709551615,\"id\":100,\"id\":\"101\",\"name\":\"a\xff\"}"));
    double value;

    assert_int_equal(pve_int(row, "id"), 101);
    assert_string_equal(pve_text(a, row, "name"), "a\xef\xbf\xbd");
    assert_false(pve_number(get(row, "big"), &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_stays_one_value_of_a_form),
        cmocka_unit_test(plain_http_is_for_loopback_only),
        cmocka_unit_test(sizes_are_binary_and_never_overflow),
        cmocka_unit_test(an_accepted_address_adds_no_other_property),
        cmocka_unit_test(a_grant_reaches_down_only_when_it_propagates),
        cmocka_unit_test(only_ok_and_counted_warnings_are_a_success),
        cmocka_unit_test(one_odd_value_does_not_cost_the_reply),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
