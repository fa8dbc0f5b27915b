/* The HTTP front: /mcp, the console and its API, /metrics and /healthz. */
#pragma once

#include "gate/gate.h"

struct http_options {
    const char *address; /* "ADDR:PORT", or a port on loopback; port 0 takes a free one */
    const char *config_file;
    const struct toolset *const *toolsets;
    /* The console alone, on loopback, for the person who started it. */
    bool personal;
    /* Called once, when requests are being served. `token` is set for a personal console. */
    void (*ready)(void *context, const char *url, const char *token);
    void *context;
    bool compact; /* every client gets the compact list of tools */
};

/* Serves until SIGTERM or SIGINT, and reloads on SIGHUP. False when it could not start. */
bool http_serve(struct work *w, const struct http_options *options);
/* Adds each path with its methods and the credential that it needs. */
void routes_describe(struct arena *a, json_t *all);
