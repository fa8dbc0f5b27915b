/* What a host's own files say of it and of its neighbours. No name is looked up, since a lookup can leak. */
#pragma once

#include "transport/shell/survey.h"

struct surroundings {
    struct words own; /* its names and addresses */
    struct words gateways, resolvers;
    const char *hosts_file;
};

bool surroundings_load(struct work *w, const struct host *host, struct surroundings *ret);
/* Those that /etc/hosts gives the name. */
struct words surroundings_addresses(struct arena *a, const struct surroundings *around, const char *name);
/* Loopback, and the address that stands for all of a host's own. */
bool name_is_loopback(const char *name);
