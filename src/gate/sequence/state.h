/*
 * What the files of a plan of steps share. A step has one part for each of its hosts. The whole holds all locks
 * and lends them to each part in turn, which is then planned once more and held to what the approver saw.
 */
#pragma once

#include "gate/sequence/sequence.h"

struct sequence_step {
    size_t number;
    const json_t *expect;
    int64_t within_seconds;
    struct part_list parts;
    const char *group; /* its hosts, when it names several */
    unsigned traits;
    bool changes; /* once it is planned */
};

struct sequence_steps {
    struct sequence_step **items;
    size_t count;
};

struct step_part {
    const struct sequence_step *of;
    const char *host;
    bool rolls_back;

    /* What the steps before it do. */
    bool follows_change, follows_creation, follows_undoable;

    /* What its planning found, beyond struct part_plan. It lives in the part's arena. */
    const char *postponed; /* why it can be planned only when its turn comes */
    bool is_blind;         /* and nothing of its plan is known */
    bool destroys, risks_lockout, ends_uptime, is_free_form, may_create;
    struct words targets, deletions;
    json_t *approver_arguments;
    const char *toolset;

    /* What became of it. */
    const char *fault;
    bool sent_change, said_as_planned, undone;
};

/* Parts that run side by side. */
struct round {
    const struct sequence_step *step;
    struct part_list parts;
};

struct rounds {
    struct round *items;
    size_t count;
};

struct sequence {
    struct parts parts; /* first, so that one converts to the other */
    struct sequence_steps steps;
    bool rolls_back_on_failure;
    struct word_set shown_targets;
    struct rounds rounds;
    const char *order; /* over a group, in a sentence */

    struct escorts {
        struct escorted_host **items;
        size_t count;
    } escorts;
    size_t parts_stored;
    struct {
        const struct part *part; /* NULL when the cause lies in no step */
        const char *cause;
        bool is_cancelled, is_unknown;
    } failure;
    struct sequence_steps rollback;
};

static inline struct sequence *sequence_of(const struct call_state *cs)
{
    return (struct sequence *)cs->parts;
}

/* admission.c */
bool sequence_admit(struct call_state *cs);
struct sequence_step *sequence_add_step(struct arena *a, struct sequence_steps *steps, size_t number);
struct part *sequence_add_part(struct call_state *cs, struct sequence_step *of, const char *host,
                               const char *tool, const json_t *arguments);
/* "Step 2", or "Step 2 on web1" where it has several hosts. */
const char *step_label(struct arena *a, const struct part *part);
/* Makes a step's failure that of the whole. Always false. */
bool sequence_fail_at(struct call_state *cs, const char *label, const struct failure *failure);

/* planning.c */
bool sequence_plan(struct call_state *cs);
/* For a planned part: a reload or a restart is undone by repeating it, if there is anything to undo before. */
void step_settle_undo(struct call_state *own, const struct part *part);
/* For a part of an undo that has nothing left to act on. */
bool step_has_lapsed(const struct call_state *own);

/* order.c */
void sequence_order(struct call_state *cs);

/* view.c */
void sequence_describe(struct call_state *cs);

/* bounds.c */
/* Notes what the approver is shown of a part that has just been planned. */
void bounds_note(struct call_state *own, struct part *part);
/* Fails with ERR_CONFLICT when the part, as planned now, is not within that. */
MUST_CHECK bool bounds_admit(struct call_state *own, const struct call_state *whole, const struct part *part);

/* checks.c */
/* What is wrong with the form of an `expect`, or NULL. */
const char *expect_problem(struct arena *a, const json_t *expect);
/* The first field that it names which neither the tool promises nor `sample`, if given, has. */
const char *expect_unknown_field(struct arena *a, const json_t *expect, const struct tool *tool,
                                 const json_t *sample);
const char *expect_text(struct arena *a, const json_t *expect);
/* Why the result does not pass, or NULL. `expect` may be NULL. */
const char *check_fault(struct arena *a, const json_t *envelope, const json_t *expect);

/* running.c */
bool sequence_run(struct call_state *cs);

/* escorts.c */
/* The rounds from the first change on the part's host to the last step that could lock us out; else 0. */
size_t escort_guarded_until(const struct sequence *sequence, const char *host);
/* Both note a failure in the sequence. */
bool escorts_begin_round(struct call_state *cs, const struct round *round);
bool escorts_end_round(struct call_state *cs, const struct round *round);
void escorts_tick(struct call_state *cs);
/* After a failure: no revert is left armed. */
void escorts_settle(struct call_state *cs);
/* Of all hosts that were changed, as struct escort gives them. A host that could not be asked is in
 * `ret_unseen`. */
json_t *escorts_find_casualties(struct call_state *cs, struct words *ret_unseen);

/* undoing.c */
/* A list of steps, each {step, parts: {HOST: the id of the stored part to undo}}, in the order to run them. */
bool undo_steps_of(struct call *c, const char *plan_id, json_t **ret, struct words *ret_lasting);
void undo_steps_add(struct call_state *cs, const json_t *spelt, struct sequence_steps *steps, bool rolls_back);

/* report.c */
/* `troubles` are what a rollback left beside its steps. */
bool sequence_report(struct call_state *cs, const struct words *troubles);
