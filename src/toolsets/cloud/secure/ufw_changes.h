/* A change that could lock us out: made under the armed revert, and kept only if a new login gets in. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/cloud/secure/posture.h"
#include "host/revert/revert.h"

struct tether {
    const struct host *host;
    struct words files, then; /* what the revert puts back, and the shell lines that it runs afterwards */
    const char *unproven;     /* as in struct revert_plan */
    struct revert revert;
};

/* Makes the revert put ufw back as it is in `before`. */
void tether_cover_ufw(struct arena *a, struct tether *t, const struct ufw *before);
bool tether_arm(struct call *c, struct tether *t);
/* Runs one step of the change, with the revert's delay started anew. */
bool tether_run(struct call *c, struct tether *t, const char *const argv[], const char *script);
bool tether_run_ufw(struct call *c, struct tether *t, const struct ufw_change *change);
/* After the steps: reverts unless all were `done` and a new login to `way_in` works. */
bool tether_settle(struct call *c, const struct tether *t, bool done, const struct host *way_in);

/* For plans. */
void tether_announce(struct call *c, const struct host *host);
void tether_plan_ufw(struct call *c, const struct ufw *before, const struct ufw_change *change);
/* Fails with ERR_FAILED unless `now` shows the change. */
bool tether_verify_ufw(struct call *c, const struct posture *now, const struct ufw_change *change);
