/* Why something does not work, as far as opsgate saw it. */
#pragma once

#include "gate/tool/call.h"

/* Each is NULL when it is not known. */
struct diagnosis {
    const char *seen;   /* what opsgate found on the host itself */
    const char *advice; /* what to do about it */
    const char *call;   /* the next step: see call_line() */
};

/* A call of `tool`, or NULL when this caller is not offered it. */
const char *offered_call(struct call *c, const char *tool, const char *const pairs[]);
