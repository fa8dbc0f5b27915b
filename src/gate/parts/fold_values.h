/* One field, in which the hosts of a group differ. */
#pragma once

#include "base/json.h"

struct reading {
    const char *host;
    const json_t *value; /* all numbers, or all texts */
};

struct readings {
    struct reading *items;
    size_t count;
};

enum detail { DETAIL_ALL, DETAIL_TEXTS, DETAIL_SUMMARIES };

bool fold_is_time(const char *text);
/* The text with each number as 0 and each run of blanks as one. */
const char *fold_skeleton(struct arena *a, const char *text);
/* {by_host}, or a summary: {earliest, latest}, {lowest, median, highest} or {distinct, pattern|examples}. */
json_t *fold_readings(struct arena *a, struct readings *readings, enum detail detail);
