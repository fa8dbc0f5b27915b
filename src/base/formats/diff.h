#pragma once

#include "base/buf.h"

struct diff_side {
    const char *label;
    struct bytes text;
    struct bytes shown; /* optional: the same lines with secrets masked, printed in place of `text` */
};

/* A unified diff with three lines of context. Empty when both sides are equal. */
const char *diff_unified(struct arena *a, struct diff_side before, struct diff_side after);
