/*
 * A change that could lock us out. Before it, the host is told to revert by itself unless a new login arrives
 * in time. That works when opsgate, its connection or its machine is gone. It does not survive a reboot of the
 * host, and it needs root there.
 *
 *     guard_arm(w, &guard) && guard_settle(c, &guard, make_the_change(...), host)
 */
#pragma once

#include "gate/tool/plan.h"
#include "transport/shell/host.h"

struct guard {
    const struct host *host; /* the delay is its revert_after */
    struct words files;      /* put back as they are now, or removed if they are absent now */
    struct words then;       /* shell lines that run after that; each gets its turn */
    /*
     * The files that guard_keep_unproven() saved under these names are put back too. A new login proves those
     * of `proves`, whose copies are then dropped, and says too little about the others.
     */
    struct words proves, may_involve;
    const char *reverted; /* optional: the sentence that says so after a failure */

    /* Once it is armed. */
    const char *folder;
    int64_t fires_ms; /* on the steady clock */
};

/* For the plan: what guards a change on this host. */
void guard_announce(struct call *c, const struct host *host);

/* Changes nothing else, so after a failure the caller has nothing to undo. */
MUST_CHECK bool guard_arm(struct work *w, struct guard *guard);
/* The revert now fires after one to two delays. False when the host was not reached or the revert has begun. */
bool guard_postpone(struct work *w, struct guard *guard);
/* Runs one step of the change. The delay starts anew and the step ends before it, so the two never overlap. */
MUST_CHECK bool guard_step(struct work *w, struct guard *guard, struct command command);
/*
 * A daemon reads its files only when it reloads, so a login right after a write proves little. This keeps the
 * old files until a guard that `proves` this name is settled, or until someone else changes them.
 */
MUST_CHECK bool guard_keep_unproven(struct work *w, const struct guard *guard, const char *name);
/*
 * Keeps the change if it was `done` and a new login to `way_in` works. Else it fails: with ERR_FAILED when it
 * saw the old state return, and otherwise with ERR_OUTCOME_UNKNOWN.
 */
MUST_CHECK bool guard_settle(struct call *c, const struct guard *guard, bool done, const struct host *way_in);
/* Disarms without proof, when nothing was changed after all. It leaves the work's failure as it is. */
void guard_drop(struct work *w, const struct guard *guard);
/*
 * Arms the revert, runs `act` and settles. A connection that breaks during `act` is expected: the new login,
 * and the tool's check after it, tell the outcome.
 */
MUST_CHECK bool guard_run(struct call *c, struct guard *guard, step *act, void *args);
