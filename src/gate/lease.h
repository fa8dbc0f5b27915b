/* A change's lease on its locks. On a shared store it ends with the connection, and the change must end too. */
#pragma once

#include "gate/state.h"

struct lease {
    struct store *store;
    int64_t owner;
    bool (*should_stop)(void *context); /* the work's own */
    void *stop_context;
    _Atomic int64_t asked_ms;
    atomic_bool stopped_work;
};

struct lease *lease_new(struct call_state *cs);
/* In the transaction of the intent. Fails with ERR_UNAVAILABLE when the lease has ended. */
MUST_CHECK bool lease_confirm(struct call_state *cs, const struct lease *lease);
/* Runs the plan, and stops it with ERR_OUTCOME_UNKNOWN as soon as the lease is in doubt. */
bool lease_run(struct call_state *cs, struct lease *lease, bool (*run)(struct call_state *cs));
/* Whether the connection that took the locks is the one in use. */
bool lease_stands(const struct lease *lease);
/* After a run whose end could not be stored: the plan counts as unknown, and the result says so. */
void lease_report_unrecorded(struct call_state *cs, const struct lease *lease, const struct failure *why);
