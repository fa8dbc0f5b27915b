/* Which ports a host offers: its sockets by the kernel's tables, and what `ss`, units and `docker ps` print. */
#pragma once

#include "transport/shell/survey.h"

struct socket {
    const char *protocol, *state;
    const char *address, *peer_address; /* the peer's is NULL without one */
    int64_t port, peer_port;
    int64_t pid; /* 0 when no process holds it, and -1 when none was seen to */
    const char *process, *unit;
};

struct sockets {
    struct socket *items;
    size_t count;
};

void sockets_want(struct survey *s);
struct sockets sockets_seen(struct arena *a, const struct survey *s);

struct listener {
    const char *address, *port, *protocol; /* Docker's `port` may be a range, "6001-6002" */
    const char *owner;                     /* a program or a container; "" when not known */
};

struct listeners {
    struct listener *items;
    size_t count;
};

/* Parts "ADDRESS:PORT", where an IPv6 address may be in brackets or not. False without a port. */
bool listener_parse(struct arena *a, const char *text, struct listener *ret);
bool listener_is_local(const struct listener *listener);
bool listener_is_everywhere(const struct listener *listener);

/* From `ss -Hlntup`. */
struct listeners listeners_of_ss(struct arena *a, const char *text);
/* From lines of a container's name, a blank and its ports. Each port stands once, and none of loopback. */
struct listeners listeners_of_docker(struct arena *a, const char *text);
const struct listener *listener_on(const struct listeners *all, const char *port, const char *protocol);

/* Whether a list such as "80,443,6001:6002" or "6001-6002" holds the port. */
bool ports_hold(const char *list, const char *port);
/* Puts `port`: a number, or the text of anything that is not a single port. */
void ports_put(json_t *object, const char *list);
