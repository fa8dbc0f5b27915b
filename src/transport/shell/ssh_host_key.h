/* The key of a host that ssh does not know yet, for a person to judge. */
#pragma once

#include "config/config.h"

struct host_key {
    const char *line;               /* for a file of known hosts; NULL when the trouble is not an unknown key */
    const char *fingerprint, *type; /* "SHA256:...", "ed25519" */
    const char *file;               /* holds the line, in memory, until the arena ends */
};

/* It offers the host no credential and changes no file. A changed or revoked key is not unknown. */
bool ssh_unknown_key(struct work *w, const struct host *host, struct host_key *ret);
