#include "unit.h"

#include "gate/steps.h"

static json_t *draw_value(struct arena *a, int depth)
{
    json_t *value = draw(2) ? new_array(a) : new_object(a);

    if (!depth || !draw(4))
        return keep(a, draw(5) ? json_text(draw_text(a, WORDS("\xc3\xa9", "\"", "\x01", "plain text "),
                                                     draw(8) ? 10 : 2000))
                               : json_integer(7));
    for (size_t left = draw(draw(6) ? 5 : 60); left; left--)
        if (json_is_array(value))
            json_array_append(value, draw_value(a, depth - 1));
        else
            put(value, arena_printf(a, "key%zu", left), draw_value(a, depth - 1));
    return value;
}

TEST(any_result_can_be_cut_to_its_bound_and_keeps_its_verdict)
{
    for (int round = 0; round < 200; round++) {
        json_t *result = new_object(a);

        put_bool(result, "success", true);
        put(result, "value", draw_value(a, 3));
        bool too_long = json_length(result) > 1750;
        assert_int_equal(result_shrink(a, result, 1750), too_long);
        assert_true(json_length(result) <= 1750 && get_bool(result, "success"));
    }
}

TEST(json_is_written_as_jansson_writes_it)
{
    for (int round = 0; round < 200; round++) {
        json_t *value = keep(a, json_pack("{s:[O,f,f,b,b,n,I],s:{}}", "a\"\\\b\f\n\r\t\x1f\x7f/",
                                          draw_value(a, 2), -1.5e-300, 2.0, 1, 0, (json_int_t)INT64_MIN, ""));
        char *expected = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));

        arena_defer(a, free, expected);
        assert_string_equal(json_compact(a, value), expected);
        assert_int_equal(json_length(value), strlen(expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_written_as_jansson_writes_it),
        cmocka_unit_test(any_result_can_be_cut_to_its_bound_and_keeps_its_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
