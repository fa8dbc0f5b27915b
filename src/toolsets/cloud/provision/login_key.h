/* The key that a new server lets in. Nothing is bought without one that opsgate can use. */
#pragma once

#include "config/config.h"

struct login_key {
    const char *file;   /* the private key */
    const char *public; /* type and body; NULL while the key has yet to be made */
};

/* `cloud.ssh.identity`, else the first usable one in ~/.ssh, else opsgate's own. Reads only. */
bool login_key_choose(struct work *w, const struct config *config, struct login_key *ret);
/* Makes opsgate's own key, if that was chosen and is not there yet. */
bool login_key_ensure(struct work *w, struct login_key *key);
