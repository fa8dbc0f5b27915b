/* One run of a host's package manager: simulated for the plan, pinned to those versions, and checked
 * afterwards. */
#pragma once

#include "gate/tool/plan.h"
#include "host/packages/packages.h"

struct transaction_plan {
    const struct host *host;

    /* After transaction_look(). */
    const struct manager *manager;
    const char *full_only;  /* the kind of system, if it must be upgraded as a whole */
    const char *kernel;     /* the running one's release */
    bool is_busy;           /* another run is at work, so what is half installed may be its own */
    int64_t lists_age_days; /* -1 without lists */

    struct packages installed, moves; /* the tool fills these in */
    struct packages leftovers;        /* old versions whose removal leaves the package installed */
    struct output ended;
};

const char *syntax_package(const char *text);
/* "Did you mean X?", or NULL. */
const char *package_guess(struct arena *a, const char *typed, const struct packages *known);

bool transaction_look(struct call *c, struct transaction_plan *t);
bool transaction_list(struct call *c, const struct transaction_plan *t, struct packages *ret);
bool transaction_simulate(struct call *c, const struct transaction_plan *t, struct words argv,
                          struct simulation *ret);
/* Whether zypper holds one of these, and so would refuse to simulate. The tool has blocked the plan for that.
 */
bool transaction_is_held_up(struct call *c, const struct transaction_plan *t, const struct words *names);
/* Whether the host is without the package after this move. */
bool transaction_loses(const struct transaction_plan *t, const struct package *p);
/* Puts the moves into the plan, and gives their names by kind. */
void transaction_describe(struct call *c, const struct transaction_plan *t,
                          struct words ret_names[MOVE_REMOVE + 1]);
/* Runs `script`, which is like the manager's `apply`, if the manager would do just the planned moves. */
bool transaction_run(struct call *c, struct transaction_plan *t, const char *script, const struct words *asked);
/* For a script that moves no package. */
bool transaction_start(struct call *c, struct transaction_plan *t, const char *script,
                       const struct words *argv);
bool transaction_verify(struct call *c, const struct transaction_plan *t, const struct packages *now);
/* With the manager's last words. Always false. */
bool transaction_fail(struct call *c, const struct transaction_plan *t, const char *what);
