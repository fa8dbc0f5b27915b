/*
 * The gate's own view of a call. Only files of the gate include this.
 * "The life of a change" in docs/architecture.md walks through the files in order.
 */
#pragma once

#include "base/lookup.h"
#include "gate/gate.h"
#include "gate/tool/plan.h"
#include "store/audit/audit.h"
#include "store/locks.h"
#include "transport/shell/identity.h"

/* How far a call has come. The table in pipeline.c says which stage may follow which. */
enum stage {
    STAGE_NEW,
    STAGE_ADMITTED, /* its tool, arguments and role have passed */
    STAGE_RESOLVED, /* its targets are known */
    STAGE_PLANNED,
    STAGE_PERMITTED, /* it is approved and locked, and its intent is on disk */
    STAGE_READING,
    STAGE_CHANGING,
    STAGE_DELEGATED, /* a job or another call has begun it */
};

/* What a grant would have to allow, for a plan to run under it. See grants.c. */
struct reach {
    struct word_set allows, tolerates;
    const char *never;     /* why no grant covers it */
    struct word_set opens; /* "HOST FOLDER": what its approval lets the asker read for a while */
};

/* What the tool has said through gate/tool/plan.h. It is made anew at each planning. */
struct plan {
    struct {
        struct target **items;
        size_t count;
    } targets;
    const char *description, *nothing_to_do;
    json_t *changes, *facts;
    json_t *whole_diffs; /* by the index of the change, for the approver */
    struct word_set warnings, blockers;
    struct word_set explanations; /* the warnings that only put its tier or its targets into words */
    json_t *shown;                /* the warnings and affected targets, by what makes each the same one */
    enum tier raised;
    const char *raised_because;
    bool destroys, offers_preview, risks_lockout;
    bool hides_diffs; /* from all but the approver */
    json_t *undo;     /* {tool, arguments, restore} */
    const char *undo_how, *undo_awaits;
    json_t *after_undo; /* a call, as `undo` is */
    const char *after_undo_how;

    /* Filled in by the gate. */
    struct locks locks;
    struct word_set hosts;
    bool on_this_machine, follows_unknown;
    json_t *gate_facts;      /* how to name, to a person, the facts that the gate added */
    json_t *view_extras;     /* laid over the plan's view */
    json_t *approver_extras; /* and these in their place, for the approver */
    struct reach reach;
    const char *digest_key, *facts_digest, *fingerprint;
};

/* The arguments of every change, which are no part of what is asked for. */
struct call_options {
    bool dry_run, confirmed;
    const char *idempotency_key, *reason;
    int64_t wait_seconds;
};

struct verdict {
    enum tier tier;
    enum approval approval;
    const char *rule; /* what set the tier */
    int approvers;    /* how many people it takes, if more than one */
};

/* From the most lenient to the strictest. */
enum hook_verdict { HOOK_NONE, HOOK_APPROVES, HOOK_ASKS, HOOK_BLOCKS };

struct hook_answer {
    enum hook_verdict verdict;
    const char *reason;
    json_t *for_record;
};

struct call_state;

/* All that differs between a call of one tool (pipeline.c) and a call that is made of parts (parts/). */
struct call_kind {
    bool (*admit)(struct call_state *cs); /* the checks that need no host */
    bool (*read)(struct call_state *cs);  /* for what may be a read; else it calls change_request() */
    bool (*resolve)(struct call_state *cs);
    bool (*plan)(struct call_state *cs); /* also sets the verdict */
    bool (*run)(struct call_state *cs);

    /* Optional, for what a call has beyond its own plan. */
    struct hook_answer (*ask_hook)(struct call_state *cs);
    bool (*lock)(struct call_state *cs);
    void (*unlock)(struct call_state *cs);
};

struct call_state {
    struct call call; /* first, so that one converts to the other */
    struct work work;
    enum stage stage;
    const struct call_kind *kind;
    int64_t began_ms;

    /* What was asked. */
    const char *asked_name, *undo_of;
    const json_t *given;
    const struct tool *tool;
    struct action action; /* tier, role and traits for these arguments */
    json_t *arguments;    /* normalised */
    void *args;
    const struct host *host;
    bool host_assumed; /* none was named */
    struct call_options options;
    bool previews, explains;

    /* What was found. */
    bool only_reads;
    bool recorded_as_read; /* also where the tool has a read approved and locked like a change */
    struct plan plan;
    struct verdict verdict;
    struct lookup known_hosts;
    struct protected_hosts *protected_hosts;

    struct stored_plan stored;  /* no id until there is one */
    json_t *stored_basis;       /* what that plan rested on */
    const char *job_id;         /* set in the job's own process */
    int64_t lock_owner;         /* store_owner() from before the locks were taken */
    struct parts *parts;        /* of a call that is made of them */
    const char *lender;         /* of a step: the plan that holds its locks before and after it */
    const char *grant;          /* the id of the one that was seen to cover it */
    struct words *open_folders; /* as in struct reach; NULL until they are looked up */

