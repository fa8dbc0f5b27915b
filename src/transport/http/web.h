/* One HTTP request on a connection of its own, so that nothing is ever sent twice. TLS is always verified. */
#pragma once

#include "base/json.h"
#include "base/work.h"

struct web_request {
    const char *url; /* may hold a secret: messages name only its host */
    struct words headers;
    const char *body; /* with one it is a POST */
    const char *method, *ca_file;
    int64_t timeout_ms;
    /* Optional. Gets the data of each server-sent event as it arrives, in place of a body. */
    void (*on_event)(void *context, struct bytes data);
    void *context;
};

struct web_response {
    int status;
    json_t *headers; /* by their names in lower case */
    struct bytes body;
};

/* True for any status. ERR_UNAVAILABLE when nothing was sent, ERR_OUTCOME_UNKNOWN when the reply was lost. */
bool web_send(struct work *w, const struct web_request *request, struct web_response *ret);
