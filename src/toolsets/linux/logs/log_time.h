/* The time stamps of log lines. */
#pragma once

#include "base/text.h"

struct log_zone {
    const char *name; /* such as "CET"; may be NULL */
    int64_t ahead_ms; /* of UTC */
};

/* The two differ when the name of its zone has several meanings, as CST has. Both are 0 without a stamp. */
struct log_time {
    int64_t earliest_ms, latest_ms;
};

/* A stamp without a zone, or with the name of `local`, is in that zone. */
struct log_time log_line_time(const char *line, struct log_zone local, int64_t now_ms);
