/*
 * Coolify deploys on its own host over SSH, with a key from its database. So a restore on a rebuilt server
 * brings a key that the server has never seen.
 */
#pragma once

#include "toolsets/cloud/coolify/coolify.h"

#define COOLIFY_AUTHORIZED_KEYS "/root/.ssh/authorized_keys"

/*
 * Tries that login on a Coolify that has started. With `may_authorize`, root's authorized_keys gets the key if
 * it lacks it, and loses one that an earlier call added. The failure says what is wrong and how to mend it.
 */
bool coolify_ensure_login(struct work *w, const struct host *host, bool may_authorize, bool *ret_added);
