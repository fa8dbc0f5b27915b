/* One request at the desk, as its files share it. */
#pragma once

#include "gate/desk.h"
#include "store/plans.h"

struct desk {
    struct work *w;
    struct arena *arena;
    const struct gate *gate;
    struct store *store;
    const struct caller *caller;
    const json_t *params;
    json_t *result;
};

typedef bool desk_operation(struct desk *d);

desk_operation desk_plans, desk_plan, desk_review, desk_approve, desk_deny, desk_pause, desk_resume;
desk_operation desk_status, desk_tools, desk_config, desk_records, desk_verify, desk_jobs, desk_fleet;

/* Records a refusal that deny() has just made. Always false. */
bool desk_record_refusal(struct desk *d, const char *operation);
/* A limited approver decides only on plans that lie wholly on its hosts. */
bool desk_reaches_plan(const struct desk *d, const struct stored_plan *plan);
/* Of those that the caller may see. */
bool desk_count_waiting(struct desk *d, int64_t *ret);
