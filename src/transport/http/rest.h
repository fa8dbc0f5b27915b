/* HTTP requests to one server. TLS is always verified, no redirect is followed, and a change is sent once. Any
 * method but GET needs a permit, and so does a GET that `changes`. */
#pragma once

#include "base/json.h"
#include "base/work.h"

struct rest_server {
    const char *url;     /* it has passed rest_check_url(); paths are appended to it */
    const char *ca_file; /* replaces the system's trust */
    struct words
        fingerprints; /* of certificates; one must match, and that replaces the chain and name checks */
    bool use_proxy;   /* the one that the environment names; never for loopback */
};

struct rest_request {
    const char *method;
    const char *path;           /* with its query, already encoded */
    const char *const *headers; /* "Name: value"; optional */
    struct bytes body;          /* for POST, PUT and PATCH */
    const char *content_type;   /* NULL is a form */
    int64_t timeout_ms;         /* 0 is 40 s */
    /* It goes over a new connection, is not cancelled halfway, and a lost reply is ERR_OUTCOME_UNKNOWN. */
    bool changes;
};

enum rest_fault {
    REST_ANSWERED,
    REST_UNREACHED, /* nothing was sent */
    REST_UNTRUSTED, /* the certificate was refused, and nothing was sent */
    REST_LOST,      /* it was sent, and no whole reply came */
};

struct rest_reply {
    enum rest_fault fault;
    int status;
    const char *reason; /* the phrase of the status line */
    struct words headers;
    struct bytes body;       /* at most 64 MiB */
    const char *fingerprint; /* of the certificate, when this request made the connection */
};

struct rest;

/* It keeps a connection for reads until the arena ends, and serves one thread at a time. */
struct rest *rest_open(struct arena *a, const struct rest_server *server);
/* True when a reply came, whatever its status. `ret` is always filled, in the work's arena. */
bool rest_send(struct work *w, struct rest *rest, const struct rest_request *request, struct rest_reply *ret);
/* NULL when the reply has no such header. */
const char *rest_header(struct arena *a, const struct rest_reply *reply, const char *name);

/* Percent-encodes all but letters, digits and -._~ */
const char *rest_encode(struct arena *a, const char *text);
/* A form or a query from an object. Booleans become 1 and 0, and a list repeats its key. */
const char *rest_form(struct arena *a, const json_t *fields);

/* For the `check` of a setting. */
const char *rest_check_url(struct arena *a, const json_t *value);
const char *rest_check_fingerprint(struct arena *a, const json_t *value);
