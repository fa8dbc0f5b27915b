/* Which plans a caller may see: as a list in pages, and one by one. */
#include "gate/desk_request.h"
#include "gate/group.h"
#include "gate/inventory.h"
#include "gate/review.h"

#define PAGE_LIMIT 1000

/* A list that was cut to be stored may have lost the host that is out of reach. */
static bool group_lies_within_reach(const struct desk *d, const json_t *view)
{
    struct inventory all = inventory_list(d->w, d->gate, INVENTORY_KNOWN);
    struct words names = group_listed_hosts(d->arena, view);

    EACH (name, &names)
        if (!caller_reaches(d->caller, hosts_find(&all.hosts, *name)))
            return false;
    return (int64_t)names.count == get_int(view, "host_count");
}

bool desk_reaches_plan(const struct desk *d, const struct stored_plan *plan)
{
    const struct offer *offer = gate_find(d->gate, plan->tool);
    bool placed = plan->host || (offer && words_have(&d->caller->hosts, offer->toolset->name));

    if (!d->caller->hosts.count)
        return true;
    if (get(plan->view, "host_count"))
        return group_lies_within_reach(d, plan->view);
    EACH_ITEM (target, get(plan->view, "targets")) {
        if (!get(target, "host"))
            continue;
        if (!caller_reaches(d->caller, inventory_host(d->w, d->gate, get_text(target, "host"))))
            return false;
        placed = true;
    }
    return placed && (!plan->host || caller_reaches(d->caller, inventory_host(d->w, d->gate, plan->host)));
}

static bool may_decide(const struct desk *d, const struct stored_plan *plan)
{
    return d->caller->approver && desk_reaches_plan(d, plan);
}

static bool may_see(const struct desk *d, const struct stored_plan *plan)
{
    return caller_sees(d->caller, plan->principal, plan->token) || may_decide(d, plan);
}

/* No query can tell what lies within an approver's reach, so every plan is looked at. */
static bool sift_plans(struct desk *d, const struct plan_filter *wanted, json_t *rows, int64_t *total)
{
    struct plan_filter batch = {wanted->state, .limit = 200, .oldest_first = wanted->oldest_first};

    for (;; batch.offset += batch.limit) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work w = {&scratch};
        struct desk aside = {&w, &scratch, d->gate, d->store, d->caller};
        struct stored_plans found;

        if (!plans_list(&w, d->store, &batch, &found))
            return work_adopt(d->w, &w.failure);
        EACH (plan, &found) {
            if (!may_see(&aside, plan))
                continue;
            if (*total >= wanted->offset && (int64_t)json_array_size(rows) < wanted->limit)
                json_array_append(rows, review_summary(d->arena, plan));
            ++*total;
        }
        if ((int64_t)found.count < batch.limit)
            return true;
    }
}

/* Adds a page of the plans that the caller may see to `rows`, and counts them all. */
static bool find_visible(struct desk *d, struct plan_filter filter, json_t *rows, int64_t *ret_total)
{
    struct stored_plans found;

    *ret_total = 0;
    if (!caller_sees_all(d->caller)) {
        if (d->caller->approver)
            return sift_plans(d, &filter, rows, ret_total);
        filter.principal = d->caller->principal;
        filter.token = d->caller->token;
    }
    if (!plans_list(d->w, d->store, &filter, &found))
        return false;
    EACH (plan, &found)
        json_array_append(rows, review_summary(d->arena, plan));
    return plans_count(d->w, d->store, &filter, ret_total);
}

bool desk_count_waiting(struct desk *d, int64_t *ret)
{
    return find_visible(d, (struct plan_filter){"pending"}, new_array(d->arena), ret);
}

static const char *headline(struct arena *a, const struct plan_filter *filter, int64_t total)
{
    if (!text_is(filter->state, "pending"))
        return arena_printf(a, "%" PRId64 " plan%s, the %s first.", total, plural((size_t)total),
                            filter->oldest_first ? "oldest" : "newest");
    return total ? arena_printf(a, "%" PRId64 " waiting. Review with: opsgate approve ID", total)
                 : "No plan waits for approval.";
}

bool desk_plans(struct desk *d)
{
    int64_t limit = get_int(d->params, "limit"), total;
    struct plan_filter filter = {get_text(d->params, "state"), .offset = get_int(d->params, "offset"),
                                 .limit = limit ? MIN(limit, PAGE_LIMIT) : PAGE_LIMIT,
                                 .oldest_first = get_bool(d->params, "oldest_first")};
    json_t *rows = new_array(d->arena);

    if (!find_visible(d, filter, rows, &total))
        return false;
    put_text(d->result, "message", headline(d->arena, &filter, total));
    put(d->result, "plans", rows);
    put_int(d->result, "total", total);
    if (total - filter.offset > filter.limit) {
        put_bool(d->result, "truncated", true);
        put_int(d->result, "next_offset", filter.offset + filter.limit);
    }
    return true;
}

/* One answer for a plan that is not there and for one that is hidden, so that it gives nothing away. */
bool desk_plan(struct desk *d)
{
    const char *id = get_text(d->params, "plan_id");
    struct stored_plan plan;
    bool found = plans_get(d->w, d->store, id, &plan);

    if (!found && d->w->failure.code != ERR_NOT_FOUND)
        return false;
    if (!found || !may_see(d, &plan))
        return fail(d->w, ERR_NOT_FOUND,
                    "There is no plan %.100s that %s may see." NEXT
                    "Check the id. The plan may be beyond this token's reach, or have ended over 30 days ago.",
                    id, d->caller->principal);
    json_object_update(d->result, review_summary(d->arena, &plan));
    put(d->result, "plan", plan.view);
    put_bool(d->result, "may_decide", may_decide(d, &plan));
    put_text(d->result, "outcome", get_text(plan.result, get(plan.result, "error") ? "error" : "message"));
    return true;
}
