#include "gate/tool/protection.h"
#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

struct restore_args {
    const struct host *host;
    const char *source, *array_id, *backup_file;
    struct layout *layout;
};

static const char *syntax_array_name(const char *text)
{
    return *text != '-' && text_made_of(text, "_-.:") ? NULL : "an array's name";
}

static bool is_loaded(const struct layout *layout, const char *name)
{
    return ANY(array, &layout->arrays, text_is(array->name, name) && !array_is_down(array));
}

static bool serves_an_array(const struct block *block)
{
    return ANY(membership, &block->memberships, !array_is_down(membership->array));
}

/* Which drives an array has is known only once it is back, so each that may belong to one counts. */
static void target_dormant_drives(struct call *c, struct layout *layout)
{
    struct block_list idle = {0};

    EACH (block, &layout->blocks.all)
        if (!serves_an_array(*block))
            *PUSH(c->arena, &idle) = *block;
    blocks_probe(c->w, layout->host, &idle);
    EACH (block, &idle) {
        bool may_belong = (*block)->unreadable || (*block)->memberships.count;

        EACH (signature, &(*block)->signatures)
            may_belong |= text_in(signature->type, WORDS("linux_raid_member", XIRAID_SIGNATURE));
        if (may_belong)
            target_disk(c, layout, *block)->affected_only = true;
    }
}

static bool restore_resolve(struct call *c, void *args)
{
    struct restore_args *a = args;

    if (a->backup_file && !text_is(a->source, "backup"))
        return fail(c->w, ERR_INVALID_ARGUMENT, "backup_file goes with source: backup." NEXT "Leave it out.");
    if (!(a->layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS)))
        return false;
    EACH (array, &a->layout->arrays)
        if (text_is(array->name, a->array_id) && !array_refuse_pool(c->w, array, "zpool import"))
            return false;
    target_add(c, a->array_id ? RESOURCE_ARRAY : RESOURCE_OTHER, a->host,
               a->array_id ? a->array_id : "all arrays");
    if (protection_covers_any(c, RESOURCE_DISK))
        target_dormant_drives(c, a->layout);
    return text_is(a->source, "drives") || a->layout->backend->restores_backups ||
           fail(c->w, ERR_UNSUPPORTED,
                "The %s back end has no source backup: its metadata is on the drives." NEXT
                "Use source: drives.",
                a->layout->backend->name);
}

static bool restore_plan(struct call *c, void *args)
{
    const struct restore_args *a = args;
    const char *what = a->array_id ? a->array_id : "every unloaded array";

    plan_describe(c, "Restore %s on %s from %s.", what, a->host->name,
                  text_is(a->source, "drives") ? "the drives"
                  : a->backup_file             ? a->backup_file
                                               : "the daemon's backup");
    plan_change(c, "modify", "raid_array", what);
    if (!a->array_id && protection_covers_any(c, RESOURCE_ARRAY))
        plan_block(c, "Some arrays are protected, so name the one to restore in array_id.");
    if (text_is(a->source, "backup") && a->array_id && !a->backup_file)
        plan_block(c, "One array comes back only from its own file. Give backup_file, from /etc/xiraid/raids.");
    if (text_is(a->source, "backup"))
        plan_warn(c, "The backup replaces xiRAID's present configuration.");
    else if (a->array_id)
        put_text(plan_undo(c, "raid_unload", "plan_undo unloads it again."), "array_id", a->array_id);
    if (a->array_id && is_loaded(a->layout, a->array_id))
        plan_nothing_to_do(c, "%s is loaded already.", a->array_id);
    return true;
}

static bool restore_verify(struct call *c, void *args)
{
    const struct restore_args *a = args;
    struct layout *layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS);
    json_t *rows = new_array(c->arena);

    if (!layout)
        return false;
    EACH (array, &layout->arrays)
        if (!array_is_down(array) && !is_loaded(a->layout, array->name))
            put_array_row(c->arena, push_object(rows), array, false);
    put(c->result, "arrays", rows);
    if (!json_array_size(rows))
        return fail(c->w, ERR_FAILED,
                    "No array came online." NEXT
                    "raid_list and disk_list show what is there; drives may be missing.");
    say(c, "Restored %zu array%s.", json_array_size(rows), plural(json_array_size(rows)));
    return true;
}

static bool restore_run(struct call *c, void *args)
{
    const struct restore_args *a = args;
    struct restoration wish = {a->array_id, text_is(a->source, "backup"), a->backup_file};

    return a->layout->backend->restore(a->layout, &wish) || read_back(c, args, restore_verify);
}

const struct tool tool_raid_restore = {
    .name = "raid_restore",
    .summary = "Bring back an unloaded array.",
    .example = "{\"host\":\"local\",\"source\":\"drives\",\"array_id\":\"data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct restore_args, {HOST_FIELD(struct restore_args)},
           {FIELD(struct restore_args, source), .required = true, .choices = WORDS("drives", "backup"),
            .help = "backup: xiRAID."},
           {FIELD(struct restore_args, array_id), .narrows = true, .syntax = syntax_array_name,
            .names = RESOURCE_ARRAY, .help = "Default: all."},
           {FIELD(struct restore_args, backup_file), .syntax = syntax_path, .help = "On the host."}),
    .resolve = restore_resolve,
    .plan = restore_plan,
    .run = restore_run,
    .verify = restore_verify,
};
