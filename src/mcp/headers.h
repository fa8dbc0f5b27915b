/* The HTTP headers that repeat a part of the message, for the server that checks them and the relay that sends
 * them. */
#pragma once

#include "base/json.h"

struct mcp_headers {
    const char *version, *method, *name;
};

bool mcp_is_modern(const struct mcp_headers *given, const json_t *message);
/* An error response, or NULL when they fit the message. */
json_t *mcp_headers_check(struct arena *a, const struct mcp_headers *given, const json_t *message);
/* Safe to send. `version` is NULL for a message of the earlier revisions. */
struct mcp_headers mcp_headers_for(struct arena *a, const json_t *message);
