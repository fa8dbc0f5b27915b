/* A job is a plan that a process of its own executes: `opsgate run-job ID`. The database is their only link. */
#include "store/jobs.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/system/process.h"
#include "gate/admin/pause.h"
#include "gate/state.h"
#include "redact/redact.h"
#include "store/sweep.h"
#include "transport/shell/host.h"

/* A job's process before it has its job: it ends when its input does. */
struct standby {
    const char *job_id;
    struct process process;
    int status;
};

static void dismiss(void *standby)
{
    process_end(&((struct standby *)standby)->process, 0);
}

static void start_standby(struct call_state *cs, const struct host *log_in_to)
{
    struct arena *a = cs->work.arena;
    struct standby *standby = cs->standby = NEW(a, struct standby);

    standby->job_id = random_uuid(a);
    /* Not our path, which an upgrade may have given to another version. */
    struct words argv = words_of(a, WORDS("/proc/self/exe", "run-job", standby->job_id));
    if (cs->call.config->file)
        words_add_all(a, &argv, WORDS("--config", cs->call.config->file));
    if (log_in_to)
        words_add_all(a, &argv, WORDS("--host", log_in_to->name));
    /* It is opsgate itself, and needs the tokens. */
    standby->status =
        process_start(&(struct launch){words_argv(a, &argv), (const char *const *)environ}, &standby->process);
    arena_defer(a, dismiss, standby);
}

void job_prepare(struct call_state *cs)
{
    bool may_run_now =
        text_is(cs->stored.state, "approved") || cs->verdict.tier < TIER_RED || cs->call.caller->ask;

    if ((cs->action.traits & TOOL_JOB) && may_run_now && !cs->options.dry_run && cs->host && cs->host->ssh)
        start_standby(cs, cs->host);
}

static bool launch(struct work *w, struct standby *standby)
{
    struct finished done = {.status = -1, .errors = bytes_of(strerror(-standby->status))};

    if (standby->status == 0 && !process_finish(w, &standby->process, bytes_of("\n"), 60000, &done))
        return false;
    return done.status == 0 ||
           fail(w, ERR_FAILED,
                "The job did not start, so nothing was changed. %s" NEXT "`opsgate doctor` may show why.",
                text_trim(w->arena, done.errors.data));
}

bool job_start(struct call_state *cs)
{
    const struct caller *caller = cs->call.caller;
    struct work aside = {cs->work.arena};

    if (!cs->standby)
        start_standby(cs, NULL);
    struct job job = {cs->standby->job_id,
                      cs->stored.id,
                      NULL,
                      caller->principal,
                      role_name(caller->role),
                      caller->source,
                      cs->tool->name,
                      cs->stored.host,
                      (cs->action.traits & TOOL_CANCELLABLE) != 0,
                      .reach = caller->hosts};

    if (!jobs_add(&cs->work, cs->call.store, &job))
        return false;
    if (!launch(&aside, cs->standby)) {
        cs->work.failure = aside.failure;
        jobs_finish(&aside, cs->call.store, job.id, "failed",
                    envelope_of_failure(cs->work.arena, &cs->work.failure));
        return false;
    }
    /* The job writes the intent and the outcome; what the hook said is known only here. */
    put_text(cs->detail, "job_id", job.id);
    if (get(cs->detail, "hook"))
        record_call(cs, &aside, "pending");
    cs->recorded = true;
    return job_await(cs, job.id);
}

/* In its own arena, so that a long wait does not pile up memory. True while the job is active. */
static bool report_progress(struct call_state *cs, const char *job_id)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const struct caller *caller = cs->call.caller;
    struct work w = {&scratch};
    struct job job;

    if (!store_sweep(&w, cs->call.store) || !jobs_get(&w, cs->call.store, job_id, &job) || !job_is_active(&job))
        return false;
    if (caller->progress)
        caller->progress(caller->context, job.percent, job.message ? job.message : job.tool);
    return true;
}

