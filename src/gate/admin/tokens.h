/* Handing out and taking back tokens. No front offers this to a token: it takes the gate's own account. */
#pragma once

#include "gate/gate.h"
#include "store/tokens.h"

struct revocation {
    int64_t plans_ended, approvals_withdrawn;
};

/* Each is one write with its record. token_issue() returns the secret, or NULL. */
const char *token_issue(struct work *w, const struct gate *gate, const struct caller *by,
                        const struct token *token);
bool token_revoke(struct work *w, const struct gate *gate, const struct caller *by, const char *name,
                  struct revocation *ret);
/* A token as users see it. */
json_t *token_describe(struct arena *a, const struct token *token);
