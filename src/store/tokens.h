/* Credentials of the shared gate: tokens, and the console's logins. Only their hashes are stored. */
#pragma once

#include "store/store.h"

#define TOKEN_PREFIX "opsgate_"
#define TOKEN_LEASE_MS 500

struct token {
    const char *name, *role;
    bool approver;
    struct words hosts;                         /* names, globs or groups; none means all */
    int64_t created_ms, expires_ms, revoked_ms; /* the last two may be 0 */
    bool passing;                               /* it ends with the process that made it, and is in no list */
    const char *hash;
    bool seen_expired;    /* then it stays so, whatever the clock says later */
    int64_t after_record; /* the records up to this one are older than it */
};

struct tokens {
    struct token *items;
    size_t count;
};

/* Returns the secret, or NULL. Fails with ERR_CONFLICT when a valid token has that name. */
const char *tokens_add(struct work *w, struct store *s, const struct token *token);
/* `*ret` has no name when the secret is unknown, expired or revoked. */
bool tokens_find(struct work *w, struct store *s, const char *secret, struct token *ret);
/* The same, by what a plan keeps of it. */
bool tokens_find_hashed(struct work *w, struct store *s, const char *hash, struct token *ret);

/* A token that was found valid is taken on trust for TOKEN_LEASE_MS. Its owner ends the arena. */
struct token_lease {
    struct arena arena;
    struct token token;
    int64_t until_ms;
};

/* As tokens_find(), without the database while the lease lasts. `*ret` is good until the lease's next use. */
bool tokens_find_leased(struct work *w, struct store *s, const char *secret, struct token_lease *lease,
                        struct token *ret);
bool tokens_list(struct work *w, struct store *s, struct tokens *ret);
/* Fails with ERR_NOT_FOUND. Expired tokens of that name are among `*ret`. */
bool tokens_revoke(struct work *w, struct store *s, const char *name, struct tokens *ret);
/* For a request that began before a revocation. Fails with ERR_PERMISSION_DENIED. `hash` may be NULL. */
bool tokens_check_unrevoked(struct work *w, struct store *s, const char *hash);
/* "valid", "expired" or "revoked" */
const char *token_state(const struct token *token);

/* A login is a second secret for a token, which ends at `expires_ms` or with the token. */
bool logins_add(struct work *w, struct store *s, const char *secret, const struct token *token,
                int64_t expires_ms);
/* As tokens_find(). */
bool logins_find(struct work *w, struct store *s, const char *secret, struct token *ret);
bool logins_remove(struct work *w, struct store *s, const char *secret);
