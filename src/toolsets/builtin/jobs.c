#include "store/jobs.h"
#include "base/clock.h"
#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/plan.h"
#include "gate/tool/stored.h"
#include "store/upkeep/sweep.h"
#include "toolsets/builtin/builtin.h"

struct job_args {
    const char *job_id;
    int64_t wait_seconds;
    struct job job;
};

#define JOB_ID \
    { \
        FIELD(struct job_args, job_id), .required = true, .help = "Its id." \
    }
#define EXAMPLE "{\"job_id\":\"0b9f6c1e-52d4-4a7b-9c3e-7d1a2f8e6b40\"}"

static void put_job(struct arena *a, json_t *into, const struct job *job)
{
    put_text(into, "job_id", job->id);
    put_text(into, "controller_id", job->host);
    put_text(into, "tool_name", job->tool);
    put_text(into, "plan_id", job->plan_id);
    put_text(into, "state", job->state);
    put_text(into, "started_at", clock_iso(a, job->started_ms));
    put_text(into, "finished_at", job->finished_ms ? clock_iso(a, job->finished_ms) : NULL);
    if (job->percent >= 0 || text_is(job->state, "success"))
        put_int(into, "progress_pct", text_is(job->state, "success") ? 100 : job->percent);
    put_text(into, "progress", job_is_active(job) ? job->message : NULL);
    put_text(into, "error", get_text(job->result, "error"));
}

static bool load(struct call *c, struct job_args *a)
{
    if (!store_sweep(c->w, c->store) || !jobs_get(c->w, c->store, a->job_id, &a->job))
        return false;
    return caller_sees(c->caller, a->job.principal, a->job.token) ||
           fail(c->w, ERR_NOT_FOUND, "There is no job %s of yours." NEXT "job_list shows yours.", a->job_id);
}

static bool get_run(struct call *c, void *args)
{
    struct job_args *a = args;

    if (!load(c, a))
        return false;
    job_wait(c, a->job_id, a->wait_seconds);
    if (!load(c, a))
        return false;
    say(c, "The job for %s is in the state %s.", a->job.tool, a->job.state);
    put_job(c->arena, c->result, &a->job);
    put(c->result, "result", a->job.result);
    return true;
}

const struct tool tool_job_get = {
    .name = "job_get",
    .summary = "Show a job's state, progress and result.",
    .example = EXAMPLE,
    .tier = TIER_GREEN,
    PARAMS(struct job_args, JOB_ID,
           {FIELD(struct job_args, wait_seconds), .max = 3600, .help = "Wait this long for its end."}),
    .run = get_run,
};

struct list_args {
    const char *host, *state;
    int64_t offset;
};

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    const struct host *host = a->host ? inventory_host(c->w, c->gate, a->host) : NULL;
    struct job like = {.state = a->state,
                       .host = host ? host->name : NULL,
                       .principal = caller_sees_all(c->caller) ? NULL : c->caller->principal,
                       .token = c->caller->token};
    json_t *rows = new_array(c->arena);
    struct jobs jobs;

    if (a->host && !host)
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no host %s." NEXT "Leave it out to see the jobs of all hosts.", a->host);
    if (!store_sweep(c->w, c->store) || !jobs_list(c->w, c->store, &like, 1000, &jobs))
        return false;
    EACH (job, &jobs)
        put_job(c->arena, push_object(rows), job);
    say(c, "%zu job%s, the newest first.", jobs.count, plural(jobs.count));
    result_page(c, "jobs", rows, a->offset, 50);
    return true;
}

const struct tool tool_job_list = {
    .name = "job_list",
    .summary = "List the latest 1,000 jobs.",
    .example = "{\"state\":\"running\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args), .help = "Default: all hosts."},
           {FIELD(struct list_args, state),
            .choices = WORDS("queued", "running", "success", "failed", "cancelled", "unknown"),
            .help = "Only these."},
           {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};

static bool cancel_resolve(struct call *c, void *args)
{
    struct job_args *a = args;

    if (!load(c, a))
        return false;
    if (!caller_owns(c->caller, a->job.principal, a->job.token) && c->caller->role < ROLE_ADMIN)
        return deny(c->w, "owner", "Job %s belongs to %s." NEXT "Only its owner or an admin can cancel it.",
                    a->job_id, a->job.principal);
    target_add(c, RESOURCE_OTHER, NULL, a->job_id)->scope = "jobs";
    return true;
}

static bool cancel_plan(struct call *c, void *args)
{
    const struct job *job = &((struct job_args *)args)->job;

    plan_describe(c, "Stop the job for %s (plan %s). What it has done so far stays.", job->tool, job->plan_id);
    plan_change(c, "modify", "job", job->id);
    plan_no_undo(c, "A stopped job cannot go on; the call can be made again.");
    if (!job_is_active(job))
        plan_block(c, "The job has ended, in the state %s.", job->state);
    else if (!job->cancellable)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s cannot be stopped once it has begun." NEXT "Wait for its end with job_get.", job->tool);
    return true;
}

static bool cancel_run(struct call *c, void *args)
{
    return jobs_ask_cancel(c->w, c->store, ((struct job_args *)args)->job_id);
}

static bool cancel_verify(struct call *c, void *args)
{
    struct job_args *a = args;

    job_wait(c, a->job_id, 30);
    if (!load(c, a))
        return false;
    put_text(c->result, "job_id", a->job_id);
    put_text(c->result, "state", a->job.state);
    put_bool(c->result, "cancelled", text_is(a->job.state, "cancelled"));
    if (job_is_active(&a->job))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The job was told to stop, and has not done so within 30 s." NEXT
                    "Follow it with job_get.");
    if (!text_is(a->job.state, "cancelled"))
        return fail(c->w, ERR_FAILED,
                    "The job ended in the state %s before it could be stopped." NEXT
                    "job_get shows its result.",
                    a->job.state);
    say(c, "The job has stopped. It may have been partly applied.");
    return true;
}

const struct tool tool_job_cancel = {
    .name = "job_cancel",
    .summary = "Stop a running job, where that is safe.",
    .example = EXAMPLE,
    .tier = TIER_YELLOW,
    .traits = TOOL_WHILE_PAUSED,
    PARAMS(struct job_args, JOB_ID),
    .resolve = cancel_resolve,
    .plan = cancel_plan,
    .run = cancel_run,
    .verify = cancel_verify,
};
