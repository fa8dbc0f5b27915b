/* The console's files, which the build puts into the binary. */
#pragma once

#include "base/buf.h"

struct asset {
    const char *type; /* NULL when there is no such file */
    struct bytes content;
};

struct asset console_asset(const char *path);
