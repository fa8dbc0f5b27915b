#pragma once

#include "base/lookup.h"

/* Adds the name's addresses in their usual spelling. Returns why there are none, or NULL. Without `ask`, only
 * an address has any. */
const char *addresses_resolve(struct arena *a, const char *name, bool ask, struct word_set *addresses);
/* Whether an interface of this machine, other than loopback, has it. It may be NULL. */
bool address_is_ours(const char *ipv4);
