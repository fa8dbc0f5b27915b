/* What the files of protection share, and what the rest of the gate asks of them. */
#pragma once

#include "gate/steps.h"
#include "gate/tool/protection.h"

/* kinds.c */
const char *resource_name(enum resource kind);
/* The keys under `protected`. */
const struct setting *protect_settings(struct arena *a);
/* The admin's list for that kind. */
struct words protect_entries(struct arena *a, const struct config *config, enum resource kind);
/* The first entry that covers the target, by its name or an alias. NULL when none does. */
const char *protect_matching_entry(struct arena *a, const struct words *entries, const struct target *target);
/* As "protected.tags: prod", the admin's entry that covers it by a name, a tag or a pool. Else NULL. */
const char *protect_listing(struct arena *a, const struct config *config, const struct target *target);

/* protect.c. `why` follows "is protected". Always false. */
bool protect_refuse(struct call_state *cs, const struct target *target, const char *why);

/* open_folders.c, for a resolved path outside files.readable */
/* Whether a person has opened its folder to the caller, or is about to be asked to. */
bool folder_is_open(struct call_state *cs, const struct host *host, const char *path);
/* Makes the call one that asks a person for that. False where it cannot. */
bool folder_ask(struct call_state *cs, const struct host *host, const char *path, bool is_folder);

/* hosts.c */
/* Fails on an entry of protected.hosts that can match no host. */
bool protect_check_hosts(struct work *w, const struct gate *gate);
/* As protect_listing(), for a host as it is spelt. A cloud server is under `servers` too. */
const char *protect_host_listing(struct arena *a, const struct config *config, const struct host *host);
/* The same for whatever machine is at one of these names or addresses. It logs in nowhere. */
const char *protect_listing_at(struct call_state *cs, const struct words *places);
MUST_CHECK bool protect_host_as_spelt(struct call_state *cs, const struct host *host);
MUST_CHECK bool protect_host_as_resolved(struct call_state *cs, const struct host *host);
