#include "unit.h"

#include "toolsets/linux/kernel.h"
#include "toolsets/linux/log_file.h"
#include "toolsets/linux/unit_risks.h"
#include "toolsets/linux/updates.h"

TEST(a_process_name_may_hold_anything)
{
    struct process_stat stat;

    assert_true(parse_process_stat(a, "42 (a) Z (b) S 7 0 0 0 0 0 0 0 0 0 3 4 0 0 20 0 9 0 500 0", &stat));
    assert_string_equal(stat.name, "a) Z (b");
    assert_true(stat.state == 'S' && stat.parent == 7 && stat.cpu_ticks == 7 && stat.threads == 9 &&
                stat.start_ticks == 500);
    assert_false(parse_process_stat(a, "42 (cut", &stat));
}

TEST(log_lines_give_their_time)
{
    const int64_t new_year = INT64_C(1767225600000), hour = 3600000;

    for (const char *const *line =
             WORDS("2026-01-01T02:00:00.123+02:00 host x", "2026-01-01 01:00:00,5 INFO",
                   "2026/01/01 01:00:00 [error] x", "::1 - - [31/Dec/2025:19:00:00 -0500] \"GET /\"",
                   "Jan  1 01:00:00 host x", "[2026-01-01 00:00:00 UTC] x");
         *line; line++)
        assert_int_equal(log_line_time(*line, hour, new_year + hour), new_year);
    assert_int_equal(log_line_time("Dec 31 23:00:00 host x", 0, new_year + hour), new_year - hour);
    assert_int_equal(log_line_time("    at main (x.js:1)", 0, new_year), 0);
}

static const char *packages(struct arena *a, const char *printed)
{
    return text_swap(a, json_compact(a, updates_parse(a, printed).packages), "\"", '\'');
}

TEST(each_package_manager_is_understood)
{
    assert_string_equal(
        packages(
            a,
            "apt 9 1\nListing...\nlibssl3/stable,stable-security 3.0.15-1 amd64 [upgradable from: 3.0.14-1]\n"),
        "[{'name':'libssl3','installed':'3.0.14-1','available':'3.0.15-1','security':true}]");
    assert_string_equal(
        packages(a, "dnf 9 1\n\npython3.11.x86_64  3.11.7-1.el9  appstream\na-long-name.noarch\n    2-1  "
                    "baseos\nObsoleting Packages\n"
                    "new.noarch 1-1 baseos\nsecurity\npython3.11.x86_64  3.11.7-1.el9  appstream\n"),
        "[{'name':'python3.11','available':'3.11.7-1.el9','security':true},{'name':'a-long-name','available':'"
        "2-1','security':false}]");
    assert_string_equal(packages(a, "zypper 9 1\nS | Repository | Name | Current Version | Available Version | "
                                    "Arch\n--+--\nv | Update | curl | 8.0-1 | 8.6-4 | x86_64\n"),
                        "[{'name':'curl','installed':'8.0-1','available':'8.6-4'}]");
    assert_string_equal(packages(a, "apk 9 1\nInstalled:  Available:\nmusl-utils-1.2.4-r1  < 1.2.4-r2\n"),
                        "[{'name':'musl-utils','installed':'1.2.4-r1','available':'1.2.4-r2'}]");
}

TEST(a_unit_that_reboots_is_told_from_one_that_only_says_so)
{
    const struct unit unit = {"app.service"};

    for (const char *const *text = WORDS(
             "ExecStart=/sbin/reboot", "ExecStop=-/bin/systemctl --force poweroff",
             "ExecStart=/bin/sh -c 'sleep 5 && shutdown -r now'",
             "ExecStart={ path=/bin/systemctl ; argv[]=/bin/systemctl start kexec.target ; ignore_errors=no }",
             "SuccessAction=reboot", "Wants=a.service reboot.target");
         *text; text++)
        assert_true(unit_ends_uptime(a, &unit, *text));
    for (const char *const *text = WORDS(
             "ExecStop=/usr/bin/redis-cli shutdown", "ExecStart=/lib/systemd/systemd-update-utmp reboot",
             "Conflicts=shutdown.target", "ExecStart=/bin/sh -c 'umount /x || exit 1'", "SuccessAction=none");
         *text; text++)
        assert_false(unit_ends_uptime(a, &unit, *text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_name_may_hold_anything),
        cmocka_unit_test(log_lines_give_their_time),
        cmocka_unit_test(each_package_manager_is_understood),
        cmocka_unit_test(a_unit_that_reboots_is_told_from_one_that_only_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
