#include "toolsets/storage/backends/zfs.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/raid/replacement.h"
#include "toolsets/storage/raid/sync.h"
#include "toolsets/storage/storage.h"

struct replace_args {
    const struct host *host;
    const char *array_id, *old, *new;
    const struct array *array;
    struct replacement r;
    struct words boot_steps;
};

static bool replace_resolve(struct call *c, void *args)
{
    struct replace_args *a = args;
    struct layout *layout = layout_load_arrays(c->w, a->host, LAYOUT_ALL | LAYOUT_DATASETS);

    if (!layout || !(a->array = layout_array(layout, a->array_id)) ||
        !replacement_find(layout, a->array, a->old, a->new, &a->r))
        return false;
    EACH (move, &a->r.moves) {
        target_array(c, layout, move->array);
        if (move->leaving.block)
            target_disk(c, layout, move->leaving.block);
    }
    target_disk(c, layout, a->r.drive);
    return true;
}

static const char *leaving_label(struct arena *a, const struct member *leaving)
{
    return leaving->block  ? block_label(a, leaving->block)
           : leaving->name ? leaving->name
                           : "the missing drive";
}

static void judge_move(struct call *c, const struct replacement *r, const struct move *move)
{
    const struct array *array = move->array;
    const char *old = leaving_label(c->arena, &move->leaving);
    int64_t room = move->partition ? move->partition->size_bytes : r->drive->size_bytes;
    bool works = member_works(&move->leaving);

    if (text_in(array->level, WORDS("0", "linear")) || array_is_down(array) ||
        array_health(array) == HEALTH_UNKNOWN)
        plan_block(c, "%s is not a working, redundant array, so it cannot rebuild a drive.", array->name);
    if (text_in(move->leaving.state, WORDS("spare", "journal", "rebuilding")))
        plan_block(c, "%s holds no whole copy of data: its state is %s.", old, move->leaving.state);
    if (array->running && array->running != PROCESS_RECON)
        plan_block(c, "The %s of %s is running. Stop it or wait for its end.", process_name(array->running),
                   array->name);
    if (r->drive->read_only || room <= array->member_bytes)
        plan_block(c, "%s is read-only or too small: each member holds %s and its metadata.", r->drive->path,
                   text_size(c->arena, array->member_bytes));
    plan_require_datasets_seen(c, array);
    if (array_is_pool(array))
        zfs_judge_replacement(c, array, &move->leaving, room);
    else if (works && (array->missing || array_is(array, "degraded")))
        plan_block(c, "%s works, and the array is degraded. Replace the failed drive first, in %s.", old,
                   array->name);
    if (!works || array->backend->copies_live_drives)
        return;
    if (array_health(array) != HEALTH_OK)
        plan_block(c, "%s works, and the array could not do without it now.", old);
    plan_warn(c, "%s still works. The array is degraded until the rebuild ends.", old);
}

static void plan_move(struct call *c, const struct replacement *r, const struct move *move)
{
    json_t *change = plan_change(c, "modify", "raid_array", move->array->name),
           *before = put_object(change, "before"), *after = put_object(change, "after");

    if (move->leaving.block)
        put_disk_identity(before, move->leaving.block);
    put_text(before, "name", move->leaving.name);
    put_text(before, "state", move->leaving.state);
    put_disk_identity(after, r->drive);
    if (move->partition) {
        put_text(after, "path", partition_path(c->arena, r->drive, move->partition->number));
        put_int(after, "size_bytes", move->partition->size_bytes);
    }
    plan_rests_on(
        c, arena_printf(c->arena, "old drive %zu", (size_t)(move - r->moves.items) + 1),
        arena_printf(c->arena, "%s %s", move->leaving.state, move->leaving.id ? move->leaving.id : ""));
    judge_move(c, r, move);
}

