#include "toolsets/storage/backends/md.h"
#include "toolsets/storage/backends/zfs.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/storage.h"

struct create_args {
    const struct host *host;
    const char *name, *level, *block_size, *sparepool, *mountpoint;
    struct words drives;
    int64_t group_size, synd_cnt, strip_size, memory_limit;
    struct layout *layout;
    const struct backend *backend;
    struct array_design design;
};

static const char *syntax_name(const char *text)
{
    return *text != '-' && strlen(text) <= 32 && text_made_of(text, "_-")
               ? NULL
               : "up to 32 letters, digits, underscores and hyphens";
}

static bool add_drive(struct call *c, struct create_args *a, const char *name)
{
    struct block *drive = layout_block(a->layout, name);
    const struct block *neighbour = NULL;

    if (!drive)
        return plan_block_if_missing(c);
    EACH (other, &a->design.drives) {
        bool two_paths =
            drive->wwid && text_is(drive->wwid, (*other)->wwid) && drive->partition == (*other)->partition;

        if (*other == drive || *other == drive->disk || (*other)->disk == drive || two_paths)
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "%s and %s are the same drive." NEXT "Name each drive once.", (*other)->path, name);
        if (block_whole(*other) == block_whole(drive) ||
            (drive->serial && text_is(drive->serial, (*other)->serial)))
            neighbour = *other;
    }
    if (neighbour)
        plan_warn(c, "%s and %s are on one physical drive, and would fail together.", neighbour->path,
                  drive->path);
    *PUSH(c->arena, &a->design.drives) = drive;
    target_disk(c, a->layout, drive);
    return true;
}

static bool check_arguments(struct call *c, const struct create_args *a)
{
    const struct backend *backend = a->backend;
    const struct level *level = level_named(backend, a->level);

    if (!level)
        return fail(c->w, ERR_UNSUPPORTED,
                    "The %s back end has no level %s." NEXT
                    "It has 0, 1, 5, 6 and 10; a ZFS pool is a mirror or a raidz.",
                    backend->name, a->level);
    if (!backend_honours_call(c, backend))
        return false;
    const char *idle =
        a->group_size && !level->min_group && backend != &zfs_backend ? "group_size"
        : a->synd_cnt && !text_is(a->level, "N+M")                    ? "synd_cnt"
        : a->strip_size && (backend == &zfs_backend || (text_is(a->level, "1") && backend == &md_backend))
            ? "strip_size"
            : NULL;
    return !idle || fail(c->w, ERR_UNSUPPORTED, "Level %s has no %s." NEXT "Leave it out.", a->level, idle);
}

static bool create_resolve(struct call *c, void *args)
{
    struct create_args *a = args;

    if (!(a->layout = layout_load_arrays(c->w, a->host, LAYOUT_ALL | LAYOUT_DATASETS)))
        return false;
    a->level = text_is(a->level, "raidz") ? "raidz1" : a->level;
    a->backend = level_named(&zfs_backend, a->level) ? &zfs_backend : a->layout->backend;
    a->design = (struct array_design){a->name,       a->level,        a->block_size,
                                      a->sparepool,  a->group_size,   a->synd_cnt,
                                      a->strip_size, a->memory_limit, .mountpoint = a->mountpoint};
    target_add(c, RESOURCE_ARRAY, a->host, a->name);
    if (a->backend == &md_backend)
        target_add(c, RESOURCE_PATH, a->host, md_config_file(a->layout))->affected_only = true;
    EACH (name, &a->drives)
        if (!add_drive(c, a, *name))
            return false;
    EACH (array, &a->layout->arrays)
        if (text_is(array->name, a->name))
            return fail(c->w, ERR_CONFLICT, "%s has an array named %s already." NEXT "Choose another name.",
                        a->host->name, a->name);
    if (a->backend == &zfs_backend)
        return check_arguments(c, a) && zfs_plan_mountpoint(c, a->layout, &a->design);
    /* The spec's rule on memory comes first, on both back ends. */
    return (call_has(c, "memory_limit") && a->memory_limit < 1024) || check_arguments(c, a);
}

static void judge_layout(struct call *c, const struct create_args *a)
{
    const struct backend *backend = a->backend;
    const struct level *level = level_named(backend, a->level);

    if (call_has(c, "memory_limit") && a->memory_limit < 1024)
        plan_block(c, "memory_limit must be at least 1024 MiB.");
    if (!level)
        return;
    if ((int64_t)a->drives.count < level->min_drives)
        plan_block(c, "Level %s needs at least %" PRId64 " drives on %s.", a->level, level->min_drives,
                   backend->name);
    if (level->min_group && !a->group_size)
        plan_block(c, "Level %s needs group_size.", a->level);
    if (backend == &zfs_backend && !zfs_answers(a->layout))
        plan_block(c, "ZFS does not run on %s. Install it, and load its module.", a->host->name);
    if (backend != &zfs_backend && a->group_size && (int64_t)a->drives.count % a->group_size)
        plan_warn(c, "The number of drives is not divisible by group_size.");
    if (text_is(a->level, "7") && a->drives.count > 20)
        plan_warn(c, "With over 20 drives, level N+M protects better than level 7 (7.3).");
    if (text_is(a->level, "0"))
        plan_warn(c, "Level 0 has no redundancy: one failed drive loses everything.");
    if (a->design.drives.count == a->drives.count)
        backend->judge(c, &a->design);
}

