/*
 * A call that is made of other calls, with one plan and one approval. It touches no host itself. To be planned
 * or run, each part passes the whole pipeline as a call of its own, so nothing is allowed inside that is
 * refused outside. A part that runs is a stored plan, `ID-N`, with its own locks, intent, outcome and undo.
 *
 * A struct call_kind puts these functions together and says in which order parts run: see rollout.c, and
 * gate/sequence/ for a plan of steps.
 */
#pragma once

#include "gate/steps.h"

/* What the last planning of a part found. */
struct part_plan {
    struct failure failure;
    struct verdict verdict;
    bool needs_plan, changes_host, undoable, on_this_machine;
    const char *description, *nothing_to_do, *undo_how;
    const char *left_out; /* why an undo passes it over */
    struct words hosts, warnings, blockers;
    struct locks locks;
    const char *fingerprint, *facts_digest;
    json_t *arguments, *view, *basis, *hook_input;
    json_t *changes, *whole_diffs, *shown; /* as in struct plan */
    struct {
        const char *id, *address;
        int port;
    } machine; /* that its host leads to, for a change */
    struct reach reach;
};

struct part {
    const char *name; /* in messages */
    const char *tool;
    const json_t *arguments;
    const char *undo_of; /* a stored part, whose own undo then takes the place of `tool` and `arguments` */

    struct arena arena; /* for all below, since a part's thread cannot use the call's */
    struct part_plan plan;
    struct hook_answer hook;
    const struct part *same_as; /* an earlier part, which does its work */
    const char *plan_id;
    bool locked;
    json_t *result;         /* its envelope; NULL while it has not been tried */
    struct step_part *step; /* what a plan of steps knows of it besides */
};

struct part_list {
    struct part **items;
    size_t count;
};

struct parts {
    struct part_list all;
    struct part_list to_run;  /* those with something to do, in order */
    size_t batch;             /* how many may run at once */
    const char *beyond_reach; /* says that a token's limit left parts out */
    struct words gaps;        /* why parts may be missing */
};

/* fan_out.c */
struct fan_out {
    /* On a thread of its own. `own` may have been refused already. False lets no further part begin. */
    bool (*visit)(struct call_state *own, const struct call_state *whole, struct part *part);
    const char *doing;                      /* for progress */
    size_t done, total;                     /* of a larger whole; a `total` of 0 means these parts alone */
    bool counts_steps;                      /* and not hosts */
    void (*tick)(struct call_state *whole); /* optional; on the calling thread, a few times a second */
};

struct part *parts_add(struct call_state *cs, const char *name, const char *tool, const json_t *arguments);
size_t parts_at_once(const struct config *config);
/* Admits each part as a call, and visits it. False when a visit or a stop has left some out. */
bool parts_fan_out(struct call_state *cs, const struct part_list *list, const struct fan_out *how);
/* For a visit: the value, kept for as long as the part is. */
json_t *part_keep(struct part *part, const json_t *value);

/* planning.c */
/* For a visit. The first begins afresh, and the second is false when the part cannot be planned. */
void part_forget_plan(struct part *part);
bool part_try_plan(struct call_state *own, struct part *part);
/* Keeps what `own` has found: its plan, or its failure. */
void part_keep_plan(struct call_state *own, struct part *part);
struct part_plan part_plan_of(struct call_state *own, struct arena *a);
/* An undo passes over a part that failed or died, and now cannot be planned. */
void part_leave_out(struct call_state *own, struct part *part);
/* Sets `same_as` where two of them are for one machine. */
void parts_find_same_machines(struct arena *a, const struct part_list *list);
/* Plans every part, and sets the call's verdict to the strictest. A refusal of one refuses the whole. */
MUST_CHECK bool parts_plan(struct call_state *cs);
bool parts_need_plan(const struct parts *parts);
/* Once `to_run` is chosen: makes the call's plan rest on those of its parts, and completes it. */
MUST_CHECK bool parts_complete_plan(struct call_state *cs);
struct hook_answer parts_ask_hook(struct call_state *cs);

/* running.c */
MUST_CHECK bool parts_lock(struct call_state *cs);
void parts_unlock(struct call_state *cs);
/* The next parts from position `from`: at most `most`, which need no lock of one another. */
struct part_list parts_next_batch(struct arena *a, const struct part_list *list, size_t from, size_t most);
/* For a visit: stores the part as a plan that has the approval of its whole. */
bool part_store(struct call_state *own, const struct call_state *whole, const char *id,
                const struct part_plan *plan);
/* For a visit, after it has run or failed to: records it and keeps its result. */
void part_finish(struct call_state *own, struct part *part);
void parts_run(struct call_state *cs, const struct part_list *batch, const char *doing, size_t done);

/* outcomes.c */
enum part_outcome { PART_CHANGED, PART_UNCHANGED, PART_FAILED, PART_UNKNOWN, PART_NOT_TRIED, PART_OUTCOMES };

extern const char *const part_outcome_names[PART_OUTCOMES];
enum part_outcome part_outcome_of_envelope(const json_t *envelope);
enum part_outcome part_outcome_of_stored(const struct stored_plan *part);
enum part_outcome part_outcome(const struct part *part);
/* Puts the lists of names into the result, and returns their sizes in words: "3 changed, 1 failed". */
const char *parts_put_outcomes(struct call *c, const struct words by_outcome[PART_OUTCOMES]);
/* The call that undoes the parts of a stored plan which made a change. */
bool parts_undo_call(struct call *c, const struct stored_plan *plan, json_t **ret);
