/* What the pipeline calls on. These can refuse a call or describe it, and none can make it run. */
#pragma once

#include "gate/state.h"

/* registry.c */
MUST_CHECK bool registry_find_tool(struct call_state *cs);

/* arguments.c */
MUST_CHECK bool arguments_decode(struct call_state *cs);
void arguments_fill(struct call_state *cs);
/* NULL on failure. */
const struct host *arguments_find_host(struct call_state *cs, const char *name);

/* tool/caller.c: a token that is limited to some hosts. */
MUST_CHECK bool caller_limits_admit(struct call_state *cs);

/* admin/pause.c */
MUST_CHECK bool pause_admits(struct call_state *cs);

/* protect/ */
MUST_CHECK bool protect_as_spelt(struct call_state *cs);
MUST_CHECK bool protect_as_resolved(struct call_state *cs);
/* Makes `protected_hosts`, which calls on other threads may then share. */
void protect_prepare(struct call_state *cs);
/* Asked once for a call. NULL on failure. */
const struct identity *call_identify_host(struct call_state *cs, const struct host *host);

/* tool/plan.c */
void plan_begin(struct call_state *cs);
/* Adds the locks, the warning after an unknown outcome, and the fingerprint. */
MUST_CHECK bool plan_complete(struct call_state *cs);
/* A `root:` host takes reads and dry runs only. */
MUST_CHECK bool plan_admits_hosts(struct call_state *cs);
/* "path /etc/hosts on web1" */
const char *target_text(struct arena *a, const struct target *target);
json_t *plan_view(struct call_state *cs, bool for_approver);

/* hook.c */
/* The input that the hook gets for a planned call, but for the stored plan's id. */
json_t *hook_input(struct call_state *cs);
struct hook_answer hook_ask(struct work *w, const struct config *config, const struct stored_plan *plan,
                            json_t *input);

/* idempotency.c */
/* `*ret` gets an id when the call's key belongs to a plan that has begun to run. */
MUST_CHECK bool idempotency_find_run(struct call_state *cs, const char *request, struct stored_plan *ret);
bool idempotency_replay(struct call_state *cs, const struct stored_plan *earlier);
/* Always false. */
bool fail_as_running(struct call_state *cs, const struct stored_plan *plan);

/* undo.c */
bool undo_is_ready(const struct call_state *cs);
MUST_CHECK bool undo_keep(struct call_state *cs, struct work *w);
/* Makes a call that has not been admitted yet the undo of `original`. */
void undo_adopt(struct call_state *cs, const struct stored_plan *original, const json_t *undo);
/* Fails with ERR_CONFLICT for the undo of what has been undone. */
MUST_CHECK bool undo_admits(struct call_state *cs);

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
