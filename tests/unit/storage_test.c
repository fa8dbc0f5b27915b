#include "unit.h"

#include "host/files/file_edit.h"
#include "host/mount_table.h"
#include "toolsets/linux/network/yaml_edit.h"
#include "toolsets/storage/shares/exports.h"

static const char *reformatted(struct arena *a, const char *text)
{
    struct export_lines lines = {0};
    struct words all = {0};

    exports_parse(a, &lines, "exports", text);
    EACH (line, &lines)
        words_add(
            a, &all,
            arena_printf(a, "%s%s", export_format(a, line->path, &line->clients), line->problem ? "!" : ""));
    return words_join(a, &all, "|");
}

TEST(exports_read_as_exportfs_reads_them)
{
    assert_string_equal(reformatted(a, "\r\n# c\r\n/a/\tx(rw)\t y \\\r\n z(ro) # w(rw)\r\n"),
                        "/a x(rw) y z(ro)");
    assert_string_equal(reformatted(a, "\"/a b\" -ro -async x(rw)\n/c\\043d#e y"),
                        "/a\\040b x(ro,async,rw)|/c\\043d\\043e y");
    assert_string_equal(reformatted(a, "/a\n/b x (rw)\n/c x(rw, ro)\n/d x(rdma)\n/e ::1(ro)"),
                        "/a *|/b x *(rw)!|/c x(rw) ro)!|/d x(rdma)!|/e ::1(ro)");
    assert_string_equal(reformatted(a, "\xef\xbb\xbf/a x\n"), "/a x!");
}

TEST(a_line_with_over_50_default_options_is_faulty)
{
    const char *line = "/a";

    for (int count = 1; count <= 51; count++) {
        line = arena_printf(a, "%s -ro", line);
        assert_int_equal(text_ends(reformatted(a, line), "!"), count > 50);
    }
}

#define EXPORT_PIECES \
    WORDS("/a", "/b", " ", "\t", "\n", "\r\n", "\\", "\\\n", "\\040", "\\0", "#", "\"", "(", ")", "rw", ",", \
          "-", "x", "*")

TEST(a_line_can_be_added_to_any_file_and_removed_from_it)
{
    for (int round = 0; round < 3000; round++) {
        const char *text = draw_text(a, EXPORT_PIECES, 14), *before = reformatted(a, text);
        const char *longer = with_line_added(a, text, "/new h(rw)");
        struct export_lines lines = {0};

        exports_parse(a, &lines, "exports", longer);
        assert_true(lines.count > 0);
        const struct export_line *last = &lines.items[lines.count - 1];
        assert_string_equal(export_format(a, last->path, &last->clients), "/new h(rw)");
        if (!text_ends(text, "\\"))
            assert_string_equal(reformatted(a, arena_printf(a, "%.*s%s", (int)last->at, longer,
                                                            longer + last->at + last->length)),
                                before);
    }
}

TEST(what_passes_the_syntax_checks_stays_one_client_of_one_path)
{
    for (int round = 0; round < 20000; round++) {
        const char *path =
            arena_printf(a, "/p%sq", draw_text(a, WORDS(" ", "#", "\"", "\\", "\\040", "(", "\xc3\xa9"), 4));
        const char *host =
            draw_text(a, WORDS("h", "*", "1.2.3.4", "/", "8", "(", " ", "-", "#", "@", "::", "\\"), 3);
        const char *option =
            draw_text(a, WORDS("rw", "fsid=", "mp=/", "1", ",", ")", " ", "sec=", "krb5", ":"), 3);
        struct export_client client = {host, words_of(a, WORDS(option))};
        struct export_lines lines = {0};

        if (syntax_export_host(host) || syntax_export_option(option))
            continue;
        exports_parse(a, &lines, "exports", export_format(a, path, &(struct export_clients){&client, 1}));
        assert_int_equal(lines.count, 1);
        EACH (line, &lines) {
            assert_string_equal(line->path, path);
            assert_int_equal(line->clients.count, 1);
            assert_string_equal(line->clients.items->host, host);
            assert_string_equal(words_join(a, &line->clients.items->options, "|"), option);
        }
    }
}