void job_wait(struct call_state *cs, const char *job_id, int64_t seconds)
{
    int64_t end = clock_steady_ms() + seconds * 1000;

    for (int64_t pause = 5; clock_steady_ms() < end && !work_stopped(&cs->work) && report_progress(cs, job_id);
         pause = MIN(pause * 2, 20))
        clock_sleep_ms(pause);
}

bool job_await(struct call_state *cs, const char *job_id)
{
    struct job job;

    job_wait(cs, job_id, cs->options.wait_seconds);
    cs->began = true;
    put_text(cs->call.result, "job_id", job_id);
    if (!jobs_get(&cs->work, cs->call.store, job_id, &job))
        return fail(&cs->work, ERR_OUTCOME_UNKNOWN,
                    "The job was started, and its state cannot be read. %s" NEXT "Ask job_get later.",
                    cs->work.failure.message);
    if (!job_is_active(&job))
        return result_adopt(cs, job.result);
    say(&cs->call, "%s has not finished. It goes on as a job, and its outcome is not known yet.", job.tool);
    put_text(cs->call.result, "state", job.state);
    put_text(cs->call.result, "plan_id", job.plan_id);
    suggest(&cs->call, "Waits for the outcome.", "job_get", WORDS("job_id", job_id, "wait_seconds", "45"));
    return true;
}

struct runner {
    struct store *store;
    const char *job_id;
    int64_t looked_ms;
    bool cancelled;
};

static bool cancel_was_asked(void *context)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct runner *runner = context;
    struct work w = {&scratch};
    struct job job;
    json_t *paused;

    if (!runner->cancelled && clock_steady_ms() - runner->looked_ms >= 200) {
        runner->looked_ms = clock_steady_ms();
        runner->cancelled =
            jobs_get(&w, runner->store, runner->job_id, &job) &&
            (job.cancel_asked || (job.cancellable && pause_state(&w, runner->store, &paused) && paused));
    }
    return runner->cancelled;
}

static void store_progress(void *context, int percent, const char *message)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const struct runner *runner = context;

    jobs_progress(&(struct work){&scratch}, runner->store, runner->job_id, percent, message);
}

static json_t *execute_job(struct work *w, const struct gate *gate, const struct caller *caller,
                           const struct job *job)
{
    struct stored_plan plan;
    struct call_state *cs =
        plans_get(w, gate->store, job->plan_id, &plan) ? call_for_plan(w, gate, caller, &plan) : NULL;

    if (!cs)
        return envelope_of_failure(w->arena, &w->failure);
    cs->job_id = job->id;
    if (pipeline_admit(cs) && basis_load(cs)) {
        cs->plan.locks = basis_locks(w->arena, cs->stored_basis);
        execute_plan(cs);
    }
    return pipeline_finish(cs);
}

void gate_log_in(struct arena *a, const struct gate *gate, const char *host_name)
{
    const struct host *host = config_host(&gate->config, host_name);

    if (host)
        host_must(&(struct work){a}, host, &(struct command){.script = ":"}, NULL);
}

bool gate_run_job(struct work *w, const struct gate *gate, const char *job_id, void (*claimed)(void *),
                  void *context)
{
    struct runner runner = {gate->store, job_id};
    struct job job;

    if (!jobs_claim(w, gate->store, job_id, &job))
        return false;
    claimed(context);
    struct caller caller = {job.principal, role_named(job.role), job.source,     "job",
                            &runner,       cancel_was_asked,     store_progress, .hosts = job.reach};
    json_t *result = execute_job(w, gate, &caller, &job);
    enum error code = envelope_error(result);
    return jobs_finish(w, gate->store, job_id,
                       !code                         ? "success"
                       : runner.cancelled            ? "cancelled"
                       : code == ERR_OUTCOME_UNKNOWN ? "unknown"
                                                     : "failed",
                       result);
}
