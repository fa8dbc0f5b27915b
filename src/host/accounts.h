/* A host's users and groups, as its name service gives them. */
#pragma once

#include "gate/tool/call.h"

struct ownership {
    int64_t uid, gid;         /* -1 when it was not asked for */
    int64_t login_gid;        /* of that user; -1 when not known */
    const char *user, *group; /* as they were asked for */
};

/* A name or a number. */
const char *syntax_account(const char *text);
/* USER, USER:GROUP, :GROUP, or USER: for that user's own group. */
const char *syntax_owner(const char *text);

/* Both may be NULL. A number needs no account, as in a container's volume. Fails with the nearest names. */
MUST_CHECK bool ownership_find(struct call *c, const struct host *host, const char *owner, const char *group,
                               struct ownership *ret);
