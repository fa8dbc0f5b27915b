/* A job is a plan that a process of its own executes: `opsgate run-job ID`. The database is their only link. */
#include "store/jobs.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/system/process.h"
#include "gate/admin/pause.h"
#include "gate/sequence/sequence.h"
#include "gate/steps.h"
#include "gate/tool/stored.h"
#include "store/upkeep/sweep.h"

/* It returns once that process has taken the job over. */
static bool launch(struct work *w, const struct config *config, const char *job_id)
{
    /* Not our path, which an upgrade may have given to another version. */
    const char *const *argv =
        WORDS("/proc/self/exe", "run-job", job_id, config->file ? "--config" : NULL, config->file);
    struct finished done;

    /* It is opsgate itself, and needs the tokens in our environment. */
    if (!process_run(w, &(struct launch){argv, (const char *const *)environ}, bytes_of(""), 60000, &done))
        done = (struct finished){.status = -1, .errors = bytes_of(w->failure.message)};
    return done.status == 0 ||
           fail(w, ERR_FAILED,
                "The job did not start, so nothing was changed. %s" NEXT "`opsgate doctor` may show why.",
                text_trim(w->arena, done.errors.data));
}

bool job_start(struct call_state *cs)
{
    const struct caller *caller = cs->call.caller;
    struct work aside = {cs->work.arena};
    struct job job = {
        .id = random_uuid(cs->work.arena),
        .plan_id = cs->stored.id,
        .principal = caller->principal,
        .role = role_name(caller->role),
        .source = caller->source,
        .reach = caller->hosts,
        .tool = cs->tool->name,
        .host = cs->stored.host,
        .cancellable = (cs->action.traits & TOOL_CANCELLABLE) != 0,
    };

    if (!jobs_add(&cs->work, cs->call.store, &job))
        return false;
    if (!launch(&aside, cs->call.config, job.id)) {
        cs->work.failure = aside.failure;
        jobs_finish(&aside, cs->call.store, job.id, "failed",
                    envelope_of_failure(cs->work.arena, &aside.failure));
        return false;
    }
    /* The job writes the intent and the outcome; what the hook said is known only here. */
    put_text(cs->detail, "job_id", job.id);
    if (cs->call.config->approval.hook)
        record_call(cs, &aside, "pending");
    cs->recorded = true;
    return job_await(cs, job.id);
}

/* In its own arena, so that a long wait does not pile up memory. True while the job is active. */
static bool report_progress(const struct call *c, const char *job_id)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct job job;

    if (!store_sweep(&w, c->store) || !jobs_get(&w, c->store, job_id, &job) || !job_is_active(&job))
        return false;
    if (c->caller->progress)
        c->caller->progress(c->caller->context, job.percent, job.message ? job.message : job.tool);
    return true;
}

void job_wait(struct call *c, const char *job_id, int64_t seconds)
{
    int64_t end = clock_steady_ms() + seconds * 1000;

    for (int64_t pause = 5; clock_steady_ms() < end && !work_stopped(c->w) && report_progress(c, job_id);
         pause = MIN(pause * 2, 20))
        clock_sleep_ms(pause);
}

/* Clients give up on a call after 60 s, and planning or a dialog may have used some of that. */
int64_t call_patience_ms(const struct call *c)
{
    const struct call_state *cs = call_state_of(c);

    return text_is(c->caller->source, "llm") && !cs->job_id && cs->options.wait_seconds <= 55
               ? 55000 - (clock_steady_ms() - cs->began_ms)
               : INT64_MAX;
}

bool job_await(struct call_state *cs, const char *job_id)
{
    struct job job;

    if (!call_advance(cs, STAGE_DELEGATED))
        return false;
    job_wait(&cs->call, job_id, MIN(cs->options.wait_seconds, call_patience_ms(&cs->call) / 1000));
    bool is_known = jobs_get(&cs->work, cs->call.store, job_id, &job);
    /* Once a plan of steps has ended, its plan_id leads to all that the job knows. */
    if (!is_known || job_is_active(&job) || !plan_is_sequence(&cs->stored))
        put_text(cs->call.result, "job_id", job_id);
    if (!is_known)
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
    if (pipeline_admit(cs))
        execute_plan(cs);
    return pipeline_finish(cs);
}

bool gate_run_job(struct work *w, const struct gate *gate, const char *job_id, void (*claimed)(void *),
                  void *context)
{
    struct runner runner = {gate->store, job_id};
    struct job job;

    if (!jobs_claim(w, gate->store, job_id, &job))
        return false;
    claimed(context);
    struct caller caller = {
        .principal = job.principal,
        .role = role_named(job.role),
        .source = job.source,
        .transport = "job",
        .hosts = job.reach,
        .context = &runner,
        .should_stop = cancel_was_asked,
        .progress = store_progress,
    };
    json_t *result = execute_job(w, gate, &caller, &job);
    enum error code = envelope_error(result);
    return jobs_finish(w, gate->store, job_id,
                       !code                         ? "success"
                       : runner.cancelled            ? "cancelled"
                       : code == ERR_OUTCOME_UNKNOWN ? "unknown"
                                                     : "failed",
                       result);
}
