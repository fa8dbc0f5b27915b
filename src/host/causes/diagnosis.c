#include "host/causes/diagnosis.h"

const char *offered_call(struct call *c, const char *tool, const char *const pairs[])
{
    return call_is_offered(c, tool) ? call_line(c, tool, pairs) : NULL;
}
