/* Which ports a host offers: what `ss` and `docker ps` print, as values. Ports are kept as text. */
#pragma once

#include "base/json.h"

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
/* From lines of a container's name, a blank and its ports. Each port stands once; loopback ones are left out.
 */
struct listeners listeners_of_docker(struct arena *a, const char *text);
const struct listener *listener_on(const struct listeners *all, const char *port, const char *protocol);

/* Whether a list such as "80,443,6001:6002" or "6001-6002" holds the port. */
bool ports_hold(const char *list, const char *port);
/* Puts `port`: a number, or the text of anything that is not a single port. */
void ports_put(json_t *object, const char *list);
