#include "unit.h"

#include "host/packages/packages.h"
#include "host/reboot.h"

static const char *told(struct arena *a, struct simulation s)
{
    struct words moves = {0};

    assert_true(s.understood);
    EACH (p, &s.moves)
        words_add(
            a, &moves,
            arena_printf(a, "%c%s %s%s", "^+-"[p->move], p -> name, p -> version, p -> security ? "!" : ""));
    EACH (name, &s.left_out)
        words_add(a, &moves, arena_printf(a, "=%s", *name));
    return words_join(a, &moves, ", ");
}

static const char *pinned(struct arena *a, const char *manager, struct simulation s)
{
    struct words argv = manager_named(manager)->pin(a, &s.moves);

    return words_join(a, &argv, " ");
}

TEST(apt_tells_versions_removals_and_what_it_keeps_back)
{
    struct simulation s =
        apt_parse(a, "The following packages have been kept back:\n  vim vim-common\nThe following packages "
                     "will be upgraded:\n"
                     "  libssl3\n1 upgraded, 1 newly installed, 1 to remove and 2 not upgraded.\n"
                     "Remv libold1:i386 [1.2-3] [app:amd64 ]\n"
                     "Inst libssl3 [3.0.14-1] (3.0.15-1~deb12u1 Debian:12.8/stable, "
                     "Debian-Security:12/stable-security [amd64]) []\n"
                     "Inst tzdata (1:2024b-0 Debian:12.8/stable [all]) [app:amd64 ]\n"
                     "Conf libssl3 (3.0.15-1~deb12u1 Debian:12.8/stable [amd64])\n");

    assert_string_equal(told(a, s),
                        "-libold1 1.2-3, ^libssl3 3.0.15-1~deb12u1!, +tzdata 1:2024b-0, =vim, =vim-common");
    assert_string_equal(pinned(a, "apt", s), "install --no-install-recommends --mark-auto libold1:i386- "
                                             "libssl3:amd64=3.0.15-1~deb12u1 tzdata=1:2024b-0");
    assert_false(apt_parse(a, "E: Unmet dependencies.\n").understood);
    assert_false(apt_parse(a, "0 newly installed, \nInst --purge (1 x [all])\n").understood);
}

TEST(dnf_4_wraps_rows_and_names_what_is_replaced)
{
    struct simulation s = dnf_parse(
        a,
        "Dependencies resolved.\n=====\n Package   Arch   Version  Repository\n      Size\n=====\n"
        "Installing:\n kernel x86_64 5.14.0-503.el9 baseos 2.0 M\n grub2-pc x86_64 1:2.06-9.el9 baseos 13 k\n"
        "     replacing  grub2.x86_64 1:2.02-1.el9\n"
        "Upgrading:\n google-chrome-stable\n     x86_64 44.0-1 google-chrome\n        46 M\n"
        "Installing weak dependencies:\n extra noarch 1-1 appstream 9 k\n"
        "Removing:\n kernel x86_64 5.14.0-70.el9 @baseos 0  \n"
        "Skipping packages with conflicts:\n(add '--best' to force their upgrade):\n flac x86_64 1.3-1 updates "
        "6.2 k\n\n"
        "Transaction Summary\n=====\nInstall  3 Packages\nOperation aborted.\n");

    assert_string_equal(
        told(a, s), "+kernel 5.14.0-503.el9, +grub2-pc 1:2.06-9.el9, ^google-chrome-stable 44.0-1, +extra 1-1, "
                    "-kernel 5.14.0-70.el9, -grub2 1:2.02-1.el9, =flac");
    assert_string_equal(pinned(a, "dnf", s),
                        "install kernel-5.14.0-503.el9.x86_64 grub2-pc-1:2.06-9.el9.x86_64 "
                        "google-chrome-stable-44.0-1.x86_64");
    assert_string_equal(told(a, dnf_parse(a, "Dependencies resolved.\nNothing to do.\nComplete!\n")), "");
    assert_false(dnf_parse(a, "Error: Cache-only enabled but no cache for 'baseos'\n").understood);
}

TEST(dnf_5_lists_each_old_version)
{
    assert_string_equal(
        told(a, dnf_parse(a, "Updating and loading repositories:\n Fedora 42 100% | 1 KiB/s | 2 KiB | 00m01s\n"
                             "Repositories loaded.\nPackage Arch Version Repository Size\n"
                             "Upgrading:\n curl x86_64 0:8.11.1-5.fc42 updates 450.7 KiB\n"
                             "   replacing curl x86_64 0:8.11.1-4.fc42 <unknown> 450.6 KiB\n"
                             "Installing:\n openh264 x86_64 2.6.0-2.fc42 cisco 1.1 MiB\n"
                             "   replacing noopenh264 x86_64 2.6.0-1.fc42 @commandline 39.2 KiB\n\n"
                             "Transaction Summary:\n Upgrading: 1 package\n")),
        "^curl 8.11.1-5.fc42, +openh264 2.6.0-2.fc42, -noopenh264 2.6.0-1.fc42");
}

