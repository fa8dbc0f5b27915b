#include "toolsets/storage/lenient_json.h"

bool lenient_int(const json_t *value, int64_t *ret)
{
    value = json_is_object(value) ? get(value, "value") : value;
    const char *text = json_string_value(value);
    double real = json_number_value(value);
    char *end = NULL;

    if (text && isdigit((unsigned char)*text))
        real = strtod(text, &end);
    if (!(json_is_number(value) || (end && text_in(end, WORDS("", "%")))) || !(real > -9e18 && real < 9e18))
        return false;
    *ret = (int64_t)real;
    return true;
}

int64_t lenient_int_or(const json_t *value, int64_t otherwise)
{
    int64_t number;

    return lenient_int(value, &number) ? number : otherwise;
}

void put_lenient_int(json_t *object, const char *key, const json_t *value)
{
    int64_t number;

    if (lenient_int(value, &number))
        put_int(object, key, number);
    else
        put_null(object, key);
}
