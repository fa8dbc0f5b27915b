/* What a container has printed. */
#pragma once

#include "host/containers/containers.h"
#include "host/units/journal.h"

/* As journal_read(). The query's unit and priority do not count. */
bool container_log_read(struct call *c, const struct host *host, const struct container *container,
                        const struct journal_query *query, json_t **ret, const char **ret_cursor);
