/*
 * Protection is the gate's. A tool names its targets, and the gate widens them, matches them and refuses. This
 * is for what plain targets cannot say.
 */
#pragma once

#include "gate/tool/plan.h"

/* For one of many things that a change may affect: it becomes a target only if it is protected. True if so. */
bool target_add_candidate(struct call *c, struct target candidate);
/* To show that in a result, or to choose something else. Neither contacts a host. */
bool target_is_protected(struct call *c, const struct target *target);
bool host_is_protected(const struct call *c, const struct host *host);

/* For a read that lists many: whether `protected.reads: deny`, or a token's limit to hosts, hides this one. */
bool name_is_hidden(struct call *c, enum resource kind, const char *name);
bool target_is_hidden(struct call *c, const struct target *target);

/* For a read that learns of more targets while it runs: refuses those that it has added since `resolve`. */
MUST_CHECK bool protection_admits_late_targets(struct call *c);

/* To spare the lookups that only protection would need. */
bool protection_hides_reads(const struct call *c);
bool protection_covers_any(const struct call *c, enum resource kind);
bool protection_has_labels(const struct call *c, enum resource kind);

/* For more files than could be targets: the protected paths of a host, as spelt and as they resolve there. */
struct protected_paths {
    const char *const *globs;
};

MUST_CHECK bool protected_paths_find(struct call *c, const struct host *host, struct protected_paths *ret);
MUST_CHECK bool protected_paths_cover(const struct protected_paths *paths, const char *path);
/* "This would ACTION NAME, which is protected." Always false. */
bool protection_refuse(struct call *c, const char *action, const char *name);
/* "Whether QUESTION cannot be told", when protection lacks a fact that it needs. Always false. */
bool protection_refuse_unseen(struct call *c, const char *question, const char *cause, const char *next);

/* For widening that has to start from the list: only in src/host, and in a toolset's protection.c. */
struct words protected_entries(const struct call *c, enum resource kind);
struct words protected_pools(const struct call *c);
struct words protected_paths_with_own(struct call *c);
bool protect_entry_names(struct arena *a, enum resource kind, const char *entry, const char *name);