TEST(networks_hold_their_addresses)
{
    assert_true(export_host_may_match("10.0.0.0/255.255.252.0", "::ffff:10.0.3.9"));
    assert_false(export_host_may_match("10.0.0.0/22", "10.0.4.1"));
    assert_false(export_host_may_match("0.0.0.0/0", "fd00::1"));
    assert_true(export_host_may_match("*.example.com", "10.0.4.1"));
    assert_non_null(syntax_export_host("10.0.0.0/255.0.255.0"));
}

TEST(fstab_reads_alike_however_it_was_saved)
{
    struct mount_table table = {0};

    mount_table_add_fstab(a, &table, "fstab",
                          "\xef\xbb\xbfUUID=1\t/a\\040b/ xfs logdev=/dev/x\r\n\r\n  # c\r\n/dev/y /a\r\n");
    assert_int_equal(table.count, 2);
    assert_string_equal(mount_table_holder(&table, "/a b/c")->source, "UUID=1");
    assert_string_equal(mounted_option(mount_table_holder(&table, "/a b"), "logdev"), "/dev/x");
    assert_null(mount_table_holder(&table, "/ab"));
}

TEST(a_yaml_value_is_replaced_and_all_else_stays)
{
    static const char *const cases[][2] = {
        {"# \xc3\xa9\nn:\n  a: [1, 2]  # why\n  b: 2\n", "# \xc3\xa9\nn:\n  a: []  # why\n  b: 2\n"},
        {"n:\r\n  a:\r\n  - 1\r\n  - x: {y: 1}\r\n  # next\r\n  b: 2\r\n",
         "n:\r\n  a: []\r\n  # next\r\n  b: 2\r\n"},
        {"\xef\xbb\xbfo: {a: 1}\nn: {b: [a], \"a\": [1], c: 1}\n",
         "\xef\xbb\xbfo: {a: 1}\nn: {b: [a], \"a\": [], c: 1}\n"},
        {"n:\n  a:\n  - 1\n  -\n  b: 2\n", "n:\n  a: []\n  b: 2\n"},
        {"n:\n  a:\n  - x:\n  b: 2\n", "n:\n  a: []\n  b: 2\n"},
        {"n:\n  b:\n    a: [1]\n", "n:\n  b:\n    a: [1]\n"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(yaml_with_value(a, cases[i][0], WORDS("n", "a"), new_array(a)), cases[i][1]);
    assert_null(yaml_with_value(a, "n:\n  ? a\n  : [1]\n", WORDS("n", "a"), new_array(a)));
}

TEST(any_text_stays_one_yaml_value)
{
    for (int round = 0; round < 2000; round++) {
        const char *text =
            draw_text(a, WORDS("a", ":", " ", "#", "\n", "\"", "'", "{", "]", ",", "-", "*", "\\"), 6);
        json_t *object = new_object(a);

        push_text(put_array(put_object(object, text), "list"), text);
        assert_true(json_equal(yaml_to_json(&(struct work){a}, "file", yaml_from_json(a, object)), object));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exports_read_as_exportfs_reads_them),
        cmocka_unit_test(a_line_with_over_50_default_options_is_faulty),
        cmocka_unit_test(a_line_can_be_added_to_any_file_and_removed_from_it),
        cmocka_unit_test(what_passes_the_syntax_checks_stays_one_client_of_one_path),
        cmocka_unit_test(networks_hold_their_addresses),
        cmocka_unit_test(fstab_reads_alike_however_it_was_saved),
        cmocka_unit_test(a_yaml_value_is_replaced_and_all_else_stays),
        cmocka_unit_test(any_text_stays_one_yaml_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
