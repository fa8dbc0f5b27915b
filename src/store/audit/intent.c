#include "store/audit/intent.h"

struct permit {
    atomic_bool revoked, used;
};

struct permit *intent_commit(struct transaction *t, struct record record)
{
    struct work *w = t->w;

    if (!t->syncs) {
        work_fail(w, ERR_INTERNAL, NULL,
                  "The intent would not be safe on disk, so nothing was run." NEXT REPORT_IT);
        return NULL;
    }
    record.outcome = "intent";
    return audit_add(w, t->store, &record) && transaction_commit(t) ? NEW(w->arena, struct permit) : NULL;
}

bool permit_use(struct work *w, const char *what)
{
    if (!w->permit || w->permit->revoked)
        return fail(w, ERR_INTERNAL,
                    "%s was not sent: it changes something, and no recorded intent covers it." NEXT REPORT_IT,
                    what);
    w->permit->used = true;
    return true;
}

bool permit_was_used(const struct permit *permit)
{
    return permit->used;
}

void permit_revoke(struct permit *permit)
{
    permit->revoked = true;
}
