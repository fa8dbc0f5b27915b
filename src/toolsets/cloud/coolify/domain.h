/* The steps of server_secure's domain-set, domain-remove, domain-check and domain-info. */
#pragma once

#include "toolsets/cloud/coolify/coolify.h"

/* The tool's `resolve` finds the server, refuses a bare one, adds targets and fills the first five fields. */
struct domain_request {
    const char *action;
    const struct host *host; /* named as the server is */
    const char *ip;
    const char *domain; /* as typed; may be NULL */
    bool ssl;

    const char *url, *url_before, *started_before; /* the steps' own */
};

/* Checks `domain`, and contacts nobody. */
bool domain_resolve(struct call *c, struct domain_request *r);
/* In place of domain_plan(), for work that has its approval already. Reads only. */
bool domain_prepare(struct call *c, struct domain_request *r);
bool domain_plan(struct call *c, struct domain_request *r);
/* For all four. The caller puts `server` and `ip` into the result. */
bool domain_run(struct call *c, struct domain_request *r);
bool domain_verify(struct call *c, struct domain_request *r);

/* Without scheme, port and trailing slashes, in lower case. NULL when that is no domain name. */
const char *domain_clean(struct arena *a, const char *typed);