TEST(zypper_lists_packages_among_patches)
{
    struct simulation s = zypper_parse(
        a, "<stream><install-summary download-size=\"1\">\n<to-upgrade>\n"
           "<solvable type=\"package\" name=\"curl\" edition=\"8.6-2\" arch=\"x86_64\" edition-old=\"8.6-1\">\n"
           "<description>to-remove &lt;x</description></solvable></to-upgrade>\n"
           "<to-install><solvable type=\"patch\" name=\"SUSE-1\" edition=\"1\" arch=\"noarch\"/></to-install>\n"
           "<to-remove><solvable type=\"package\" name=\"old\" edition=\"1-1\" arch=\"noarch\"/></to-remove>\n"
           "</install-summary></stream>");

    assert_string_equal(told(a, s), "^curl 8.6-2, -old 1-1");
    assert_string_equal(pinned(a, "zypper", s),
                        "install --no-recommends --oldpackage curl.x86_64=8.6-2 !old.noarch=1-1");
    assert_false(
        zypper_parse(a, "<stream><message type=\"error\">System management is locked</message>").understood);
}

TEST(no_output_makes_an_argument_that_is_not_a_name)
{
    static const char *const pieces[] = {"Inst ",
                                         "Remv ",
                                         "\n",
                                         " ",
                                         "a",
                                         "-o",
                                         "[1]",
                                         "(2 ",
                                         "x [all])",
                                         ":",
                                         "*",
                                         "0 newly installed, ",
                                         "Upgrading:\n ",
                                         " replacing ",
                                         "a.b ",
                                         "1 k",
                                         "\nTransaction Summary",
                                         "<install-summary>",
                                         "</install-summary>",
                                         "<solvable type=\"package\"",
                                         " name=\"",
                                         " edition=\"1\"",
                                         " arch=\"x\"",
                                         "\"",
                                         NULL};

    for (int round = 0; round < 5000; round++)
        for (const char *const *name = WORDS("apt", "dnf", "zypper"); *name; name++) {
            struct simulation s = manager_named(*name)->parse(a, draw_text(a, pieces, 25));

            EACH (p, &s.moves)
                assert_true(isalnum((unsigned char)*p->name) && !strpbrk(p->name, " */") && p->version);
        }
}

TEST(kernels_are_ordered_as_rpm_orders_them)
{
    const char *const *rising =
        WORDS("4.18.0-513.24.1.el8_9.x86_64", "4.18.0-553.el8_10.x86_64", "4.18.0-553.5.1.el8_10.x86_64",
              "4.18.0-553.40.1.el8_10.x86_64", "6.1.0-9-amd64", "6.1.0-10-amd64", "6.12.43+deb13-amd64",
              "6.12.43+deb13.1-amd64");

    (void)a;
    for (int one = 0; rising[one]; one++)
        for (int other = 0; rising[other]; other++) {
            int order = kernel_compare(rising[one], rising[other]);

            assert_int_equal((order > 0) - (order < 0), (one > other) - (one < other));
        }
}

TEST(what_rpm_misses_never_reads_as_an_option_or_a_file_to_install)
{
    struct rpm_faults faults = rpm_faults_parse(
        a, "Unsatisfied dependencies for a-1-1.noarch:\n\tlibz.so.1()(64bit) is needed by (installed) "
           "a-1-1.noarch\n"
           "\t--root=/x is needed by (installed) a-1-1.noarch\n\t/tmp/x.rpm is needed by (installed) "
           "a-1-1.noarch\n\tb conflicts with (installed) a-1-1.noarch\ntwice c noarch 1-1\n");

    assert_string_equal(words_join(a, &faults.needed, ", "), "libz.so.1()(64bit)");
    assert_int_equal(faults.others.count, 3);
    assert_non_null(packages_find(&faults.leftovers, "c", "noarch", "1-1"));
}

TEST(votes_include_a_qdevice_and_weights)
{
    struct votes votes;

    assert_true(
        votes_parse(a,
                    "Quorum information\n------\nQuorum provider:  corosync_votequorum\nQuorate:  Yes\n\n"
                    "Expected votes:   10\nTotal votes:      10\nQuorum:           6  \n\n"
                    "    Nodeid      Votes    Qdevice Name\n         1          3    A,V,NMW one\n"
                    "         2          2    A,V,NMW two (local)\n         0          5            Qdevice\n",
                    &votes));
    assert_true(votes.present == 10 && votes.needed == 6 && votes.own == 2);
    assert_false(votes_parse(a, "", &votes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(apt_tells_versions_removals_and_what_it_keeps_back),
        cmocka_unit_test(dnf_4_wraps_rows_and_names_what_is_replaced),
        cmocka_unit_test(dnf_5_lists_each_old_version),
        cmocka_unit_test(zypper_lists_packages_among_patches),
        cmocka_unit_test(no_output_makes_an_argument_that_is_not_a_name),
        cmocka_unit_test(kernels_are_ordered_as_rpm_orders_them),
        cmocka_unit_test(what_rpm_misses_never_reads_as_an_option_or_a_file_to_install),
        cmocka_unit_test(votes_include_a_qdevice_and_weights),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
