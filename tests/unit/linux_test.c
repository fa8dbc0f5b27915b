#include "unit.h"

#include "host/kernel.h"
#include "host/units/unit_risks.h"
#include "toolsets/linux/packages/updates.h"

TEST(a_process_name_may_hold_anything)
{
    struct process_stat stat;

    assert_true(parse_process_stat(a, "42 (a) Z (b) S 7 0 0 0 0 0 0 0 0 0 3 4 0 0 20 0 9 0 500 0", &stat));
    assert_string_equal(stat.name, "a) Z (b");
    assert_true(stat.state == 'S' && stat.parent == 7 && stat.cpu_ticks == 7 && stat.threads == 9 &&
                stat.start_ticks == 500);
    assert_false(parse_process_stat(a, "42 (cut", &stat));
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
                    "new.noarch 1-1 baseos\nsecurity\npython3.11.x86_64  3.11.7-1.el9  appstream\n"
                    "advisories\nbaseos\nappstream\n"),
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
        cmocka_unit_test(each_package_manager_is_understood),
        cmocka_unit_test(a_unit_that_reboots_is_told_from_one_that_only_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
