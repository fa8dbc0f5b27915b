/*
 * Each server's host key has its own file, which ssh writes at first contact and holds it to afterwards. No
 * provider vouches for a host key, so the first contact is taken on trust.
 */
#pragma once

#include "toolsets/cloud/servers.h"

/* For a server that the user has logged in to before: the key in ~/.ssh/known_hosts counts as first contact. */
void host_key_take_over(struct arena *a, const struct server *server);
/* Only once opsgate itself has destroyed it. */
void host_key_forget(const struct server *server);
