/* For libFuzzer: besides its own mutations, the lies that a host tells, which are whole values and lines. */
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static const char *const numbers[] = {"0",
                                      "-1",
                                      "2147483648",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "8999999999999999999",
                                      "99999999999999999999",
                                      "1e308",
                                      "nan",
                                      "0.5"};
static const char *const values[] = {"null", "[]", "{}", "\"\"", "true", "[null]", "[{}]", "7", "\"x\"", ""};

static size_t splice(char *text, size_t size, size_t room, size_t from, size_t to, const char *part)
{
    size_t length = strlen(part);

    if (size - (to - from) + length > room)
        return size;
    memmove(text + from + length, text + to, size - to);
    for (size_t i = 0; i < length; i++)
        text[from + i] = part[i];
    return size - (to - from) + length;
}

static size_t find(const char *text, size_t size, size_t at, const char *set, bool in_set)
{
    while (at < size && (text[at] && strchr(set, text[at])) != in_set)
        at++;
    return at;
}

static size_t value_end(const char *text, size_t size, size_t at)
{
    bool quoted = false;

    for (int depth = 0; at < size; at++) {
        quoted ^= text[at] == '"';
        if (!quoted && !depth && strchr(",]}\n", text[at]))
            break;
        if (!quoted)
            depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
    }
    return at;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    char *text = (char *)data;
    size_t at = size > 1 ? 1 + (size_t)rand_r(&seed) % (size - 1) : size, pick = (size_t)rand_r(&seed);

    switch (rand_r(&seed) % 8) {
    case 0:
    case 1:
        at = find(text, size, at, "0123456789", true);
        return splice(text, size, room, at, find(text, size, at, "0123456789.", false),
                      numbers[pick % COUNT(numbers)]);
    case 2:
    case 3:
        at = find(text, size, at, ":=", true);
        at += at < size;
        return splice(text, size, room, at, value_end(text, size, at), values[pick % COUNT(values)]);
    case 4:
        return splice(text, size, room, at, find(text, size, at, pick % 2 ? "\n" : " \n", true), "");
    default:
        return LLVMFuzzerMutate(data, size, room);
    }
}
