/* The cloud servers that opsgate knows. A record outlives its server, so that no bill is forgotten. */
#pragma once

#include "store/store.h"

struct host;

enum server_state {
    SERVER_PENDING = 1, /* ordered, and not yet seen to work */
    SERVER_READY,
    SERVER_REMOVED, /* taken off the list; it may still run */
    SERVER_UNSEEN,  /* its order made nothing, or the token could not see it to destroy it */
    SERVER_DESTROYED,
};

struct server {
    const char *uid; /* of the record */
    const char *name, *provider;
    const char *id; /* the provider's, or "manual-..."; NULL until an order is answered */
    const char *ip; /* NULL until it has one */
    const char *region, *size;
    const char *mode; /* "coolify" or "bare" */
    enum server_state state;
    const char *tag;     /* what opsgate tagged it with at the provider; NULL for one that it did not create */
    int ssh_port;        /* 0: as the settings say */
    const char *ssh_key; /* the private key that it was created with */
    int64_t created_ms;
    bool attended;           /* a living process is provisioning it */
    const struct host *host; /* not stored: the toolset fills it in */
};

struct servers {
    struct server *items;
    size_t count;
};

const char *server_state_name(enum server_state state);
/* Pending or ready. */
bool server_is_listed(const struct server *server);

/* In every state, oldest first. It also brings their pinned host keys up to date. */
bool servers_read(struct work *w, struct store *s, struct servers *ret);
/* All writes are synced. This one sets `uid`. A record stays `attended` until this process lets go or dies. */
bool servers_insert(struct work *w, struct store *s, struct server *server);
/* Stores id, address and size. */
bool servers_update(struct work *w, struct store *s, const struct server *server);
bool servers_set_state(struct work *w, struct store *s, struct server *server, enum server_state state);
/* Leaves alone a record that has been taken off the list meanwhile. */
bool servers_mark_ready(struct work *w, struct store *s, struct server *server);
bool servers_set_ssh_port(struct work *w, struct store *s, const struct server *server);
bool servers_attend(struct work *w, struct store *s, const struct server *server, bool attended);
bool servers_delete(struct work *w, struct store *s, const struct server *server);
