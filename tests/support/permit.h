/* For a test that calls a transport without the gate: it gets its permit in the only way there is. */
#pragma once

#include "store/audit/intent.h"

static inline bool take_permit(struct work *w, struct store *store)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct record intent = {.principal = "test",
                            .source = "user",
                            .tool = "test",
                            .tier = "red",
                            .arguments = new_object(w->arena)};

    return transaction_begin(&t, w, store, SYNCED) && (w->permit = intent_commit(&t, intent));
}
