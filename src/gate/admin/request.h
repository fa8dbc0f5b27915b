/* One request to the admin API, as its files share it. */
#pragma once

#include "gate/admin/api.h"
#include "store/jobs.h"
#include "store/plans.h"

struct admin_request {
    struct work *w;
    struct arena *arena;
    const struct gate *gate;
    struct store *store;
    const struct caller *caller;
    const json_t *params;
    json_t *result;
};

typedef bool admin_operation(struct admin_request *r);

admin_operation admin_plans, admin_plan, admin_review, admin_approve, admin_deny, admin_pause, admin_resume;
admin_operation admin_withdraw, admin_start, admin_changes, admin_grants, admin_revoke_grant, admin_hosts,
    admin_host;
admin_operation admin_status, admin_tools, admin_config, admin_records, admin_verify, admin_jobs, admin_fleet;

/* Records a refusal that deny() has just made. Always false. */
bool admin_record_refusal(struct admin_request *r, const char *operation);
/* Records what the caller did with a plan. */
bool admin_record_act(struct admin_request *r, const char *operation, const struct stored_plan *plan);
/* Refuses, and records that, unless the caller may decide on the request's plan. */
MUST_CHECK bool admin_admit_approver(struct admin_request *r, const char *operation);
MUST_CHECK bool admin_may_pause(const struct caller *caller);
MUST_CHECK bool admin_sees_plan(const struct admin_request *r, const struct stored_plan *plan);
/* A limited approver decides only on plans that lie wholly on its hosts. */
bool admin_reaches_plan(const struct admin_request *r, const struct stored_plan *plan);
/* Of those that the caller may see. */
bool admin_count_waiting(struct admin_request *r, int64_t *ret);
bool admin_count_running(struct admin_request *r, int64_t *ret);
bool admin_count_alerts(struct admin_request *r, int64_t *ret);

/* The plan's summary, what came of it, and whether the caller can undo it. */
bool admin_put_fate(struct admin_request *r, const struct stored_plan *plan, json_t *row);
/* NULL on failure. */
json_t *admin_job_view(struct admin_request *r, const struct job *job, const struct stored_plan *plan);
/* Within the caller's transaction. */
bool grants_end_with_plan(struct admin_request *r, const char *plan_id);
