#pragma once

#include "gate/call.h"

const char *resource_name(enum resource kind);
/* Whether `protected.reads: deny` hides this one, for a read that lists many. */
bool protect_hides(struct call *c, enum resource kind, const char *name);
