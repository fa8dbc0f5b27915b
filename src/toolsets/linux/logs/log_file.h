/* Log files, read from their end. */
#pragma once

#include "gate/tool/paths.h"

struct log_query {
    const char *text;
    int64_t since_ms, until_ms;
    int64_t before; /* only lines that start before this byte; 0 is the end */
    size_t limit, room_bytes;
};

/* Gives the last lines that match, masked and in file order. `*ret_before` is not 0 when there may be earlier
 * ones. */
bool log_file_read(struct call *c, const struct host *host, const struct file_info *file,
                   const struct log_query *query, json_t **ret, int64_t *ret_before);
