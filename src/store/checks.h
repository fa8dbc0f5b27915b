/* The last health check of each host, whoever ran it. */
#pragma once

#include "store/store.h"

struct check {
    const char *host;
    const char *status; /* OK, WARN, CRIT, UNKNOWN or UNREACHABLE */
    const char *message;
    const json_t *findings; /* those that did not pass, masked; may be NULL */
};

bool checks_keep(struct work *w, struct store *s, const struct check *check);
/* `*ret` is {time, status, message, findings}, or NULL before the first. */
bool checks_last(struct work *w, struct store *s, const char *host, json_t **ret);
/* {time, status} of every host, by the name that machine_host() gives. NULL on failure. */
json_t *checks_by_host(struct work *w, struct store *s);
