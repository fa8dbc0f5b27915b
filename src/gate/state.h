/* The gate's own view of a call, and the stages that it passes. Only files of the gate include this. */
#pragma once

#include "base/lookup.h"
#include "gate/gate.h"
#include "gate/tool/plan.h"
#include "store/audit/audit.h"
#include "store/locks.h"
#include "store/plans.h"
#include "transport/shell/identity.h"

struct plan {
    struct {
        struct target **items;
        size_t count;
    } targets;
    const char *description, *nothing_to_do;
    json_t *changes, *facts;
    json_t *whole_diffs; /* by the index of the change, for the approver */
    struct word_set warnings, blockers;
    json_t *shown; /* the warnings and affected targets, by what makes each the same one */
    enum tier raised;
    const char *raised_because;
    bool destroys;
    json_t *undo; /* {tool, arguments, restore} */
    const char *undo_how, *undo_awaits;
    bool offers_preview;

    /* Filled in by the gate. */
    struct locks locks;
    bool follows_unknown;
    json_t *gate_facts; /* how to name, to a person, the facts that the gate added */
    const char *digest_key, *facts_digest, *fingerprint;
};

/* The arguments that steer the pipeline, and are no part of what is asked for. */
struct call_options {
    bool dry_run, confirmed;
    const char *idempotency_key;
    int64_t wait_seconds;
};

struct verdict {
    enum tier tier;
    enum approval approval;
    const char *rule; /* what set the tier */
};

struct known_host {
    const struct host *host;
    struct identity identity;
    bool cleared;
};

struct call_state {
    struct call call; /* first, so that one converts to the other */
    struct work work;
    int64_t began_ms;
    const char *asked_name;
    const struct tool *tool;
    struct action action; /* tier, role and traits for these arguments */
    const json_t *given;
    json_t *arguments; /* normalised */
    void *args;
    const struct host *host;
    struct call_options options;
    bool only_reads;
    bool recorded_as_read; /* also where the tool has a read approved and locked like a change */
    struct plan plan;
    struct verdict verdict;
    struct {
        struct known_host **items;
        size_t count;
    } known_hosts;

    struct stored_plan stored; /* no id until there is one */
    json_t *stored_basis;      /* what that plan rested on */
    const char *undo_of;
    const char *job_id; /* set in the job's own process */
    int64_t lock_owner; /* store_owner() from before the locks were taken */
    struct standby *standby;
    const char *verbatim;
    json_t *detail; /* more for the record */
    bool began;     /* the tool's `run` was entered */
    bool recorded;
    bool previews; /* the approver asked for the preview */
    bool explains;

    struct group *group;   /* set when `host` names several; `host` is NULL then */
    bool is_part;          /* one host of such a call */
    struct guards *guards; /* where the protected hosts are */
};

static inline struct call_state *call_state_of(const struct call *c)
{
    return (struct call_state *)c;
}

/* pipeline.c */
struct call_state *call_new(struct arena *a, const struct gate *gate, const struct caller *caller,
                            const char *tool, const json_t *arguments);
/* Finds the tool, checks the arguments, and applies all that needs no host. */
bool pipeline_admit(struct call_state *cs);
/* Resolves and judges the targets, afresh each time. */
bool pipeline_resolve(struct call_state *cs);
bool pipeline_plan(struct call_state *cs);
bool call_is_read(const struct call_state *cs);
bool call_needs_plan(const struct call_state *cs);
/* The only place that enters a tool's `run` and `verify`. */
bool pipeline_run(struct call_state *cs);
/* Records the call unless that has been done, and returns the envelope. */
json_t *pipeline_finish(struct call_state *cs);
/* Sends `inner` through the pipeline, and makes its result that of `outer`. */
bool pipeline_forward(struct call_state *outer, struct call_state *inner);

/* arguments.c */
bool arguments_decode(struct call_state *cs);
void arguments_fill(struct call_state *cs);
/* NULL on failure. */
const struct host *arguments_find_host(struct call_state *cs, const char *name);

/* policy.c */
bool policy_check_rules(struct work *w, const struct gate *gate);
bool policy_admits_role(struct call_state *cs, enum role needed);
/* Sets the verdict from all that is known so far, and refuses what may never run. */
bool policy_judge(struct call_state *cs);

/* reach.c, pause.c */
bool caller_limits_admit(struct call_state *cs);
bool pause_admits(struct call_state *cs);

