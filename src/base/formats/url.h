/* Web addresses as text. Nothing here resolves a name. */
#pragma once

#include "base/text.h"

struct url {
    bool tls;
    const char *host; /* in lower case, and without the brackets of an IPv6 address */
    int port;
    const char *path; /* with its query; may be empty */
};

/* "host", "host:port" or "[v6]:port". `ret->port` is -1 when there is none. */
bool url_parse_authority(struct arena *a, const char *text, struct url *ret);
/* http and https only, and without a user or a password. */
bool url_parse(struct arena *a, const char *text, struct url *ret);
/* "https://host:port", without a port that is the scheme's own. */
const char *url_origin(struct arena *a, const struct url *url);
/* An IP address in its one canonical spelling, or NULL when the text is none. */
const char *address_normal(struct arena *a, const char *text);
bool url_host_is_address(const char *host);
bool url_host_is_loopback(const char *host);
bool url_is_loopback(const char *text);
/* Why a secret may not be sent there ("must be ..."), or NULL. */
const char *url_problem(struct arena *a, const char *text);
