/* Unloading and deleting arrays. */
#include "toolsets/storage/backends/md.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/storage.h"

struct removal_args {
    const struct host *host;
    const char *array_id;
    bool dangerous;
    struct layout *layout;
    const struct array *array;
};

static bool removal_resolve(struct call *c, void *args)
{
    struct removal_args *a = args;

    if (!(a->layout = layout_load_arrays(c->w, a->host, LAYOUT_DATASETS)) ||
        !(a->array = layout_array(a->layout, a->array_id)) ||
        !array_refuse_pool(c->w, a->array, "zpool export` or `zpool destroy"))
        return false;
    target_array(c, a->layout, a->array);
    EACH (member, &a->array->members)
        if (member->block)
            target_disk(c, a->layout, member->block);
    return true;
}

static void describe_removal(struct call *c, const struct removal_args *a, const char *action)
{
    json_t *before = put_object(plan_change(c, action, "raid_array", a->array->name), "before");

    put_text(before, "level", a->array->level);
    put_text(before, "uuid", a->array->uuid);
    put_int(before, "size_bytes", a->array->size_bytes);
    EACH (member, &a->array->members)
        if (member->block)
            put_disk_identity(push_object(put_array(before, "disks")), member->block);
}

/* The array if it is still listed. False when that cannot be told. */
static bool find_again(struct call *c, const struct removal_args *a, struct layout **ret_layout,
                       const struct array **ret)
{
    if (!(*ret_layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS)))
        return false;
    *ret = layout_array(*ret_layout, a->array->uuid ? a->array->uuid : a->array->block->path);
    if (!*ret && c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(c->w);
    return true;
}

static bool unload_plan(struct call *c, void *args)
{
    const struct removal_args *a = args;
    json_t *undo = plan_undo(c, "raid_restore", "plan_undo restores it from its drives.");

    put_text(undo, "source", "drives");
    put_text(undo, "array_id", a->array->name);
    plan_describe(c, "Unload the array %s on %s. Its data stays on the drives.", a->array->name, a->host->name);
    describe_removal(c, a, "modify");
    plan_require_one_unused(c, a->layout, a->array->block, DORMANT_IS_KEPT);
    if (a->array->missing)
        plan_warn(c, "The array is degraded, and may not come back without help by hand.");
    if (array_is(a->array, "none"))
        plan_nothing_to_do(c, "%s is unloaded already.", a->array->name);
    return true;
}

static bool unload_verify(struct call *c, void *args)
{
    const struct removal_args *a = args;
    const struct array *now;
    struct layout *layout;

    if (!find_again(c, a, &layout, &now))
        return false;
    if (now && !array_is(now, "none") && !json_is_false(get(now->details, "active")))
        return fail(c->w, ERR_FAILED, "%s is still loaded." NEXT "Look at it with raid_list.", a->array->name);
    say(c, "Unloaded %s. raid_restore brings it back.", a->array->name);
    return true;
}

static bool unload_run(struct call *c, void *args)
{
    const struct removal_args *a = args;

    return a->array->backend->unload(a->layout, a->array) || read_back(c, args, unload_verify);
}

const struct tool tool_raid_unload = {
    .name = "raid_unload",
    .summary = "Stop an unused array and keep its data.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct removal_args, {HOST_FIELD(struct removal_args)}, {ARRAY_FIELD(struct removal_args)}),
    .resolve = removal_resolve,
    .plan = unload_plan,
    .run = unload_run,
    .verify = unload_verify,
};

static bool delete_plan(struct call *c, void *args)
{
    const struct removal_args *a = args;

    if (a->array->running == PROCESS_CHECK)
        return fail(c->w, ERR_CONFLICT, "A scrub of %s is running." NEXT "Stop it, or wait for its end.",
                    a->array->name);
    plan_describe(c, "Delete the array %s on %s, and all data on it.", a->array->name, a->host->name);
    describe_removal(c, a, "delete");
    if (a->array->backend == &md_backend) {
        target_add(c, RESOURCE_PATH, a->host, md_config_file(a->layout))->affected_only = true;
        plan_change(c, "modify", "file", md_config_file(a->layout));
    }
    plan_require_one_unused(c, a->layout, a->array->block, DORMANT_WARNS);
    plan_warn(c, "The data is lost for good, though the drives are not erased.");
    if (!a->dangerous)
        plan_block(c, "Deleting an array needs dangerous: true.");
    return true;
}

static bool delete_verify(struct call *c, void *args)
{
    const struct removal_args *a = args;
    const struct array *now;
    struct layout *layout;

    if (!find_again(c, a, &layout, &now))
        return false;
    if (now)
        return fail(c->w, ERR_FAILED, "%s is still there." NEXT "Look at it with raid_list.", a->array->name);
    struct block_list drives = {0};
    EACH (member, &a->array->members)
        if (a->array->backend == &md_backend)
            *PUSH(c->arena, &drives) = blocks_ensure(c->arena, &layout->blocks, member->block->path);
    blocks_probe(c->w, a->host, &drives);
    EACH (drive, &drives)
        EACH (signature, &(*drive)->signatures)
            if (text_is(signature->type, "linux_raid_member"))
                return fail(c->w, ERR_FAILED,
                            "The array is stopped, but %s still holds its metadata." NEXT
                            "Clear it with disk_secure_erase.",
                            (*drive)->path);
    EACH (drive, &drives)
        if ((*drive)->unreadable)
            note(c, "%s cannot be read, and may still hold the array's metadata.", (*drive)->path);
    say(c, "Deleted %s.", a->array->name);
    put_bool(c->result, "deleted", true);
    return true;
}

static bool delete_run(struct call *c, void *args)
{
    const struct removal_args *a = args;

    return a->array->backend->destroy(a->layout, a->array) || read_back(c, args, delete_verify);
}

const struct tool tool_raid_delete = {
    .name = "raid_delete",
    .summary = "Delete an unused array and lose its data.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"dangerous\":true}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_DESTROYS,
    .mode_param = "mode",
    PARAMS(struct removal_args, {HOST_FIELD(struct removal_args)}, {ARRAY_FIELD(struct removal_args)},
           {FIELD(struct removal_args, dangerous), .help = "Must be true."}),
    .resolve = removal_resolve,
    .plan = delete_plan,
    .run = delete_run,
    .verify = delete_verify,
};
