/* A host's local accounts, as its files have them. Accounts of LDAP or another directory are not among them. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/plan.h"

struct user {
    const char *name, *home, *shell;
    int64_t uid, gid;
    const char *password;       /* set, locked, empty or none; NULL when the shadow file could not be read */
    int64_t expires;            /* a day since 1970; -1 for never */
    struct words groups;        /* beside its own */
    struct words keys;          /* lines of its authorized_keys */
    bool keys_unseen, has_sudo; /* by a file of opsgate's */
};

struct users {
    struct user *items;
    size_t count;
    struct words groups, shells;
    const char *own; /* the account that opsgate logs in as */
    bool as_root;
    int64_t today;
};

/* With a `name`, only that account's keys are read. */
bool users_load(struct call *c, const struct host *host, const char *name, struct users *ret);
/* Pure: reads what users_look.sh printed. */
struct users users_parse(struct arena *a, const char *printed);
/* Then neither a password nor a key gets in. */
bool user_is_locked(const struct users *all, const struct user *user);
bool user_may_log_in(const struct user *user);
bool group_gives_root(const char *name);
bool user_reaches_root(const struct user *user);
struct target user_as_target(struct arena *a, const struct host *host, const struct user *user);

struct public_key {
    const char *type, *fingerprint, *comment; /* the fingerprint as ssh-keygen -l prints it */
    bool has_options;
};

/* A line of authorized_keys. False for a comment, or for anything that holds no key. */
bool public_key_parse(struct arena *a, const char *line, struct public_key *ret);
const char *public_key_text(struct arena *a, const char *line);