    bool is_part;
    bool rolls_back; /* an undo that was approved with its plan */
    bool lowered;    /* a step of a runbook that the admin has made yellow */
    bool sent_change, recorded;

    json_t *detail; /* more for the record */
    bool said_as_planned;
    const char *verbatim; /* a part of the result that is not masked */
};

static inline struct call_state *call_state_of(const struct call *c)
{
    return (struct call_state *)c;
}

/* pipeline.c */
struct call_state *call_new(struct arena *a, const struct gate *gate, const struct caller *caller,
                            const char *tool, const json_t *arguments);
/* Fails with ERR_INTERNAL when that stage may not follow the present one. */
MUST_CHECK bool call_advance(struct call_state *cs, enum stage stage);
bool call_has_begun(const struct call_state *cs);
bool call_is_read(const struct call_state *cs);
bool call_needs_plan(const struct call_state *cs);
MUST_CHECK bool pipeline_admit(struct call_state *cs);
/* Both begin afresh each time, and judge what they find. */
MUST_CHECK bool pipeline_resolve(struct call_state *cs);
MUST_CHECK bool pipeline_plan(struct call_state *cs);
bool pipeline_run(struct call_state *cs);
/* Records the call unless that has been done, and returns the envelope. */
json_t *pipeline_finish(struct call_state *cs);
/* Sends `inner` through the pipeline, and makes its result that of `outer`. */
bool pipeline_forward(struct call_state *outer, struct call_state *inner);

/* policy.c */
MUST_CHECK bool policy_admits_role(struct call_state *cs, enum role needed);
/* Sets the verdict from all that is known so far, and refuses what may never run. */
MUST_CHECK bool policy_judge(struct call_state *cs);
/* The higher tier. Where the two name different ways of approval, it takes a person. */
struct verdict verdict_stricter(struct verdict one, struct verdict other);
bool policy_rule_names(const struct policy_rule *rule, const struct tool *tool, const char *action);
enum tier policy_tier_under(const struct policy_rule *rule, const struct tool *tool, enum tier own,
                            enum tier raised);

/* change.c */
bool change_request(struct call_state *cs);
/* Plans again, and fails with ERR_CONFLICT when the stored plan no longer holds. */
MUST_CHECK bool change_recheck(struct call_state *cs);
/* Always true. */
bool change_answer_nothing_to_do(struct call_state *cs);
/* Retires the stored plan. `how` is optional. Always false. */
bool change_fail_stale(struct call_state *cs, const char *how);
/* Tells the asker of a denial and its reason. Always false. */
bool change_fail_denied(struct call_state *cs, const struct stored_plan *plan);
/* Sets a call up to run a stored plan. NULL on failure. */
struct call_state *call_for_plan(struct work *w, const struct gate *gate, const struct caller *caller,
                                 const struct stored_plan *plan);

/* approval.c */
MUST_CHECK bool approval_obtain(struct call_state *cs);
MUST_CHECK bool approval_stands(const struct call_state *cs);
MUST_CHECK bool approved_by_person(const struct stored_plan *plan);

/* grants.c */
/* For a planned call of one tool. */
struct reach grant_reach_of(const struct call_state *cs, struct arena *a);
void grant_reach_join(struct arena *a, struct reach *all, const struct reach *more);
json_t *grant_reach_to_json(struct arena *a, const struct reach *reach);
/* Sets `grant` to one of the caller's that covers the plan, or to NULL. */
MUST_CHECK bool grant_find(struct call_state *cs);
/* The same as the intent is recorded, where it counts as a use. */
MUST_CHECK bool grant_use(struct call_state *cs);

/* execute.c */
bool execute_plan(struct call_state *cs);
/* The same, when the plan holds its locks already. It releases them. */
bool execute_locked(struct call_state *cs);
/* The same, when it has also been planned under them. */
bool execute_planned(struct call_state *cs);

/* jobs.c */
bool job_start(struct call_state *cs);
/* Waits as the call asks, and takes over the job's result or says that it goes on. */
bool job_await(struct call_state *cs, const char *job_id);

/* fingerprint.c */
void fingerprint_note_shown(struct call_state *cs, const char *identity, const char *text);
MUST_CHECK bool fingerprint_take(struct call_state *cs);
/* What is stored with a plan. It holds digests, names and locks, and no content. */
json_t *basis_of(const struct call_state *cs);
MUST_CHECK bool basis_load(struct call_state *cs);
/* In sentences, how the plan differs from the stored one. NULL when that cannot be told. */
const char *basis_difference(const struct call_state *cs);
