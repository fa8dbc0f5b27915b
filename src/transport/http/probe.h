/* Whether a port answers from here, and with what status and certificate. No body is read, no redirect
 * followed. */
#pragma once

#include "base/text.h"
#include "base/work.h"

struct probe_target {
    const char *name; /* or an address */
    int port;
    const char *url; /* on that name and port; NULL to try the port alone */
    const char *ca_file;
};

struct certificate {
    int64_t expires_s; /* 0 when none was seen */
    const char *subject, *issuer;
    const char *distrust; /* why it is not trusted, or NULL */
};

struct probe_result {
    struct words addresses;
    const char *answered_at; /* the address whose port is open */
    int status;
    struct certificate certificate;
    const char *problem; /* with the first step that failed */
};

/* What is down or untrusted is a finding in `ret`. False only when it could not look. */
bool probe_port(struct work *w, const struct probe_target *target, struct probe_result *ret);
