/* What a probe is sent to, as text. Nothing here resolves a name. */
#pragma once

#include "base/text.h"
#include "base/work.h"

/* PROBE_REACH is DNS, the route and ping in one. */
enum probe_kind { PROBE_HTTP = 1, PROBE_TCP, PROBE_TLS, PROBE_DNS, PROBE_PING, PROBE_ROUTE, PROBE_REACH };

struct probe_request {
    enum probe_kind kind;
    const char *name; /* in lower case and without a last dot, or an address in its one spelling */
    int port;         /* 0 for the kinds that have none */
    bool tls;
    const char *path;  /* of PROBE_HTTP, with its query */
    const char *login; /* what a URL has before its @ */
    const char *risk;  /* how else it may make the server act, as a sentence; or NULL */
};

/* `usual` is the kind of a text that names none, or 0 to go by its form. Refuses other schemes. */
MUST_CHECK bool probe_parse(struct work *w, const char *text, enum probe_kind usual, struct probe_request *ret);
/* As `name` above. The C library also takes 2130706433 or 0x7f.1 for an address, so those become one. */
const char *probe_name(struct arena *a, const char *text);
/* For such a name: "a link-local address" or the like when no probe may go there, else NULL. */
const char *probe_forbidden(const char *name);
/* Without a login or a query. */
const char *probe_label(struct arena *a, const struct probe_request *request);
