/* fail2ban with a jail for sshd, in a file of our own. */
#pragma once

#include "host/files/file_edit.h"
#include "host/secure/posture.h"

struct jail {
    struct file_edit file;
    bool active, enabled; /* as fail2ban is to be */
};

/* `ports` are those that sshd will have. */
bool jail_prepare(struct call *c, const struct posture *p, const struct words *ports, struct jail *ret);
bool jail_is_as_asked(const struct posture *p, const struct jail *jail);
bool jail_plan(struct call *c, const struct posture *p, const struct jail *jail);
/* `host` is the way in by now. */
bool jail_run(struct call *c, const struct host *host, const struct posture *p, const struct jail *jail);
/* Whether a running fail2ban has a jail named sshd. */
bool jail_watches(struct work *w, const struct host *host, bool *ret);
