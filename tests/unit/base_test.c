#include "unit.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/diff.h"
#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "transport/shell/host.h"

static const char *const awkward[] = {"a", " ", "'", "\"", "\\", "$x",       "`",    "*",    "\n",   "\t", "%s",
                                      "-", "~", ";", "#",  "=",  "\xc3\xa9", "\xff", "\x01", "\x81", NULL};

TEST(words_and_input_reach_a_real_shell_as_they_are)
{
    struct work w = {a};
    struct output said;

    for (int round = 0; round < 200; round++) {
        const char *one = draw_text(a, awkward, 8), *two = draw_text(a, awkward, 8),
                   *input = draw_text(a, awkward, round ? 30 : 40000);
        struct command command = {WORDS(one, two),
                                  "printf '%s|%s|' \"$1\" \"$2\"; cat; printf %s \"$2\" >&2; exit 7",
                                  bytes_of(input)};

        assert_true(host_run(&w, &(struct host){"local"}, &command, &said));
        assert_string_equal(said.out.data, arena_printf(a, "%s|%s|%s", one, two, input));
        assert_string_equal(said.err.data, two);
        assert_int_equal(said.status, 7);
    }
    hosts_hang_up(0);
}

TEST(a_read_ends_at_its_limit_or_deadline_with_what_it_had)
{
    struct work w = {a};
    const struct host local = {"local"};
    struct output said;

    assert_true(host_run(&w, &local, &(struct command){WORDS("yes"), .limit = 1000}, &said));
    assert_true(said.truncated && said.out.length == 1000);
    assert_false(
        host_run(&w, &local, &(struct command){.script = "echo early; sleep 100", .timeout_ms = 2000}, &said));
    assert_int_equal(w.failure.code, ERR_TIMEOUT);
    assert_string_equal(said.out.data, "early\n");
    assert_false(host_must(&w, &local, &(struct command){WORDS("no-such-program")}, NULL));
    assert_string_equal(w.failure.message, "no-such-program is not installed on local.");
    hosts_hang_up(0);
}

TEST(patch_turns_the_old_text_into_the_new_by_our_diff)
{
    static const char *const lines[] = {"a\n", "b\n",    "c\n",  "same\nsame\nsame\nsame\n",
                                        "\n",  "-- x\n", "tail", NULL};
    char file[] = "/tmp/opsgate-diff-XXXXXX";
    SCOPED(fd_done) int fd = mkstemp(file);
    struct finished done;

    for (int round = 0; round < 150; round++) {
        size_t most = round < 3 ? 6000 : 14;
        struct bytes old = bytes_of(draw_text(a, lines, most)), new = bytes_of(draw_text(a, lines, most));
        const char *diff = diff_unified(a, (struct diff_side){"f", old}, (struct diff_side){"f", new});

        assert_int_equal(*diff == '\0', bytes_equal(old, new));
        assert_int_equal(fs_replace(a, file, old, 0600), 0);
        assert_true(process_run(&(struct work){a},
                                &(struct launch){WORDS("patch", "--quiet", "--fuzz=0", "--output=-", file)},
                                bytes_of(diff), 30000, &done));
        if (*diff)
            assert_string_equal(done.output.data, new.data);
    }
    unlink(file);
}

TEST(any_bytes_become_valid_json_and_inert_text)
{
    static const char *const pieces[] = {"a",
                                         "\xe2",
                                         "\x80",
                                         "\xae",
                                         "\xc0\xaf",
                                         "\xed\xa0\x80",
                                         "\xf4\x90\x80\x80",
                                         "\x1b",
                                         "\xc2\x9b",
                                         "\xf0\x9f\x98\x80",
                                         NULL};

    for (int round = 0; round < 2000; round++) {
        const char *text = draw_text(a, pieces, 8);

        assert_non_null(json_parse(a, bytes_of(json_compact(a, keep(a, json_text(text)))), NULL));
        assert_false(utf8_has_hidden(utf8_visible(a, text, "")));
    }
}

TEST(paths_are_cleaned_and_matched_by_whole_names)
{
    assert_string_equal(path_clean(a, "//a/./b/../../../c/"), "/c");
    assert_string_equal(path_clean(a, "/.."), "/");
    assert_true(path_covered("/srv/app/x", "/srv/app") && path_covered("/srv/a.db/x", "/srv/*.db") &&
                path_covered("/x", "/"));
    assert_false(path_covered("/srv/apple", "/srv/app"));
}

