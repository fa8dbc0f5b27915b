#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

struct tune_args {
    const struct host *host;
    const char *array_id;
    int64_t merge_write_enabled, merge_read_enabled, sched_enabled, memory_limit;
    int64_t sync_speed_min, sync_speed_max, stripe_cache_size, group_thread_cnt;
    struct layout *layout;
    const struct array *array;
    json_t *wanted;
};

static json_t *numbers_given(struct call *c, const struct tune_args *a)
{
    json_t *given = new_object(c->arena);

    for (const struct param *param = tool_raid_modify_performance.params; param->name; param++)
        if (param->type == PARAM_INT && call_has(c, param->name))
            put_int(given, param->name, *(const int64_t *)((const char *)a + param->offset));
    return given;
}

static bool tune_resolve(struct call *c, void *args)
{
    struct tune_args *a = args;

    a->wanted = numbers_given(c, a);
    if (!json_object_size(a->wanted))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "No setting was given." NEXT "raid_list shows the array's settings.");
    if (!(a->layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS)))
        return false;
    if (!(a->array = layout_array(a->layout, a->array_id)))
        return plan_block_if_missing(c);
    if (!array_refuse_pool(c->w, a->array, "zpool set"))
        return false;
    /* The speed of a rebuild is set while its job holds the array. */
    size_t speeds = (size_t)call_has(c, "sync_speed_min") + call_has(c, "sync_speed_max");
    target_array(c, a->layout, a->array)->affected_only = speeds == json_object_size(a->wanted);
    target_add(c, RESOURCE_OTHER, a->host, arena_printf(c->arena, "tuning of %s", a->array->name));
    return backend_honours_call(c, a->array->backend);
}

static bool tune_plan(struct call *c, void *args)
{
    const struct tune_args *a = args;

    plan_describe(c, "Tune the array %s on %s.", a->array_id, a->host->name);
    if (!a->array)
        return true;
    json_t *change = plan_change(c, "modify", "raid_array", a->array->name),
           *before = put_object(change, "before");
    EACH_MEMBER (name, value, a->wanted) {
        if (!get(a->array->tuning, name))
            return fail(c->w, ERR_UNSUPPORTED,
                        "The array %s has no %s, at its level or in its state." NEXT
                        "raid_list shows the settings that it has.",
                        a->array->name, name);
        put(before, name, get(a->array->tuning, name));
    }
    put(change, "after", a->wanted);
    plan_rests_on(c, "tuning", json_canonical(c->arena, before));
    json_t *undo = plan_undo(c, "raid_modify_performance", "plan_undo sets the old values.");
    put_text(undo, "array_id", a->array->name);
    json_object_update(undo, before);
    if (a->memory_limit && a->memory_limit < 1024)
        plan_block(c, "memory_limit must be at least 1024 MiB, or 0 for none.");
    if (a->array->backend == &md_backend)
        plan_warn(c, "md forgets these settings when the array is stopped or the host reboots.");
    if (json_equal(before, a->wanted))
        plan_nothing_to_do(c, "%s is set that way already.", a->array->name);
    return true;
}

static bool tune_verify(struct call *c, void *args)
{
    const struct tune_args *a = args;
    struct layout *layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS);
    const struct array *array = layout ? layout_array(layout, a->array->block->path) : NULL;

    if (!array)
        return false;
    put(c->result, "tuning", array->tuning);
    EACH_MEMBER (name, value, a->wanted)
        if (!json_equal(value, get(array->tuning, name)))
            return fail(c->w, ERR_FAILED,
                        "%s of %s reads back as another value." NEXT "`tuning` shows what is in force.", name,
                        array->name);
    say(c, "Tuned %s.", array->name);
    return true;
}

static bool tune_run(struct call *c, void *args)
{
    const struct tune_args *a = args;

    return a->array->backend->tune(a->layout, a->array, a->wanted) || read_back(c, args, tune_verify);
}

#define SWITCH_FIELD(field) FIELD(struct tune_args, field), .max = 1, .help = "xiRAID; 0 or 1."
#define SPEED_FIELD(field) FIELD(struct tune_args, field), .max = INT32_MAX, .help = "md; KiB/s, 0 resets."

const struct tool tool_raid_modify_performance = {
    .name = "raid_modify_performance",
    .summary = "Tune a RAID array.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"sync_speed_max\":50000}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .mode_param = "mode",
    PARAMS(struct tune_args, {HOST_FIELD(struct tune_args)}, {ARRAY_FIELD(struct tune_args)},
           {SWITCH_FIELD(merge_write_enabled)}, {SWITCH_FIELD(merge_read_enabled)},
           {SWITCH_FIELD(sched_enabled)},
           {FIELD(struct tune_args, memory_limit), .max = 1048576, .help = "xiRAID; MiB."},
           {SPEED_FIELD(sync_speed_min)}, {SPEED_FIELD(sync_speed_max)},
           {FIELD(struct tune_args, stripe_cache_size), .min = 17, .max = 32768, .help = "md 5, 6."},
           {FIELD(struct tune_args, group_thread_cnt), .max = 8192, .help = "md 5, 6."}),
    .resolve = tune_resolve,
    .plan = tune_plan,
    .run = tune_run,
    .verify = tune_verify,
};
