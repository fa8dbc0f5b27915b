/*
 * The intent of a change, and the permit that it gives. No transport sends anything that changes a target for
 * a work without a permit, and only an intent that is safely on disk yields one.
 */
#pragma once

#include "store/audit/audit.h"

/* Adds the record as an intent and commits `t`, which must be SYNCED and part of no other. NULL on failure. */
MUST_CHECK struct permit *intent_commit(struct transaction *t, struct record record);

/* For a transport, before it sends a change. Fails with ERR_INTERNAL unless the work has a valid permit. */
MUST_CHECK bool permit_use(struct work *w, const char *what);
/* Whether any change may have been sent with it. */
bool permit_was_used(const struct permit *permit);
/* Ends it for every work that has a copy. */
void permit_revoke(struct permit *permit);
