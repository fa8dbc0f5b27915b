/* Unary gRPC over libcurl's HTTP/2, for a service that protobuf-c describes. */
#pragma once

#include "base/json.h"
#include "base/work.h"

#include <protobuf-c/protobuf-c.h>

struct grpc_server {
    const char *label;   /* for messages */
    const char *address; /* host:port, over TLS; http://host:port is plain, for loopback only */
    const char *ca_file; /* NULL is the system's trust */
    const char *name;    /* that its certificate must carry, when it is not the address's */
    const ProtobufCServiceDescriptor *service;
};

/* What an address must be, or NULL when it is that. */
const char *grpc_check_address(struct arena *a, const char *address);

/*
 * The request's members are the message's fields: texts, lists of texts, uint32 and bool. UNAVAILABLE is tried
 * five times and is then ERR_INTERNAL. One that `changes` is resent only when nothing left or the server itself
 * answered UNAVAILABLE: a lost reply, or a refusal after that, is ERR_OUTCOME_UNKNOWN. The reply lives in the
 * arena; NULL on failure.
 */
const ProtobufCMessage *grpc_call(struct work *w, const struct grpc_server *server, const char *method,
                                  const json_t *request, bool changes);
