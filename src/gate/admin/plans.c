/* Which plans a caller may see: as a list in pages, and one by one. */
#include "gate/admin/request.h"
#include "gate/admin/review.h"
#include "gate/parts/progress.h"
#include "gate/tool/inventory.h"
#include "store/jobs.h"

#define PAGE_LIMIT 1000

bool admin_reaches_plan(const struct admin_request *r, const struct stored_plan *plan)
{
    if (!r->caller->hosts.count || plan->hosts_unknown)
        return !r->caller->hosts.count;
    const struct registered_tool *entry = gate_find(r->gate, plan->tool);
    struct inventory all = inventory_list(r->w, r->gate, INVENTORY_KNOWN);

    EACH (name, &plan->hosts)
        if (!caller_reaches(r->caller, hosts_find(&all.hosts, *name)) && !words_have(&r->caller->hosts, *name))
            return false;
    return plan->hosts.count || (entry && words_have(&r->caller->hosts, entry->toolset->name));
}

static bool may_decide(const struct admin_request *r, const struct stored_plan *plan)
{
    return r->caller->approver && admin_reaches_plan(r, plan);
}

bool admin_sees_plan(const struct admin_request *r, const struct stored_plan *plan)
{
    return caller_sees(r->caller, plan->principal, plan->token) || may_decide(r, plan);
}

/* No query can tell what lies within an approver's reach, so every plan is looked at. */
static bool sift_plans(struct admin_request *r, const struct plan_filter *wanted, json_t *rows, int64_t *total)
{
    struct plan_filter batch = {wanted->state, .limit = 200, .oldest_first = wanted->oldest_first};

    for (;; batch.offset += batch.limit) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work w = {&scratch};
        struct admin_request aside = {&w, &scratch, r->gate, r->store, r->caller};
        struct stored_plans found;

        if (!plans_list(&w, r->store, &batch, &found))
            return work_adopt(r->w, &w.failure);
        EACH (plan, &found) {
            if (!admin_sees_plan(&aside, plan))
                continue;
            if (*total >= wanted->offset && (int64_t)json_array_size(rows) < wanted->limit)
                json_array_append(rows, plan_summary(r->arena, plan));
            ++*total;
        }
        if ((int64_t)found.count < batch.limit)
            return true;
    }
}

/* Adds a page of the plans that the caller may see to `rows`, and counts them all. */
static bool find_visible(struct admin_request *r, struct plan_filter filter, json_t *rows, int64_t *ret_total)
{
    struct stored_plans found;

    *ret_total = 0;
    if (!caller_sees_all(r->caller)) {
        if (r->caller->approver)
            return sift_plans(r, &filter, rows, ret_total);
        filter.principal = r->caller->principal;
        filter.token = r->caller->token;
    }
    if (!plans_list(r->w, r->store, &filter, &found))
        return false;
    EACH (plan, &found)
        json_array_append(rows, plan_summary(r->arena, plan));
    return plans_count(r->w, r->store, &filter, ret_total);
}

bool admin_count_waiting(struct admin_request *r, int64_t *ret)
{
    return find_visible(r, (struct plan_filter){plan_state_name(PLAN_PENDING)}, new_array(r->arena), ret);
}

static const char *headline(struct arena *a, const struct plan_filter *filter, int64_t total)
{
    if (!text_is(filter->state, plan_state_name(PLAN_PENDING)))
        return arena_printf(a, "%" PRId64 " plan%s, the %s first.", total, plural((size_t)total),
                            filter->oldest_first ? "oldest" : "newest");
    return total ? arena_printf(a, "%" PRId64 " waiting. Review with: opsgate approve ID", total)
                 : "No plan waits for approval.";
}

bool admin_plans(struct admin_request *r)
{
    int64_t limit = get_int(r->params, "limit"), total;
    struct plan_filter filter = {get_text(r->params, "state"), .offset = get_int(r->params, "offset"),
                                 .limit = limit ? MIN(limit, PAGE_LIMIT) : PAGE_LIMIT,
                                 .oldest_first = get_bool(r->params, "oldest_first")};
    json_t *rows = new_array(r->arena);

    if (!find_visible(r, filter, rows, &total))
        return false;
    put_text(r->result, "message", headline(r->arena, &filter, total));
    put(r->result, "plans", rows);
    put_int(r->result, "total", total);
    if (total - filter.offset > filter.limit) {
        put_bool(r->result, "truncated", true);
        put_int(r->result, "next_offset", filter.offset + filter.limit);
    }
    return true;
}

bool admin_put_fate(struct admin_request *r, const struct stored_plan *plan, json_t *row)
{
    struct stored_plan undo;
    bool can_undo = false, stands = false;

    if (!plans_undo_of(r->w, r->store, plan->id, &undo) ||
        (plan_has_run(plan) &&
         !(plan->has_parts ? plans_can_undo_part : plans_can_undo)(r->w, r->store, plan->id, &can_undo)) ||
        (undo.id && !plans_part_stands(r->w, r->store, plan->id, &stands)))
        return false;
    json_object_update(row, plan_summary(r->arena, plan));
    put_text(row, "outcome", get_text(plan->result, get(plan->result, "error") ? "error" : "message"));
    put_text(row, "undo_of", plan->undo_of);
    put_text(row, "undone_by", undo.state == PLAN_APPLIED ? undo.id : NULL);
    put_bool(row, "stands_in_part", stands);
    put_bool(row, "may_undo",
             can_undo && r->caller->role > ROLE_VIEWER && caller_sees(r->caller, plan->principal, plan->token));
    return true;
}

static bool put_progress(struct admin_request *r, const struct stored_plan *plan)
{
    struct job job;

    if (plan->job_id) {
        if (!jobs_get(r->w, r->store, plan->job_id, &job))
            return false;
        put(r->result, "job", admin_job_view(r, &job, plan));
    }
    if (plan->has_parts && (plan->state == PLAN_RUNNING || plan_has_run(plan)))
        put(r->result, "parts", parts_progress(r->w, r->store, plan));
    put(r->result, "stands", get(plan->result, "stands"));
    put(r->result, "notes", get(plan->result, "notes"));
    return !r->w->failure.code;
}

/* One answer for a plan that is not there and for one that is hidden, so that it gives nothing away. */
bool admin_plan(struct admin_request *r)
{
    const char *id = get_text(r->params, "plan_id");
    struct stored_plan plan;
    bool found = plans_get(r->w, r->store, id, &plan);

    if (!found && r->w->failure.code != ERR_NOT_FOUND)
        return false;
    if (!found || !admin_sees_plan(r, &plan))
        return fail(r->w, ERR_NOT_FOUND,
                    "There is no plan %.100s that %s may see." NEXT
                    "Check the id. The plan may be beyond this token's reach, or have ended over 30 days ago.",
                    id, r->caller->principal);
    put(r->result, "plan", plan.view);
    put_bool(r->result, "may_decide", may_decide(r, &plan));
    put_bool(r->result, "may_withdraw", may_decide(r, &plan) && plan_has_approval(&plan));
    put_bool(r->result, "is_own", caller_owns(r->caller, plan.principal, plan.token));
    return admin_put_fate(r, &plan, r->result) && put_progress(r, &plan);
}
