#include "toolsets/storage/raid/sync.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

struct control_args {
    const struct host *host;
    const char *array_id, *action, *process;
    struct layout *layout;
    struct sync sync;
};

static bool control_resolve(struct call *c, void *args)
{
    struct control_args *a = args;
    enum process process = text_is(a->process, "init")    ? PROCESS_INIT
                           : text_is(a->process, "recon") ? PROCESS_RECON
                                                          : PROCESS_CHECK;

    a->layout = layout_load_arrays(c->w, a->host, LAYOUT_DATASETS);
    const struct array *array = a->layout ? layout_array(a->layout, a->array_id) : NULL;
    if (!array)
        return false;
    if (array_is_pool(array) && process != PROCESS_CHECK &&
        (process == PROCESS_INIT || text_is(a->action, "stop")))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s is a ZFS pool, which has no init and cannot stop a resilver." NEXT
                    "Start or stop a check, or follow a resilver with start and recon.",
                    array->name);
    a->sync = (struct sync){a->host, array, process};
    /* A stop must get past the job that follows the process and holds the array. */
    if ((target_array(c, a->layout, array)->affected_only = text_is(a->action, "stop")))
        target_add(c, RESOURCE_OTHER, a->host, arena_printf(c->arena, "stop of %s", array->name));
    return process != PROCESS_CHECK || array->backend->scrubs ||
           fail(c->w, ERR_UNSUPPORTED, "The %s back end has no process check." NEXT "It has init and recon.",
                array->backend->name);
}

static void plan_start(struct call *c, const struct array *array, enum process process)
{
    plan_no_undo(c, array_is_pool(array) && process == PROCESS_RECON ? "A resilver runs to its end."
                                                                     : "job_cancel stops it.");
    if (array->running == process)
        return;
    if (array_is_down(array))
        plan_block(c, "The array is offline.");
    else if (array->running)
        plan_block(c, "Its %s is running. Wait for its end.", process_name(array->running));
    else if (process == PROCESS_CHECK && !array_is_pool(array) &&
             (text_in(array->level, WORDS("0", "linear")) || array->missing || array->frozen ||
              array_is(array, "need_init")))
        plan_block(c, "A scrub needs a redundant array that is whole, initialised and not frozen.");
    else if (process == PROCESS_RECON && array->backend != &xiraid_backend && array->missing &&
             !array_is(array, "need_recon"))
        plan_block(c, "It has no drive to rebuild onto. Give it one with raid_replace_drive.");
}

static void plan_stop(struct call *c, const struct control_args *a)
{
    const struct array *array = a->sync.array;
    json_t *undo = plan_undo(c, "raid_lifecycle_control", "plan_undo starts it again.");

    put_text(undo, "array_id", array->name);
    put_text(undo, "action", "start");
    put_text(undo, "process", a->process);
    if (a->sync.process != PROCESS_CHECK)
        plan_warn(c, "Until it is started again, the array lacks its full redundancy and takes in no spare.");
    if (array->running != a->sync.process)
        plan_nothing_to_do(c, "No %s of %s is running.", process_name(a->sync.process), array->name);
}

static bool control_plan(struct call *c, void *args)
{
    const struct control_args *a = args;
    bool starts = text_is(a->action, "start");

    plan_describe(c, "%s the %s of %s on %s.",
                  !starts                  ? "Stop"
                  : a->sync.array->running ? "Follow"
                                           : "Start",
                  process_name(a->sync.process), a->sync.array->name, a->host->name);
    plan_change(c, "modify", "raid_array", a->sync.array->name);
    plan_require_datasets_seen(c, a->sync.array);
    if (starts)
        plan_start(c, a->sync.array, a->sync.process);
    else
        plan_stop(c, a);
    return true;
}

/* Asked when the job runs and not in the plan, since the process may end at any moment in between. */
static bool is_owed(const struct array *array, enum process process)
{
    if (process == PROCESS_CHECK || array->running || array->frozen || array_health(array) == HEALTH_UNKNOWN)
        return true;
    return process == PROCESS_INIT
               ? array_is(array, "need_init")
               : array_is(array, "need_recon") || (array_is(array, "degraded") && !array_is_pool(array));
}

static bool control_run(struct call *c, void *args)
{
    struct control_args *a = args;
    const struct array *array = a->sync.array;

    if (text_is(a->action, "stop")) {
        if (!sync_stop(c->w, &a->sync))
            return false;
        say(c, "The %s of %s has stopped.", process_name(a->sync.process), array->name);
        return true;
    }
    if (!is_owed(array, a->sync.process)) {
        say(c, "%s needs no %s.", array->name, process_name(a->sync.process));
        put_bool(c->result, "changed", false);
        put_array_row(c->arena, put_object(c->result, "array"), array, false);
        return true;
    }
    /* After a lost reply, following the array shows whether it started. */
    if (!array->running && !array->backend->start(a->layout, array, a->sync.process) &&
        c->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    if (c->w->failure.code && a->sync.process == PROCESS_CHECK)
        return false;
    work_clear_error(c->w);
    return sync_follow(c, &a->sync);
}

const struct tool tool_raid_lifecycle_control = {
    .name = "raid_lifecycle_control",
    .summary = "Start and follow, or stop, an array's initialisation, rebuild or scrub.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"action\":\"start\",\"process\":\"check\"}",
    .actions = (const struct action[]){{"start", TIER_YELLOW, .traits = TOOL_JOB | TOOL_CANCELLABLE},
                                       {"stop", TIER_RED},
                                       {0}},
    .traits = TOOL_RUN_VERIFIES,
    PARAMS(struct control_args, {HOST_FIELD(struct control_args)}, {ARRAY_FIELD(struct control_args)},
           {FIELD(struct control_args, action), .required = true, .help = "start is a job."},
           {FIELD(struct control_args, process), .required = true, .choices = WORDS("init", "recon", "check"),
            .help = "check scrubs."}),
    .resolve = control_resolve,
    .plan = control_plan,
    .run = control_run,
};
