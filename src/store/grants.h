/* What a person has allowed a principal to repeat for a while. */
#pragma once

#include "store/store.h"

struct DESIGNATED grant {
    const char *id;
    const char *principal, *token; /* who holds it, as in a plan */
    const char *approver, *approver_token;
    const char *plan_id, *machine; /* of the plan that it was given with */
    const json_t *reach;
    int64_t created_ms, expires_ms, uses;
};

struct grants {
    struct grant *items;
    size_t count;
};

bool grants_add(struct work *w, struct store *s, const struct grant *grant);
/* Those whose time runs and whose tokens are not revoked, oldest first. With a principal, only its own. */
bool grants_standing(struct work *w, struct store *s, const char *principal, const char *token,
                     struct grants *ret);
bool grants_count_use(struct work *w, struct store *s, const char *id);
bool grants_remove(struct work *w, struct store *s, const char *id);