/* protect.c */
bool protect_as_spelt(struct call_state *cs);
bool protect_as_resolved(struct call_state *cs);
/* `why` follows "is protected". Always false. */
bool protect_refuse(struct call_state *cs, const struct target *target, const char *why);

/* protect_hosts.c */
/* Makes `guards`, which passages on other threads may then share. */
void protect_prepare(struct call_state *cs);
bool protect_host_as_spelt(struct call_state *cs, const struct host *host);
bool protect_host_as_resolved(struct call_state *cs, const struct host *host);
/* Cached for the call. NULL on failure. */
struct known_host *call_identify_host(struct call_state *cs, const struct host *host);

/* plan.c */
void plan_begin(struct call_state *cs);
/* Adds the locks, the warning after an unknown outcome, and the fingerprint. */
bool plan_complete(struct call_state *cs);
json_t *plan_view(struct call_state *cs, bool for_approver);

/* basis.c */
void fingerprint_note_shown(struct call_state *cs, const char *identity, const char *text);
/* Sets the fingerprint. */
bool fingerprint_take(struct call_state *cs);
/* What is stored with a plan. It holds digests and names, and no content. */
json_t *basis_of(const struct call_state *cs);
/* Sets `stored_basis`. */
bool basis_load(struct call_state *cs);
struct locks basis_locks(struct arena *a, const json_t *basis);
/* In sentences, how the plan differs from the stored one. NULL when that cannot be told. */
const char *basis_difference(const struct call_state *cs);

/* undo.c */
bool undo_is_ready(const struct call_state *cs);
bool undo_keep(struct call_state *cs, struct work *w);
/* Makes a passage that has not been admitted yet the undo of `original`. */
void undo_adopt(struct call_state *cs, const struct stored_plan *original, const json_t *undo);
/* Fails with ERR_CONFLICT for the undo of what has been undone. */
bool undo_admits(struct call_state *cs);
bool undo_forward(struct call *c, const struct stored_plan *plan);

/* change.c, approval.c, execute.c, jobs.c */
bool change_pass(struct call_state *cs);
/* Plans again, and fails with ERR_CONFLICT when the stored plan no longer holds. */
bool change_recheck(struct call_state *cs);
/* Retires the stored plan. `how` is optional. Always false. */
bool change_fail_stale(struct call_state *cs, const char *how);
bool change_has_ended(const struct stored_plan *plan);
/* Makes an open plan stale, and erases what it kept. */
bool change_retire(struct work *w, struct store *store, struct stored_plan *plan);
/* Tells the asker of a denial and its reason. Always false. */
bool change_fail_denied(struct call_state *cs, const struct stored_plan *plan);
bool approval_obtain(struct call_state *cs);
bool approval_stands(const struct call_state *cs);
bool execute_plan(struct call_state *cs);
/* The same, when the plan holds its locks already. It releases them. */
bool execute_locked(struct call_state *cs);
/* Where a job is likely to follow, starts its process, which then logs in while this one plans. */
void job_prepare(struct call_state *cs);
bool job_start(struct call_state *cs);
void job_wait(struct call_state *cs, const char *job_id, int64_t seconds);
/* Waits as the call asks, and takes over the job's result or says that it goes on. */
bool job_await(struct call_state *cs, const char *job_id);
/* Sets a passage up to run a stored plan. NULL on failure. */
struct call_state *call_for_plan(struct work *w, const struct gate *gate, const struct caller *caller,
                                 const struct stored_plan *plan);

/* record.c */
struct record record_of(struct call_state *cs, const char *outcome);
bool record_call(struct call_state *cs, struct work *w, const char *outcome);
const char *record_outcome(const struct call_state *cs);
/* The arguments without secrets, and with long texts shortened. */
json_t *record_arguments(struct call_state *cs);

/* result.c */
json_t *result_envelope(struct call_state *cs);
/* Takes over an envelope that was made elsewhere. True when it is a success. */
bool result_adopt(struct call_state *cs, const json_t *envelope);
/* The largest share of `room` for one part, when the smaller parts take only what they need. */
size_t result_share(const size_t sizes[], size_t count, size_t room);
/* Cuts the longest texts and lists until the value fits. True when it cut any. */
bool result_shrink(struct arena *a, json_t *value, size_t limit);

extern const struct tool tool_plan_get, tool_plan_apply, tool_plan_undo, tool_job_get, tool_job_list,
    tool_job_cancel, tool_audit_search;
