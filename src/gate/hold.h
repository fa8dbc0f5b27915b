/* A change's hold on its locks. On a shared store it ends with the connection, and the change must end too. */
#pragma once

#include "gate/pipeline.h"

struct hold {
    struct store *store;
    int64_t owner;
    bool (*should_stop)(void *context); /* the work's own */
    void *stop_context;
    _Atomic int64_t asked_ms;
    atomic_bool stopped_work;
};

struct hold *hold_new(struct passage *p);
/* In the transaction of the intent. Fails with ERR_UNAVAILABLE when the hold has ended. */
bool hold_confirm(struct passage *p, const struct hold *hold);
/* Runs the plan, and stops it with ERR_OUTCOME_UNKNOWN as soon as the hold is in doubt. */
bool hold_run(struct passage *p, struct hold *hold, bool (*run)(struct passage *p));
/* Whether the connection that took the locks is the one in use. */
bool hold_stands(const struct hold *hold);
/* After a run whose end could not be stored: the plan counts as unknown, and what this gate saw is only added
 * to the record. */
void hold_report_loss(struct passage *p, const struct hold *hold);