static void judge_drives(struct call *c, const struct create_args *a)
{
    int64_t smallest = INT64_MAX, largest = 0;

    EACH (drive, &a->design.drives) {
        smallest = MIN(smallest, (*drive)->size_bytes);
        largest = MAX(largest, (*drive)->size_bytes);
        if ((*drive)->read_only || !(*drive)->size_bytes)
            plan_block(c, "%s is read-only or empty.", (*drive)->path);
    }
    if (largest - largest / 100 > smallest && !text_is(a->level, "0") && a->backend != &zfs_backend)
        plan_warn(c, "The drives differ in size, so only %s of each is used.", text_size(c->arena, smallest));
    plan_require_unused(c, a->layout, &a->design.drives, DORMANT_BLOCKS);
}

static bool create_plan(struct call *c, void *args)
{
    struct create_args *a = args;
    json_t *after = put_object(plan_change(c, "create", "raid_array", a->name), "after");
    bool is_pool = a->backend == &zfs_backend;
    struct words labels = {0};

    put_text(after, "level", a->level);
    put_text(after, "mountpoint", a->design.mountpoint);
    if (is_pool && a->group_size)
        put_int(after, "group_size", a->group_size);
    EACH (drive, &a->design.drives) {
        push_text(put_array(after, "drives"), (*drive)->path);
        put_disk_identity(push_object(put_array(after, "disks")), *drive);
        words_add(c->arena, &labels, block_label(c->arena, *drive));
    }
    plan_describe(c, "Create the %s %s on %s, overwriting %s.",
                  is_pool ? arena_printf(c->arena, "ZFS %s pool", a->level)
                          : arena_printf(c->arena, "%s RAID %s array", a->backend->name, a->level),
                  a->name, a->host->name, labels.count ? words_join(c->arena, &labels, ", ") : "its drives");
    if (a->backend == &md_backend)
        plan_change(c, "modify", "file", md_config_file(a->layout));
    plan_no_undo(c, is_pool ? "Only `zpool destroy` removes the pool."
                            : "raid_delete removes the array; what was on the drives does not come back.");
    judge_layout(c, a);
    judge_drives(c, a);
    return true;
}

/* OpenZFS partitions a whole disk that it is given. */
static bool has_drive(const struct array *array, const struct block *drive)
{
    return array_member(array, drive) ||
           (drive && array_is_pool(array) && ANY(part, &drive->partitions, array_member(array, *part)));
}

static bool create_verify(struct call *c, void *args)
{
    const struct create_args *a = args;
    struct layout *layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS);
    const struct array *array = layout ? layout_array(layout, a->name) : NULL;

    if (!layout)
        return false;
    bool whole = array && !array_is_down(array) && text_is(array->level, a->level);
    EACH (drive, &a->design.drives)
        whole = whole && has_drive(array, blocks_find(c->arena, &layout->blocks, (*drive)->path));
    if (!whole)
        return fail(c->w, ERR_FAILED,
                    "%s does not show the array %s as it was asked for." NEXT "Look at it with raid_list.",
                    a->host->name, a->name);
    put_array_row(c->arena, put_object(c->result, "array"), array, false);
    bool initialises = array->running == PROCESS_INIT || array_is(array, "need_init");
    put_text(c->result, "mountpoint", a->design.mountpoint);
    say(c, "Created %s %s %s.%s", a->name, array_is_pool(array) ? "at" : "as",
        array_is_pool(array) ? a->design.mountpoint : array->block->path,
        initialises ? " It is not initialised yet." : "");
    if (initialises)
        suggest(c, "Follows the initialisation as a job.", "raid_lifecycle_control",
                WORDS("array_id", a->name, "action", "start", "process", "init"));
    return true;
}

static bool create_run(struct call *c, void *args)
{
    struct create_args *a = args;

    return a->backend->create(a->layout, &a->design) || read_back(c, args, create_verify);
}

const struct tool tool_raid_create = {
    .name = "raid_create",
    .summary = "Create a RAID array or a ZFS pool from blank, unused drives.",
    .example = "{\"host\":\"local\",\"name\":\"data\",\"level\":\"1\",\"drives\":[\"/dev/sdb\",\"/dev/sdc\"]}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_DESTROYS,
    .mode_param = "mode",
    PARAMS(struct create_args, {HOST_FIELD(struct create_args)},
           {FIELD(struct create_args, name), .required = true, .syntax = syntax_name, .names = RESOURCE_ARRAY,
            .help = "Of the array."},
           {FIELD(struct create_args, level), .required = true,
            .choices = WORDS("0", "1", "5", "6", "7", "10", "50", "60", "70", "N+M", "mirror", "raidz",
                             "raidz1", "raidz2", "raidz3"),
            .help = "md: 0, 1, 5, 6, 10. ZFS: mirror, raidz*."},
           {FIELD(struct create_args, drives), .required = true, .min = 1, .names = RESOURCE_DISK,
            .help = "Paths or serials."},
           {FIELD(struct create_args, group_size), .min = 2, .max = 32, .help = "For 50, 60, 70, ZFS."},
           {FIELD(struct create_args, synd_cnt), .min = 4, .max = 32, .help = "For N+M."},
           {FIELD(struct create_args, strip_size), .min = 1, .max = 1048576, .help = "KiB."},
           {FIELD(struct create_args, block_size), .choices = WORDS("512", "4096"), .help = "xiRAID."},
           {FIELD(struct create_args, memory_limit), .max = 1048576, .help = "xiRAID; MiB, from 1024."},
           {FIELD(struct create_args, sparepool), .syntax = syntax_name, .help = "xiRAID."},
           {FIELD(struct create_args, mountpoint), .syntax = syntax_path, .names = RESOURCE_PATH,
            .help = "ZFS; default /NAME."}),
    .resolve = create_resolve,
    .plan = create_plan,
    .run = create_run,
    .verify = create_verify,
};
