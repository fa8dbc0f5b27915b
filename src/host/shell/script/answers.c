/* The commonest commands of a loop need no round trip. Any form that is not plain is left to the host. */
#include "host/shell/script/interpreter.h"

static bool is_number(const char *text, int64_t *ret)
{
    return text_is_digits(text + (*text == '-')) && text_to_int(text, ret);
}

static bool compare(const char *left, const char *sign, const char *right, bool *ret)
{
    int64_t first, other;

    if (text_in(sign, WORDS("=", "==", "!="))) {
        *ret = text_is(left, right) == (*sign == '=');
        return true;
    }
    if (!is_number(left, &first) || !is_number(right, &other))
        return false;
    *ret = text_in(sign, first < other   ? WORDS("-lt", "-le", "-ne")
                         : first > other ? WORDS("-gt", "-ge", "-ne")
                                         : WORDS("-eq", "-le", "-ge"));
    return text_in(sign, WORDS("-lt", "-le", "-eq", "-ne", "-ge", "-gt"));
}

static bool test(const char *const words[], size_t count, bool *ret)
{
    if (count == 2 && text_in(words[0], WORDS("-n", "-z"))) {
        *ret = !*words[1] == (words[0][1] == 'z');
        return true;
    }
    return count == 3 && compare(words[0], words[1], words[2], ret);
}

bool step_answer(struct arena *a, struct script_step *one)
{
    const struct stage *stage = one->line.items;
    struct words words = phrase_texts(a, stage->words.items, stage->words.count);
    struct words operands = {words.items + 1, words.count - 1};
    const char *name = words.items[0];
    bool holds = text_is(name, "true");

    if (one->line.count > 1 || stage->redirections.count)
        return false;
    if (text_is(name, "echo") && !(operands.count && text_matches(operands.items[0], "-*[a-zA-Z]"))) {
        one->out = bytes_of(arena_printf(a, "%s\n", words_join(a, &operands, " ")));
        holds = true;
    } else if (text_is(name, "test") || (text_is(name, "[") && text_is(words.items[words.count - 1], "]"))) {
        if (!test(operands.items, operands.count - (*name == '['), &holds))
            return false;
    } else if (operands.count || !text_in(name, WORDS("true", "false"))) {
        return false;
    }
    one->status = !holds;
    return true;
}