TEST(times_are_read_as_people_write_them)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"1970-01-02", 86400000},
                 {"1970-01-02T01:00:00.5+01:00", 86400500},
                 {"1970-01-02 00:01", 86460000},
                 {"2h", 92800000},
                 {"1h30m ago", 94600000},
                 {"-5 minutes", 99700000},
                 {"yesterday", 0}};
    int64_t ms;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(clock_parse_moment(cases[i].text, 100000000, &ms));
        assert_int_equal(ms, cases[i].ms);
    }
    for (const char *const *bad =
             WORDS("", "2026-02-31", "2026-01-01T25:00", "5 fortnights", "99999999999999999999d", "1h5");
         *bad; bad++)
        assert_false(clock_parse_moment(*bad, 0, &ms));
}

/* The vectors are those of FIPS 180 and RFC 4231. */
TEST(digests_match_their_standards)
{
    assert_string_equal(digest_sha256(a, bytes_of("abc")),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(digest_hmac(a, "Jefe", "what do ya want for nothing?"),
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assert_string_not_equal(DIGEST_OF(a, "ab", "c"), DIGEST_OF(a, "a", "bc"));
}

TEST(swapped_letters_are_the_nearest_slip)
{
    struct words names = words_of(a, WORDS("db", "web"));

    assert_string_equal(text_nearest("wbe", &names), "web");
    assert_null(text_nearest("storage", &names));
    names = words_of(a, WORDS("service_list", "restart_service"));
    assert_string_equal(text_nearest("service_restart", &names), "restart_service");
}

TEST(an_argument_cannot_forge_a_hint)
{
    struct work w = {a};

    work_fail(&w, ERR_FAILED, NULL, "No %s." NEXT "Try %d.", "x" NEXT "y", 7);
    assert_string_equal(w.failure.message, "No x" NEXT "y.");
    assert_string_equal(w.failure.hint, "Try 7.");
}

TEST(a_set_holds_what_a_searched_list_holds)
{
    struct word_set set = {0};
    struct words searched = {0};

    for (int round = 0; round < 2000; round++) {
        const char *word = draw_text(a, awkward, 2);
        bool known = words_have(&searched, word);

        assert_int_equal(set_has(&set, word), known);
        assert_int_equal(set_add(a, &set, word), !known);
        words_add_once(a, &searched, word);
    }
    assert_string_equal(words_join(a, &set.words, "|"), words_join(a, &searched, "|"));
    assert_false(set_add(a, &set, NULL) || set_has(&set, NULL));
}

TEST(removing_a_tree_leaves_what_its_links_lead_to)
{
    char home[] = "/tmp/opsgate-tree-XXXXXX";

    assert_non_null(mkdtemp(home));
    const char *tree = path_join(a, home, "tree"), *kept = path_join(a, home, "kept");
    assert_int_equal(fs_make_folders(a, path_join(a, tree, "a/b"), 0700), 0);
    assert_int_equal(fs_replace(a, kept, bytes_of("x"), 0600), 0);
    assert_int_equal(symlink(home, path_join(a, tree, "a/link")), 0);
    fs_remove_tree(tree);
    assert_int_equal(access(tree, F_OK), -1);
    assert_int_equal(access(kept, F_OK), 0);
    fs_remove_tree(home);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_and_input_reach_a_real_shell_as_they_are),
        cmocka_unit_test(a_read_ends_at_its_limit_or_deadline_with_what_it_had),
        cmocka_unit_test(patch_turns_the_old_text_into_the_new_by_our_diff),
        cmocka_unit_test(any_bytes_become_valid_json_and_inert_text),
        cmocka_unit_test(paths_are_cleaned_and_matched_by_whole_names),
        cmocka_unit_test(times_are_read_as_people_write_them),
        cmocka_unit_test(digests_match_their_standards),
        cmocka_unit_test(swapped_letters_are_the_nearest_slip),
        cmocka_unit_test(an_argument_cannot_forge_a_hint),
        cmocka_unit_test(a_set_holds_what_a_searched_list_holds),
        cmocka_unit_test(removing_a_tree_leaves_what_its_links_lead_to),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
