#include "toolsets/storage/raid_sync.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/usage.h"

struct replace_args {
    const struct host *host;
    const char *array_id, *old, *new;
    struct site *site;
    const struct array *array;
    struct member leaving;
    struct block *drive;
};

/* A pulled drive has no name any more. xiRAID keeps its slot; md drops it. */
static bool find_gone(struct replace_args *a)
{
    a->leaving = (struct member){NULL, -1, "missing"};
    EACH (member, &a->array->members)
        if ((!member->block || member->block->unlisted) && !text_is(member->state, "online")) {
            a->leaving = *member;
            return true;
        }
    return a->array->missing && a->array->backend == &md_backend;
}

static bool find_leaving(struct call *c, struct replace_args *a)
{
    const struct block *named = blocks_find(c->arena, &a->site->blocks, a->old);

    if (!named && !text_is(a->old, "missing") && !(named = site_block(a->site, a->old)) &&
        c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_forgive(c->w);
    const struct member *member = array_member(a->array, named);
    if (member)
        a->leaving = *member;
    return member || (text_is(a->old, "missing") && find_gone(a)) ||
           fail(c->w, ERR_NOT_FOUND,
                "The array %s has no member %s." NEXT
                "raid_list shows its members. For a drive that is gone, give old: missing.",
                a->array->name, a->old);
}

static bool replace_resolve(struct call *c, void *args)
{
    struct replace_args *a = args;

    if (!(a->site = site_load_arrays(c->w, a->host, SITE_ALL)) ||
        !(a->array = site_array(a->site, a->array_id)) || !find_leaving(c, a) ||
        !(a->drive = site_block(a->site, a->new)))
        return false;
    if (a->drive == a->leaving.block)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "old and new are the same drive." NEXT "Give a blank drive as new.");
    target_array(c, a->site, a->array);
    target_disk(c, a->site, a->drive);
    if (a->leaving.block)
        target_disk(c, a->site, a->leaving.block);
    return true;
}

static void judge_array(struct call *c, const struct replace_args *a)
{
    const struct array *array = a->array;
    bool works = text_is(a->leaving.state, "online");

    if (text_in(array->level, WORDS("0", "linear")) || array_is_down(array) ||
        array_health(array) == HEALTH_UNKNOWN)
        plan_block(c, "%s is not a working, redundant array, so it cannot rebuild a drive.", array->name);
    if (works && (array->missing || array_is(array, "degraded")))
        plan_block(c, "%s works, and the array is degraded. Replace the failed drive first.", a->old);
    if (text_in(a->leaving.state, WORDS("spare", "journal", "rebuilding")))
        plan_block(c, "%s holds no whole copy of data: its state is %s.", a->old, a->leaving.state);
    if (array->running && array->running != PROCESS_RECON)
        plan_block(c, "The %s of %s is running. Stop it or wait for its end.", process_name(array->running),
                   array->name);
    if (!works || array->backend->copies_live_drives)
        return;
    if (array_health(array) != HEALTH_OK)
        plan_block(c, "%s works, and the array could not do without it now.", a->old);
    plan_warn(c, "%s still works. The array is degraded until the rebuild ends.", a->old);
}

static bool replace_plan(struct call *c, void *args)
{
    struct replace_args *a = args;
    json_t *change = plan_change(c, "modify", "raid_array", a->array->name),
           *before = put_object(change, "before");

    plan_describe(c, "In %s on %s, replace %s with %s, which is overwritten.", a->array->name, a->host->name,
                  a->leaving.block ? block_label(c->arena, a->leaving.block) : "the missing drive",
                  block_label(c->arena, a->drive));
    if (a->leaving.block)
        put_disk_identity(before, a->leaving.block);
    put_text(before, "state", a->leaving.state);
    put_disk_identity(put_object(change, "after"), a->drive);
    plan_rests_on(c, "old drive", a->leaving.state);
    plan_no_undo(c, "The old drive can be cleared and put back in the same way.");
    judge_array(c, a);
    if (a->drive->read_only || a->drive->size_bytes <= a->array->member_bytes)
        plan_block(c, "%s is read-only or too small: each member holds %s and its metadata.", a->drive->path,
                   text_size(c->arena, a->array->member_bytes));
    plan_require_one_unused(c, a->site, a->drive, DORMANT_BLOCKS);
    return true;
}

/* Takes the old drive out if the array still lists it, and starts a rebuild that waits to be asked. */
static bool tidy(struct call *c, const struct replace_args *a, const struct sync *sync)
{
    struct site *site;
    const struct array *array = sync_reload(c->w, sync, &site);

    if (!array)
        return false;
    EACH (member, &array->members)
        if (array->backend->release && a->leaving.block && text_is(member->state, "faulty") &&
            text_is(block_identity(c->arena, member->block), block_identity(c->arena, a->leaving.block)) &&
            !array->backend->release(site, array, member->block))
            return false;
    return array->backend == &md_backend || array->running || !array_is(array, "need_recon") ||
           array->backend->start(site, array, PROCESS_RECON);
}

static bool replace_run(struct call *c, void *args)
{
    const struct replace_args *a = args;
    struct sync sync = {a->host, a->array, PROCESS_RECON, a->drive};

    if (!a->array->backend->replace(a->site, a->array, &a->leaving, a->drive) &&
        c->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    work_forgive(c->w);
    if (!tidy(c, a, &sync))
        note(c, "%s", work_forgive(c->w));
    if (!sync_follow(c, &sync))
        return false;
    if (!text_is(a->leaving.state, "online"))
        return true;
    struct site *site;
    const struct array *array = tidy(c, a, &sync) ? sync_reload(c->w, &sync, &site) : NULL;
    if (!array || array_member(array, blocks_find(c->arena, &site->blocks, a->leaving.block->path)))
        return fail(c->w, ERR_FAILED,
                    "The new drive was added, but %s is still a member. %s" NEXT
                    "Look at raid_list before pulling it.",
                    a->old, array ? "" : c->w->failure.message);
    json_object_del(c->result, "array");
    put_array_row(c->arena, put_object(c->result, "array"), array, false);
    return true;
}

const struct tool tool_raid_replace_drive = {
    .name = "raid_replace_drive",
    .summary = "Replace an array's member with a blank drive, and follow the rebuild.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"old\":\"/dev/sdb\",\"new\":\"/dev/sde\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_DESTROYS,
    PARAMS(
        struct replace_args, {HOST_FIELD(struct replace_args)}, {ARRAY_FIELD(struct replace_args)},
        {FIELD(struct replace_args, old), .required = true, .names = RESOURCE_DISK,
         .help = "Path, serial or `missing`."},
        {FIELD(struct replace_args, new), .required = true, .names = RESOURCE_DISK, .help = "Path or serial."}),
    .resolve = replace_resolve,
    .plan = replace_plan,
    .run = replace_run,
};
