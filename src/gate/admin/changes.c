/* What was changed, a row for each plan. A search reads what a person would, and so no key of JSON. */
#include "base/formats/utf8.h"
#include "gate/admin/request.h"
#include "gate/tool/stored.h"

#define ROWS_LIMIT 50
#define BATCH 100
/* One request looks at no more plans than this, and then says where to go on. */
#define SIFTED_LIMIT 5000

static bool is_sought(const struct admin_request *r, const struct stored_plan *plan)
{
    const char *text = get_text(r->params, "text"), *folded = text ? utf8_lower(r->arena, text) : NULL;

    return !text || json_mentions(r->arena, plan_summary(r->arena, plan), folded) ||
           json_mentions(r->arena, plan->view, folded);
}

/* `*before` moves past the plans that were looked at, and becomes NULL after the oldest. */
static bool sift_batch(struct admin_request *r, size_t wanted, const char **before)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct admin_request aside = {&w, &scratch, r->gate, r->store, r->caller, r->params};
    json_t *rows = get(r->result, "changes");
    struct stored_plans found;

    if (!plans_history(&w, r->store, get_text(r->params, "host"), *before, BATCH, &found))
        return work_adopt(r->w, &w.failure);
    EACH (plan, &found) {
        if (admin_sees_plan(&aside, plan) && is_sought(&aside, plan)) {
            if (json_array_size(rows) == wanted)
                return true;
            if (!admin_put_fate(&aside, plan, push_object(rows)))
                return work_adopt(r->w, &w.failure);
        }
        *before = arena_strdup(r->arena, plan->id);
    }
    if (found.count < BATCH)
        *before = NULL;
    return true;
}

bool admin_changes(struct admin_request *r)
{
    int64_t limit = get_int(r->params, "limit");
    size_t wanted = (size_t)(limit ? MIN(limit, ROWS_LIMIT) : ROWS_LIMIT), sifted = 0;
    const json_t *rows = put_array(r->result, "changes");
    const char *before = get_text(r->params, "before");

    do
        if (!sift_batch(r, wanted, &before))
            return false;
    while (before && json_array_size(rows) < wanted && (sifted += BATCH) < SIFTED_LIMIT);
    put_text(r->result, "next_before", before);
    return true;
}
