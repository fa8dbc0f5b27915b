/* Making a filesystem, and mounting one, now and at each boot. */
#include "base/digest.h"
#include "base/formats/octal.h"
#include "base/formats/path.h"
#include "host/files/file_edit.h"
#include "toolsets/storage/disks/mount_index.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/storage.h"

/* With nofail, an array that does not come up does not stop the boot. */
#define XFS_OPTIONS "defaults,nofail,prjquota,usrquota,grpquota"
#define XFS_SMALLEST (300 * (int64_t)MIB)

struct mount_args {
    const struct host *host;
    const char *array_id, *mountpoint, *label;
    struct layout *layout;
    struct block *device;
    const struct array *array;
    struct file_info folder;
    struct file_edit fstab;
    const char *uuid;
};

static bool mount_resolve(struct call *c, void *args)
{
    struct mount_args *a = args;

    if (!(a->layout = layout_load_arrays(c->w, a->host, LAYOUT_ALL | LAYOUT_DATASETS)))
        return false;
    if (!(a->array = layout_array(a->layout, a->array_id)) && c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(c->w);
    if (a->array && !array_refuse_pool(c->w, a->array, "zfs create` or `zfs mount"))
        return false;
    if (!(a->device = a->array ? a->array->block : layout_block(a->layout, a->array_id)))
        return c->w->failure.code == ERR_NOT_FOUND &&
               fail(c->w, ERR_NOT_FOUND,
                    "%s has no array or disk %s." NEXT "raid_list and disk_list show them.", a->host->name,
                    a->array_id);
    if (a->array)
        target_array(c, a->layout, a->array);
    else
        target_disk(c, a->layout, a->device);
    if (!file_inspect(c->w, a->host, a->mountpoint, &a->folder))
        return false;
    target_add(c, RESOURCE_PATH, a->host, a->folder.path)->takes_down = true;
    return file_edit_admit(c, a->host, "/etc/fstab", &a->fstab);
}

static void block_for_mounts(struct call *c, const struct mount_table *table, const char *path)
{
    EACH (mount, table)
        if (path[1] && path_within(mount->path, path)) {
            plan_block(c, "%s is a mount point already%s%s.", mount->path, mount->file ? ", in " : "",
                       mount->file ? mount->file : "");
            return;
        }
}

static bool check_mountpoint(struct call *c, const struct mount_args *a)
{
    const char *path = a->folder.path;
    struct survey *s = survey_new(c->w, a->host);
    const char *glob = path_as_glob(c->arena, path);

    if (!path[1] || path_covered_by(path, SYSTEM_FOLDERS))
        plan_block(c, "%s belongs to the system.", path);
    block_for_mounts(c, &a->layout->mounts, path);
    block_for_mounts(c, &a->layout->boot_mounts, path);
    survey_want_names(s, WORDS(path_join(c->arena, glob, "*"), path_join(c->arena, glob, ".[!.]*"),
                               path_join(c->arena, glob, "..?*")));
    if (!survey_take(s, 0))
        return false;
    if (a->folder.obstacle || (a->folder.exists && !S_ISDIR(a->folder.mode)) ||
        survey_paths(s, "%s/*", glob).count)
        plan_block(c, "%s is not an empty folder, and a mount would hide what is there.", path);
    if (a->array && array_is_down(a->array))
        plan_block(c, "The array %s is offline.", a->array->name);
    return true;
}

static const char *fstab_line(struct arena *arena, const struct mount_args *a, const char *type)
{
    bool xfs = text_is(type, "xfs");

    return arena_printf(arena, "UUID=%s %s %s %s 0 %d", a->uuid, octal_encode(arena, a->folder.path), type,
                        xfs ? XFS_OPTIONS : "defaults,nofail", xfs ? 0 : 2);
}

static const char *device_label(struct arena *arena, const struct mount_args *a)
{
    return a->array ? arena_printf(arena, "the array %s (%s)", a->array->name,
                                   text_size(arena, a->array->size_bytes))
                    : block_label(arena, a->device);
}

/* NULL for a device that is not striped. */
static const char *stripe_of(struct arena *arena, const struct array *array)
{
    return array && array->strip_kib > 0 && array->data_drives > 0
               ? arena_printf(arena, "su=%" PRId64 "k,sw=%" PRId64, array->strip_kib, array->data_drives)
               : NULL;
}

static bool create_plan(struct call *c, void *args)
{
    struct mount_args *a = args;
    json_t *after = put_object(plan_change(c, "create", "filesystem", a->folder.path), "after");

    plan_describe(c, "Make an XFS filesystem on %s on %s, and mount it at %s.", device_label(c->arena, a),
                  a->host->name, a->folder.path);
    put_disk_identity(after, a->device);
    put_text(after, "stripe", stripe_of(c->arena, a->array));
    a->uuid = "(new)";
    a->fstab.after = with_line_added(c->arena, a->fstab.before, fstab_line(c->arena, a, "xfs"));
    file_edit_plan(c, &a->fstab);
    plan_no_undo(c, "filesystem_unmount takes it out of use.");
    plan_require_one_unused(c, a->layout, a->device, DORMANT_BLOCKS);
    if ((a->array ? a->array->size_bytes : a->device->size_bytes) < XFS_SMALLEST)
        plan_block(c, "XFS needs at least 300 MiB.");
    return check_mountpoint(c, a);
}

static bool mount_run(struct call *c, void *args)
{
    const struct mount_args *a = args;

    if (!file_edit_save(c->w, &a->fstab))
        return false;
    if (host_must(c->w, a->host,
                  &(struct command){WORDS(a->folder.path), filesystem_mount_sh, .changes = true,
                                    .timeout_ms = 600000},
                  NULL))
        return true;
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN)
        return false;
    bool restored = file_edit_put_back(c->w, &a->fstab);
    return fail(c->w, restored ? ERR_FAILED : ERR_OUTCOME_UNKNOWN,
                "The filesystem did not mount, and /etc/fstab %s. %s" NEXT
                "Remove that cause, then use filesystem_mount.",
                restored ? "was put back" : "may still name it", c->w->failure.message);
}

