/* The jobs that a caller may see: its own, and for an approver those on its hosts. */
#include "store/jobs.h"
#include "base/clock.h"
#include "base/formats/ranges.h"
#include "gate/admin/pause.h"
#include "gate/admin/request.h"

#define SIFTED_LIMIT 1000
#define ENDED_SHOWN 100

static json_t *job_row(struct arena *a, const struct job *job, const struct stored_plan *plan)
{
    json_t *row = new_object(a);

    put_text(row, "job_id", job->id);
    put_text(row, "plan_id", job->plan_id);
    put_text(row, "description", get_text(plan->view, "description"));
    put_text(row, "tool", job->tool);
    put_text(row, "host", job->host);
    put_text(row, "principal", job->principal);
    put_text(row, "state", job->state);
    put_bool(row, "cancellable", job->cancellable);
    put_text(row, "started_at", clock_iso(a, job->started_ms));
    put_text(row, "finished_at", job->finished_ms ? clock_iso(a, job->finished_ms) : NULL);
    put_int(row, "percent", job->percent);
    put_text(row, "message",
             job_is_active(job) ? job->message
                                : get_text(job->result, get(job->result, "error") ? "error" : "message"));
    return row;
}

json_t *admin_job_view(struct admin_request *r, const struct job *job, const struct stored_plan *plan)
{
    json_t *row = job_row(r->arena, job, plan);
    bool stoppable = job_is_active(job) && job->cancellable;
    bool stopping = stoppable && (job->cancel_asked || pause_may_hold(r->arena, r->store));
    bool is_own = r->caller->role == ROLE_OPERATOR && caller_owns(r->caller, job->principal, job->token);
    struct words hosts = {0};

    if (job_is_active(job) && plan->has_parts && !plans_running_hosts(r->w, r->store, plan->id, &hosts))
        return NULL;
    put_text(row, "running_on", hosts.count ? ranges_text(r->arena, &hosts) : NULL);
    put_bool(row, "stopping", stopping);
    put_bool(
        row, "may_cancel",
        stoppable && !stopping &&
            (is_own || (r->caller->role == ROLE_ADMIN && caller_sees(r->caller, job->principal, job->token))));
    return row;
}

/* Adds those in that state, or with NULL the latest that have ended. */
static bool add_visible(struct admin_request *r, const char *state, json_t *rows)
{
    bool only_own = !caller_sees_all(r->caller) && !r->caller->approver;
    struct job like = {
        .state = state, .principal = only_own ? r->caller->principal : NULL, .token = r->caller->token};
    struct jobs jobs;
    /* No query can tell what lies within a limited approver's reach, so for one more jobs are looked at. */
    int64_t limit = state || (!only_own && r->caller->hosts.count) ? SIFTED_LIMIT : ENDED_SHOWN;
    size_t most = json_array_size(rows) + (state ? SIFTED_LIMIT : ENDED_SHOWN);

    if (!(state ? jobs_list : jobs_ended)(r->w, r->store, &like, limit, &jobs))
        return false;
    EACH (job, &jobs) {
        struct stored_plan plan;

        if (json_array_size(rows) == most)
            break;
        if (!plans_get(r->w, r->store, job->plan_id, &plan))
            return false;
        if (admin_sees_plan(r, &plan))
            json_array_append(rows, admin_job_view(r, job, &plan));
    }
    return !r->w->failure.code;
}

bool admin_count_running(struct admin_request *r, int64_t *ret)
{
    json_t *rows = new_array(r->arena);
    bool asked = add_visible(r, "running", rows);

    *ret = (int64_t)json_array_size(rows);
    return asked;
}

bool admin_jobs(struct admin_request *r)
{
    json_t *rows = put_array(r->result, "jobs");

    return add_visible(r, "queued", rows) && add_visible(r, "running", rows) && add_visible(r, NULL, rows);
}
