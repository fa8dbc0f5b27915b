/* One request to the admin API, as its files share it. */
#pragma once

#include "gate/admin/api.h"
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
admin_operation admin_grants, admin_revoke_grant;
admin_operation admin_status, admin_tools, admin_config, admin_records, admin_verify, admin_jobs, admin_fleet;

/* Records a refusal that deny() has just made. Always false. */
bool admin_record_refusal(struct admin_request *r, const char *operation);
/* A limited approver decides only on plans that lie wholly on its hosts. */
bool admin_reaches_plan(const struct admin_request *r, const struct stored_plan *plan);
/* Of those that the caller may see. */
bool admin_count_waiting(struct admin_request *r, int64_t *ret);
