/* What a file's path says about the effect of changing it. */
#pragma once

#include "base/text.h"

/* The ways to be locked out. They also name folders on the host. */
#define ACCESS_SSHD "sshd"
#define ACCESS_LOGIN "login"
#define ACCESS_SUDO "sudo"
#define ACCESS_NETWORK "network"
#define ACCESS_FIREWALL "firewall"

struct access_file {
    const char *glob;
    const char *what;  /* an ACCESS_ name */
    const char *check; /* optional shell text that fails on a bad $1 */
    bool takes_effect_at_once;
};

/* Set for a file that SSH, logins, sudo, the network or the firewall rest on. */
const struct access_file *access_file_at(const char *path);
/* The unit that the file defines or configures, or NULL. It may be a glob. */
const char *unit_configured_by(struct arena *a, const char *path);
/* Why a write there deserves a second look, or NULL. */
const char *file_caution(const char *path);
