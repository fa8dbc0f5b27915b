/*
 * A call whose `host` names several. Its passage touches no host itself: for each step, each member gets a
 * passage of its own through the whole gate, and leaves a report. Only files of the gate include this.
 */
#pragma once

#include "gate/state.h"

struct member {
    const struct host *host;
    json_t *report;               /* of the last step; NULL when that was not tried */
    json_t *planned;              /* the report of the last planning */
    const struct member *same_as; /* an earlier name of the same machine */
    const char *plan_id;          /* of its part in a roll-out */
    bool locked;
};

struct members {
    struct member **items;
    size_t count;
};

struct group {
    struct members members;
    const char *beyond_reach; /* says that a token's limit left hosts out */
    struct words gaps;        /* why hosts may be missing */
    struct members rollout;   /* those with something to do, in order */
    size_t batch;
    json_t *view; /* what the plan's view gains */
};

/* group.c */
/* When `value` names several hosts, sets `p->group` and gives its normal form; else leaves `*ret` NULL. */
bool group_select(struct call_state *cs, const json_t *value, json_t **ret);
bool group_admit(struct call_state *cs);
/* Few names as they are, and many as ranges. */
void group_put_names(struct arena *a, json_t *object, const char *key, const struct words *names);
/* The hosts that a plan's view lists. Fewer than its `host_count` when it was cut to be stored. */
struct words group_listed_hosts(struct arena *a, const json_t *view);

/* group_fan.c */
struct sweep {
    /* On a thread of its own. `own` may have failed already. The report may live in the arena of `own`. */
    json_t *(*step)(struct call_state *own, const struct call_state *whole, struct member *member);
    const char *doing;  /* for progress */
    size_t done, total; /* of a larger whole; a `total` of 0 means these members alone */
    const char *enough; /* a report with this key ends the sweep: no further member begins */
};

size_t group_width(const struct config *config);
/* Admits each member and takes it through the step. Those not begun when the call is stopped get no report. */
void group_sweep(struct call_state *cs, const struct members *members, const struct sweep *sweep);

/* group_read.c */
bool group_pass(struct call_state *cs);
/* Puts the reports, which are envelopes, into the result. */
void group_put_answers(struct call_state *cs, const struct members *members);
bool group_answer_read(struct call_state *cs, const struct members *members);

/* group_plan.c */
/* As last planned, in the form of locks_to_json(). */
const json_t *member_locks(const struct member *member);
bool group_plan(struct call_state *cs);
void group_extend_view(const struct call_state *cs, json_t *view);

/* rollout.c */
bool rollout_lock(struct call_state *cs);
void rollout_unlock(struct call_state *cs);
bool rollout_run(struct call_state *cs);

/* rollout_parts.c */
enum fate { FATE_CHANGED, FATE_UNCHANGED, FATE_FAILED, FATE_UNKNOWN, FATE_NOT_TRIED, FATES };

const char *rollout_part_id(struct arena *a, const char *plan_id, size_t position);
/* Puts the lists into the result, and returns their sizes in words: "3 changed, 1 failed". */
const char *rollout_put_fates(struct call *c, const struct words by_fate[FATES]);
/* The same from the stored parts, for a roll-out whose process died. */
bool rollout_recall_fates(struct call *c, const struct stored_plan *plan);
/* The call that undoes a roll-out on the hosts that it changed. */
bool rollout_undo(struct call *c, const struct stored_plan *plan, json_t **ret);