/* Without -f, mkfs.xfs itself refuses a device that holds anything. */
static bool create_run(struct call *c, void *args)
{
    struct mount_args *a = args;
    const char *stripe = stripe_of(c->arena, a->array);

    a->uuid = random_uuid(c->arena);
    a->fstab.after = with_line_added(c->arena, a->fstab.before, fstab_line(c->arena, a, "xfs"));
    struct words argv =
        words_of(c->arena, WORDS("mkfs.xfs", "-q", "-m", arena_printf(c->arena, "uuid=%s", a->uuid)));
    words_add_all(c->arena, &argv, stripe ? WORDS("-d", stripe) : NULL);
    /* It would cut a small striped device into groups that are too small for its own log. */
    if (stripe && a->array->size_bytes < 1024 * (int64_t)MIB)
        words_add_all(c->arena, &argv, WORDS("-d", "agcount=3"));
    words_add_all(c->arena, &argv, a->label ? WORDS("-L", a->label) : NULL);
    words_add(c->arena, &argv, a->device->path);
    progress(c, -1, "Making the filesystem");
    return layout_change(a->layout, words_argv(c->arena, &argv)) && mount_run(c, args);
}

static bool mount_verify(struct call *c, void *args)
{
    const struct mount_args *a = args;
    struct layout *layout = layout_load(c->w, a->host, LAYOUT_FILES);

    if (!layout)
        return false;
    const struct mounted *mount = mount_table_at(&layout->mounts, a->folder.path);
    if (!mount || !mount_is_of(layout, mount, blocks_ensure(c->arena, &layout->blocks, a->device->path)))
        return fail(c->w, ERR_FAILED,
                    "%s is not mounted at %s." NEXT "Look at /etc/fstab and the kernel's log.", a->device->path,
                    a->folder.path);
    say(c, "%s is mounted at %s, now and at boot.", a->device->path, mount->path);
    put_text(c->result, "device", a->device->path);
    put_text(c->result, "mountpoint", mount->path);
    put_text(c->result, "type", mount->type);
    put_text(c->result, "uuid", a->uuid);
    put_words(c->result, "options", &mount->options);
    return true;
}

static const char *syntax_label(const char *text)
{
    return strlen(text) <= 12 && *text != '-' && text_made_of(text, "._-") ? NULL
                                                                           : "up to 12 letters and digits";
}

#define MOUNT_FIELDS \
    {HOST_FIELD(struct mount_args)}, \
        {FIELD(struct mount_args, array_id), .required = true, .aliases = WORDS("device", "disk_id"), \
         .names = RESOURCE_ARRAY, .help = "An array, or a disk."}, \
    { \
        FIELD(struct mount_args, mountpoint), .required = true, .aliases = WORDS("path", "mount_point"), \
                                              .syntax = syntax_path, .names = RESOURCE_PATH, \
                                              .help = "New or empty." \
    }

const struct tool tool_filesystem_create = {
    .name = "filesystem_create",
    .summary = "Make XFS with quotas on a blank array, mount it and add it to fstab.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct mount_args, MOUNT_FIELDS,
           {FIELD(struct mount_args, label), .syntax = syntax_label, .help = "Up to 12 characters."}),
    .resolve = mount_resolve,
    .plan = create_plan,
    .run = create_run,
    .verify = mount_verify,
};

static bool mount_plan(struct call *c, void *args)
{
    struct mount_args *a = args;
    const char *old_line = get_text(c->restore, "line");

    plan_describe(c, "Mount %s on %s at %s, now and at boot.", device_label(c->arena, a), a->host->name,
                  a->folder.path);
    put_disk_identity(put_object(plan_change(c, "create", "mount", a->folder.path), "after"), a->device);
    put_text(plan_undo(c, "filesystem_unmount", "plan_undo unmounts it."), "mountpoint", a->folder.path);
    plan_require_one_unused(c, a->layout, a->device, DORMANT_IS_KEPT);
    const struct signature *found = a->device->signatures.items;
    if (a->device->signatures.count != 1 || !found->uuid || !text_made_of(found->uuid, "-") ||
        !text_in(found->type, WORDS("xfs", "ext2", "ext3", "ext4", "btrfs"))) {
        plan_block(c, "%s was not seen to hold one XFS, ext or btrfs filesystem.", a->device->path);
        return true;
    }
    a->uuid = found->uuid;
    a->fstab.after =
        with_line_added(c->arena, a->fstab.before, old_line ? old_line : fstab_line(c->arena, a, found->type));
    file_edit_plan(c, &a->fstab);
    return check_mountpoint(c, a);
}

const struct tool tool_filesystem_mount = {
    .name = "filesystem_mount",
    .summary = "Mount an existing filesystem and add it to fstab.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct mount_args, MOUNT_FIELDS),
    .resolve = mount_resolve,
    .plan = mount_plan,
    .run = mount_run,
    .verify = mount_verify,
};
