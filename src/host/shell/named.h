#pragma once

#include "gate/tool/plan.h"
#include "host/shell/sketch.h"

/*
 * Makes targets of the paths, guests, services, disks and hosts that a command names, so that the gate refuses
 * the protected ones. One that may change things is also refused when it names a secret file.
 */
bool named_add_targets(struct call *c, const struct host *host, const struct sketch *sketch, bool changes);
/* The same for a change inside a guest, where nothing is looked up before it is approved. */
bool named_add_as_spelt(struct call *c, const struct sketch *sketch);
