/* A shared gate elsewhere, named by OPSGATE_URL. */
#pragma once

#include "gate/gate.h"
#include "transport/http/web.h"

struct remote {
    const char *url; /* without /mcp */
    const char *token, *ca_file;
};

bool remote_is_set(void);
/* Reads the environment, and contacts nobody. */
bool remote_open(struct work *w, struct remote *ret);
/* A POST of `body` to a path of the gate, with the token and a deadline beyond any wait of the gate's. */
struct web_request remote_request(struct arena *a, const struct remote *remote, const char *path,
                                  const char *body);
/* The envelope for a request that failed with the work's failure, or got a response that is no answer of the
 * gate's. */
json_t *remote_failure(struct work *w, const struct remote *remote, const struct web_response *response,
                       bool may_change);
/* As admin_serve(). Of `caller`, only the callbacks count. */
json_t *remote_admin(struct arena *a, const struct remote *remote, const struct caller *caller,
                     const char *operation, const json_t *params);
/* Passes an MCP client on standard input and output on to the gate. */
void remote_relay(const struct remote *remote, bool compact);
