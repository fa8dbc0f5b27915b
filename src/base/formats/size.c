#include "base/formats/size.h"

bool size_parse(const char *text, int64_t *ret)
{
    static const char units[] = "KMGTP";
    const char *number = text + (*text == '+');
    char *end;
    double bytes = strtod(number, &end);

    if (end == number || (size_t)(end - number) != strspn(number, DIGITS "."))
        return false;
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit || (end[1] && strcasecmp(end + 1, "b") != 0 && strcasecmp(end + 1, "ib") != 0))
        return false;
    bytes *= (double)((int64_t)1024 << 10 * (unit - units));
    if (bytes < (double)MIB || bytes > (double)((int64_t)1 << 50))
        return false;
    *ret = (int64_t)bytes;
    return true;
}