static void plan_table(struct call *c, struct replace_args *a)
{
    const struct partition_table *table = &a->r.table;
    const struct block *drive = a->r.drive;
    json_t *after = put_object(plan_change(c, "create", "partition_table", drive->path), "after");

    put_text(after, "label", text_is(table->label, "dos") ? "mbr" : "gpt");
    put_text(after, "copied_from", block_label(c->arena, table->disk));
    put_int(after, "partitions", (int64_t)table->partitions.count);
    plan_rests_on(c, "partition table", table->script);
    if (drive->logical_block_size != table->disk->logical_block_size)
        plan_block(c,
                   "%s has sectors of %" PRId64 " bytes and %s of %" PRId64
                   ", so the table does not fit. Partition it by hand, and give a partition as new.",
                   drive->path, drive->logical_block_size, table->disk->path, table->disk->logical_block_size);
    if (drive->size_bytes < table->needed_bytes)
        plan_block(c, "%s is too small: it has %" PRId64 " bytes, and the partitions of %s need %" PRId64 ".",
                   drive->path, drive->size_bytes, table->disk->path, table->needed_bytes);
    EACH (sentence, &a->r.left_behind)
        plan_warn(c, "%s", *sentence);
    a->boot_steps = bootloader_steps(a->r.layout, table, drive);
    EACH (todo, &a->boot_steps)
        plan_warn(c, "The new disk will not boot yet. %s", *todo);
}

static bool replace_plan(struct call *c, void *args)
{
    struct replace_args *a = args;
    const struct replacement *r = &a->r;
    struct words names = {0};

    EACH (move, &r->moves)
        words_add_once(c->arena, &names, move->array->name);
    plan_describe(c, "In %s on %s, replace %s with %s, which is overwritten.%s",
                  words_join(c->arena, &names, ", "), a->host->name,
                  r->table.disk && r->old_disk ? block_label(c->arena, r->old_disk)
                                               : leaving_label(c->arena, &r->moves.items[0].leaving),
                  block_label(c->arena, r->drive),
                  r->table.disk ? arena_printf(c->arena, " It gets the partitions of %s, with new identifiers.",
                                               r->table.disk->path)
                                : "");
    plan_no_undo(c, "The old drive can be cleared and put back in the same way.");
    if (r->table.disk)
        plan_table(c, a);
    EACH (move, &r->moves)
        plan_move(c, r, move);
    plan_require_one_unused(c, r->layout, r->drive, DORMANT_BLOCKS);
    return true;
}

/* Takes the old drive out if the array still lists it, and starts a rebuild that waits to be asked. */
static bool tidy(struct call *c, const struct move *move, const struct sync *sync)
{
    const struct block *old = move->leaving.block;
    struct layout *layout;
    const struct array *array = sync_reload(c->w, sync, &layout);

    if (!array)
        return false;
    EACH (member, &array->members)
        if (array->backend->release && old && text_is(member->state, "faulty") &&
            text_is(block_identity(c->arena, member->block), block_identity(c->arena, old)) &&
            !array->backend->release(layout, array, member->block))
            return false;
    return array->backend != &xiraid_backend || array->running || !array_is(array, "need_recon") ||
           array->backend->start(layout, array, PROCESS_RECON);
}

