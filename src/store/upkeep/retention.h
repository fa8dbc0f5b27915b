/* What leaves the store by itself. The record of everything but the monitor's checks stays. */
#pragma once

#include "store/store.h"

/*
 * Removes the plans that ended over 30 days ago, with their jobs. One that ran under an idempotency key stays,
 * as does one whose unknown outcome still marks its targets. Cheap when there is nothing.
 */
bool retention_drop_plans(struct work *w, struct store *s);
/* Removes the monitor's records from before that time. They are no links of the chain: see audit.h. */
bool retention_drop_checks(struct work *w, struct store *s, int64_t before_ms);
