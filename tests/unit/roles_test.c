#include "unit.h"

#include "config/yaml_data.h"
#include "redact/known_secrets.h"
#include "toolsets/roles/catalog/readme.h"
#include "toolsets/roles/catalog/spec.h"

static const char *as_json(struct arena *a, const char *yaml)
{
    struct work w = {a};
    const json_t *value = yaml_data_parse(&w, "file", bytes_of(yaml));

    return value ? json_compact(a, value) : w.failure.message;
}

TEST(yaml_reads_as_ansible_reads_it)
{
    assert_string_equal(
        as_json(a, "[yes, 'yes', Off, y, ~, '', 1_000, 0x10, -1.5, 1.2.3, 1e3, 0644, -, !vault x]"),
        "[true,\"yes\",false,\"y\",null,\"\",1000,16,-1.5,\"1.2.3\",\"1e3\",\"0644\",\"-\",\"(encrypted)\"]");
    assert_string_equal(as_json(a, "\xef\xbb\xbf---\r\na: &x {p: 1, q: 1}\r\nb: {q: 2, <<: [*x]}\r\na: 3\r\n"),
                        "{\"a\":3,\"b\":{\"q\":2,\"p\":1}}");
    assert_string_equal(as_json(a, "# nothing\n"), "null");
    assert_true(text_starts(as_json(a, "a:\n\tb: 1\n"), "file, line 2: "));
}

TEST(yaml_aliases_cannot_grow_without_bound)
{
    struct buf doubling = {a};

    buf_add(&doubling, "- &a0 [x, x]\n");
    for (int level = 1; level < 40; level++)
        buf_printf(&doubling, "- &a%d [*a%d, *a%d]\n", level, level - 1, level - 1);
    assert_non_null(strstr(as_json(a, doubling.data), "larger than 32 MiB"));
    assert_non_null(strstr(as_json(a, "&a [*a]"), "deeper than 48"));
}

TEST(any_yaml_gives_a_value_or_a_cause_and_any_spec_a_verdict)
{
    static const char *const pieces[] = {
        "a: ",       "\n",         "  ",   "- ",   "[",         "]",    "{",      "}",
        ", ",        "&x ",        "*x",   "<<: ", "1",         "list", "type: ", "options: ",
        "choices: ", "required: ", "true", "\xff", "aliases: ", NULL};
    int parsed = 0;

    for (int round = 0; round < 5000; round++) {
        struct work w = {a};
        const json_t *options = yaml_data_parse(&w, "file", bytes_of(draw_text(a, pieces, 8)));

        assert_true((options != NULL) == (w.failure.code == ERR_NONE));
        parsed += json_is_object(options);
        work_clear_error(&w);
        bool passed = spec_apply(&w, options, NULL,
                                 json_revive(a, "{\"a\":[{\"a\":1}],\"type\":null,\"options\":\"x\"}"));
        assert_int_equal(w.failure.code, passed ? ERR_NONE : ERR_INVALID_ARGUMENT);
    }
    assert_true(parsed > 100);
}

TEST(sections_nest_within_the_text)
{
    static const char *const pieces[] = {"# ",  "## ", "###", " ",    "\n", "\r\n", "```", "~~~",
                                         "===", "---", "a",   "[b](", ")",  "\xff", NULL};

    for (int round = 0; round < 5000; round++) {
        const char *text = readme_clean(a, bytes_of(draw_text(a, pieces, 30))),
                   *opening = readme_opening(a, text);
        struct sections sections = readme_sections(a, text);

        assert_true(!opening || !strchr(opening, '\n'));
        EACH (section, &sections) {
            assert_true(section->start < section->end && section->end <= strlen(text));
            assert_true(section->start == 0 || text[section->start - 1] == '\n');
            if (section > sections.items)
                assert_true(section->level > section[-1].level ? section->end <= section[-1].end
                                                               : section->start == section[-1].end);
        }
    }
}

TEST(a_known_secret_is_never_left_in_a_text)
{
    static const char *const pieces[] = {"ab", "a", "b", "\"", "\xc3\xa9", " ", NULL};

    for (int round = 0; round < 3000; round++) {
        const char *one = arena_printf(a, "abab%s", draw_text(a, pieces, 3)),
                   *two = arena_printf(a, "%sbbaa", draw_text(a, pieces, 3));
        const char *text =
            arena_printf(a, "%s%s\n%s", draw_text(a, pieces, 9), one, json_compact(a, keep(a, json_text(two))));
        struct words secrets = {0};

        known_secrets_add(a, &secrets, one);
        known_secrets_add(a, &secrets, two);
        const char *masked = known_secrets_mask(a, text, &secrets);
        assert_null(strstr(masked, one));
        assert_true(text_starts(strchr(masked, '\n'), "\n\"[REDACTED]") ||
                    text_starts(strchr(masked, '\n'), "\n[REDACTED]"));
        assert_null(strstr(strchr(masked, '\n'), "bbaa"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yaml_reads_as_ansible_reads_it),
        cmocka_unit_test(yaml_aliases_cannot_grow_without_bound),
        cmocka_unit_test(any_yaml_gives_a_value_or_a_cause_and_any_spec_a_verdict),
        cmocka_unit_test(sections_nest_within_the_text),
        cmocka_unit_test(a_known_secret_is_never_left_in_a_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