static bool begin_move(struct call *c, struct layout *layout, const struct move *move, const struct sync *sync)
{
    if (!move->array->backend->replace(layout, move->array, &move->leaving, sync->newcomer) &&
        c->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    work_clear_error(c->w);
    if (!tidy(c, move, sync))
        note(c, "%s", work_clear_error(c->w));
    return true;
}

static bool finish_move(struct call *c, const struct move *move, struct sync *sync)
{
    const struct block *old = move->leaving.block;

    json_object_del(c->result, "array");
    if (!sync_follow(c, sync))
        return false;
    if (!member_works(&move->leaving) || !old)
        return true;
    struct layout *layout;
    const struct array *array = tidy(c, move, sync) ? sync_reload(c->w, sync, &layout) : NULL;
    const struct member *stays =
        array ? array_member(array, blocks_find(c->arena, &layout->blocks, old->path)) : NULL;
    /* A pool's hot spare goes back to waiting. */
    if (!array || (stays && member_holds_data(stays)))
        return fail(c->w, ERR_FAILED,
                    "The new drive was added, but %s is still a member. %s" NEXT
                    "Look at raid_list before pulling it.",
                    old->path, array ? "" : c->w->failure.message);
    json_object_del(c->result, "array");
    put_array_row(c->arena, put_object(c->result, "array"), array, false);
    return true;
}

/* The drive as the host shows it afterwards, with every partition at its planned size. NULL on failure. */
static const struct block *copy_table(struct call *c, const struct replace_args *a)
{
    const struct replacement *r = &a->r;

    if (!partition_table_copy(r->layout, &r->table, r->drive))
        return NULL;
    struct layout *layout = layout_load(c->w, a->host, LAYOUT_FILES);
    const struct block *drive = layout ? layout_block(layout, r->drive->path) : NULL;
    bool whole = drive && text_is(drive->serial, r->drive->serial);
    EACH (move, &r->moves) {
        const struct block *part = partition_of(drive, move->partition->number);

        whole = whole && part && part->size_bytes == move->partition->size_bytes;
    }
    if (whole)
        return drive;
    work_fail(c->w, ERR_FAILED, NULL,
              "The table was written to %s, but its partitions were not seen. No array was changed." NEXT
              "Clear it with disk_secure_erase, and try again.",
              r->drive->path);
    return NULL;
}

/* One array's failure does not keep the others degraded. The first failure is the call's. */
static void keep_failure(struct call *c, const struct sync *sync, struct failure *first)
{
    if (!first->code)
        *first = c->w->failure;
    note(c, "%s was not seen to take %s in: %s", sync->array->name, sync->newcomer->path,
         work_clear_error(c->w));
}

static bool replace_partitions(struct call *c, const struct replace_args *a, const struct block *drive)
{
    const struct replacement *r = &a->r;
    struct sync *syncs = arena_alloc(c->arena, r->moves.count * sizeof(*syncs));
    struct failure first = {0};
    json_t *asked = NULL;

    for (size_t i = 0; i < r->moves.count; i++) {
        const struct move *move = &r->moves.items[i];
        struct sync sync = {a->host, move->array, PROCESS_RECON, partition_of(drive, move->partition->number)};

        if (begin_move(c, r->layout, move, &sync))
            syncs[i] = sync;
        else
            keep_failure(c, &sync, &first);
    }
    for (size_t i = 0; i < r->moves.count; i++) {
        if (!syncs[i].array)
            continue;
        if (!finish_move(c, &r->moves.items[i], &syncs[i]))
            keep_failure(c, &syncs[i], &first);
        json_array_append(put_array(c->result, "arrays"), get(c->result, "array"));
        if (syncs[i].array == a->array && get(c->result, "array"))
            asked = keep(c->arena, json_incref(get(c->result, "array")));
    }
    json_object_del(c->result, "array");
    put(c->result, "array", asked);
    c->w->failure = first;
    return !first.code;
}

static bool replace_run(struct call *c, void *args)
{
    const struct replace_args *a = args;
    const struct replacement *r = &a->r;

    if (!r->table.disk) {
        struct sync sync = {a->host, a->array, PROCESS_RECON, r->drive};

        return begin_move(c, r->layout, r->moves.items, &sync) && finish_move(c, r->moves.items, &sync);
    }
    const struct block *drive = copy_table(c, a);
    if (!drive)
        return false;
    put_words(c->result, "bootloader", &a->boot_steps);
    EACH (sentence, &r->left_behind)
        note(c, "%s", *sentence);
    if (!replace_partitions(c, a, drive))
        return false;
    say(c, "%s was partitioned and rebuilt, in %zu array%s.%s", drive->path, r->moves.count,
        plural(r->moves.count), a->boot_steps.count ? " It does not boot yet: see `bootloader`." : "");
    return true;
}

const struct tool tool_raid_replace_drive = {
    .name = "raid_replace_drive",
    .summary = "Replace a drive of an array or pool with a blank one, and follow the rebuild.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"old\":\"/dev/sdb\",\"new\":\"/dev/sde\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_DESTROYS | TOOL_RUN_VERIFIES,
    PARAMS(
        struct replace_args, {HOST_FIELD(struct replace_args)}, {ARRAY_FIELD(struct replace_args)},
        {FIELD(struct replace_args, old), .required = true, .names = RESOURCE_DISK,
         .help = "Path, serial or `missing`."},
        {FIELD(struct replace_args, new), .required = true, .names = RESOURCE_DISK, .help = "Path or serial."}),
    .resolve = replace_resolve,
    .plan = replace_plan,
    .run = replace_run,
};
