#pragma once

#include "gate/tool/plan.h"

const char *resource_name(enum resource kind);
/* Whether an entry of a protected list stands for this name. */
bool protect_entry_names(struct arena *a, enum resource kind, const char *entry, const char *name);
/* Fails on an entry of protected.hosts that can match no host. */
bool protect_check_hosts(struct work *w, const struct gate *gate);
/* Whether `protected.reads: deny` hides this one, for a read that lists many. */
bool protect_hides(struct call *c, enum resource kind, const char *name);
/* Whether the admin's lists cover it, by its names, tags or pools. */
bool protect_covers(struct call *c, const struct target *target);
/* The paths and globs that may be protected on a host: the admin's, and opsgate's own. */
struct words protect_paths(struct call *c);
/* "protected.hosts: db", when a list names this host as spelt; else NULL. A cloud server is under `servers`
 * too. */
const char *protect_host_entry(struct arena *a, const struct config *config, const struct host *host);
