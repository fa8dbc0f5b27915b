/* The script that a new server runs once, as user data, and how to learn whether the server is ready. */
#pragma once

#include "toolsets/cloud/servers.h"

#define FIRST_BOOT_LOG "/var/log/opsgate-install.log"
#define COOLIFY_ADMIN_FILE "/root/coolify-admin"

/* ASCII, and free of secrets: it stays readable from inside the server. */
const char *first_boot_script(struct arena *a, const struct config *config, bool bare, const char *public_key);

struct readiness {
    enum { READY_NOT_YET, READY_REFUSES_LOGIN, READY_NEVER, READY_YES } verdict;
    const char *why;     /* a sentence, unless all is well */
    const char *outcome; /* of the script: done, unseen, or "failed: ..." */
};

/* One look over SSH, which needs an address. It never fails `w`. */
struct readiness first_boot_look(const struct work *w, const struct server *server);
