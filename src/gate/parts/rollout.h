/* A call whose `host` names several. Each host is a part, with the same tool and arguments. */
#pragma once

#include "gate/parts/parts.h"

struct rollout {
    struct parts parts; /* first, so that one converts to the other */
    struct hosts hosts;
};

extern const struct call_kind rollout_kind;

/* How many hosts change at once, after the first. */
size_t rollout_batch(const struct config *config, unsigned traits, size_t hosts);
/* What would run unasked on one host needs approval on many. */
void rollout_weigh(struct call_state *cs, size_t changed_hosts);

/* host_list.c */
/* When `value` names several hosts, makes the call a roll-out and gives that value's normal form. Else NULL. */
bool rollout_select(struct call_state *cs, const json_t *value, json_t **ret);

/* rollout_view.c */
/* Folds the plans of the hosts into one that a person can read. */
void rollout_describe(struct call_state *cs);
/* Few names as they are, and many as ranges. */
void rollout_put_names(struct arena *a, json_t *object, const char *key, const struct words *names);
/* The hosts that a view lists, without second names of one machine. */
struct words rollout_listed_hosts(struct arena *a, const json_t *view);
