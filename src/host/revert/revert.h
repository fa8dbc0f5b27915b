/*
 * The armed revert: before a change that could lock us out, the host is told to undo it by itself unless a new
 * login arrives in time. It works when opsgate, its connection or its machine is gone. It does not survive a
 * reboot of the host, and it needs root there.
 */
#pragma once

#include "transport/shell/host.h"

struct revert_plan {
    const char *const *files; /* put back as they are now, or removed if they are absent now; may be NULL */
    const char *then;         /* shell text that runs after that; quote data with shell_word(); may be NULL */
    /*
     * Both may be NULL. The files that revert_keep_unproven() saved under these names are put back too. A new
     * login proves those of `proves`, whose copies are then dropped, and says too little about the others.
     */
    const char *const *proves, *const *may_involve;
};

struct revert {
    const char *folder;
    int64_t fires_ms; /* on the steady clock */
};

/* Changes nothing else, so after a failure the caller has nothing to undo. The delay is the host's
 * revert_after. */
bool revert_arm(struct work *w, const struct host *host, const struct revert_plan *plan, struct revert *ret);
/*
 * Disarms through a new login to `host`, which may have a new port or address by now. When none gets in, it
 * waits for the revert and fails: ERR_FAILED if it saw the old state return, else ERR_OUTCOME_UNKNOWN.
 */
bool revert_confirm(struct work *w, const struct host *host, const struct host *host_before,
                    const struct revert *revert);
/* Reverts at once, over a connection that is still open. It leaves the work's failure as it is. */
bool revert_now(struct work *w, const struct host *host, const struct revert *revert);
/* As revert_now(), but when the host cannot be reached it waits for the revert to fire by itself. */
bool revert_await(struct work *w, const struct host *host, const struct revert *revert);
/*
 * For a change that outlasts the delay: the revert now fires after one to two delays. False when the host was
 * not reached or the revert has begun. It leaves the work's failure as it is.
 */
bool revert_postpone(struct work *w, const struct host *host, struct revert *revert);
/* Disarms without proof, when nothing was changed after all. It leaves the work's failure as it is. */
void revert_drop(struct work *w, const struct host *host, const struct revert *revert);

/*
 * A daemon reads its files only when it reloads, so a login right after a write proves little. This keeps the
 * revert's old files until a revert that `proves` this `name` is confirmed, or until someone else changes them.
 * Call it after the write, and before revert_confirm().
 */
bool revert_keep_unproven(struct work *w, const struct host *host, const struct revert *revert,
                          const char *name);
