#include "base/formats/path.h"
#include "host/files/file_edit.h"
#include "toolsets/storage/disks/mount_index.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

struct unmount_args {
    const struct host *host;
    const char *mountpoint;
    struct layout *layout;
    const char *path;
    const struct mounted *mount; /* NULL when only fstab names it */
    struct block *device;
    struct file_edit fstab;
};

static bool unmount_resolve(struct call *c, void *args)
{
    struct unmount_args *a = args;
    struct file_info folder;

    if (!(a->layout = layout_load(c->w, a->host, LAYOUT_ARRAYS)) ||
        !file_inspect(c->w, a->host, a->mountpoint, &folder))
        return false;
    a->path = folder.path;
    a->mount = mount_table_at(&a->layout->mounts, a->path);
    if (!a->mount && !mount_table_at(&a->layout->boot_mounts, a->path))
        return fail(c->w, ERR_NOT_FOUND,
                    "Nothing is mounted at %s on %s." NEXT "disk_list shows what is mounted.", a->path,
                    a->host->name);
    target_add(c, RESOURCE_PATH, a->host, a->path)->takes_down = true;
    EACH (block, &a->layout->blocks.all)
        if (a->mount && mount_is_of(a->layout, a->mount, *block))
            a->device = *block;
    if (a->device && a->device->array)
        target_array(c, a->layout, a->device->array);
    else if (a->device)
        target_disk(c, a->layout, a->device);
    return file_edit_admit(c, a->host, "/etc/fstab", &a->fstab);
}

static void block_for_exports(struct call *c, const struct unmount_args *a)
{
    const struct export_lines *tables[] = {&a->layout->exports, &a->layout->live_exports};
    struct word_set paths = {0};

    if (a->layout->exports_gap)
        plan_block(c, "%s cannot be read, so it is not known what is exported.", a->layout->exports_gap);
    for (size_t i = 0; i < COUNT(tables); i++)
        EACH (line, tables[i])
            if (path_within(line->path, a->path))
                set_add(c->arena, &paths, line->path);
    if (paths.words.count)
        plan_block(c, "It holds the NFS export %.1000s. Remove that with share_delete.",
                   words_join(c->arena, &paths.words, ", "));
}

static void find_blockers(struct call *c, const struct unmount_args *a)
{
    struct words below = {0};

    if (!a->layout->mounts.count)
        plan_block(c, "The mount table cannot be read, so it is not known what is mounted.");
    if (text_in(a->path, WORDS("/", "/var", "/var/log", "/var/lib", "/home", "/tmp", "/root")) ||
        path_covered_by(a->path, SYSTEM_FOLDERS))
        plan_block(c, "%s belongs to the system.", a->path);
    else if (a->mount && !a->device)
        plan_block(c, "%s is not on a disk or an array of this host.", a->path);
    block_for_exports(c, a);
    EACH (mount, &a->layout->mounts)
        if (a->path[1] && path_within(mount->path, a->path) && !text_is(mount->path, a->path))
            words_add(c->arena, &below, mount->path);
    if (below.count)
        plan_block(c, "%.1000s is mounted below it.", words_join(c->arena, &below, ", "));
    EACH (mount, &a->layout->boot_mounts)
        if (text_is(mount->path, a->path) && !text_is(mount->file, "/etc/fstab"))
            plan_warn(c, "%s mounts it again at boot.", mount->file);
}

/* Gives the first of the lines that went, or NULL. */
static const char *take_out_of_fstab(struct arena *a, struct file_edit *fstab, const char *path)
{
    struct mount_table lines = {0};
    struct buf kept = {a};
    const char *first = NULL;
    size_t done = 0;

    mount_table_add_fstab(a, &lines, NULL, fstab->before);
    EACH (line, &lines) {
        if (!text_is(line->path, path))
            continue;
        first = first ? first : text_trim(a, arena_strndup(a, fstab->before + line->at, line->length));
        buf_append(&kept, fstab->before + done, line->at - done);
        done = line->at + line->length;
    }
    if (first)
        fstab->after = arena_printf(a, "%s%s", buf_text(&kept), fstab->before + done);
    return first;
}

static bool unmount_plan(struct call *c, void *args)
{
    struct unmount_args *a = args;

    plan_describe(c, "Unmount %s on %s and take it out of /etc/fstab. Its data stays.", a->path, a->host->name);
    put_text(plan_change(c, "delete", "mount", a->path), "before", a->mount ? a->mount->source : NULL);
    const char *removed = take_out_of_fstab(c->arena, &a->fstab, a->path);
    file_edit_plan(c, &a->fstab);
    plan_rests_on(c, "fstab", removed);
    find_blockers(c, a);
    if (!a->device || !removed) {
        plan_no_undo(c, "filesystem_mount mounts it again.");
        return true;
    }
    json_t *undo =
        plan_undo(c, "filesystem_mount", "plan_undo mounts it again, with its old line in /etc/fstab.");
    put_text(undo, "array_id", a->device->array ? a->device->array->name : block_identity(c->arena, a->device));
    put_text(undo, "mountpoint", a->path);
    put_text(plan_save(c), "line", removed);
    return true;
}

static bool unmount_run(struct call *c, void *args)
{
    const struct unmount_args *a = args;
    struct command command = {WORDS(a->path), filesystem_unmount_sh, .changes = true, .timeout_ms = 600000};

    if (a->mount && !host_must(c->w, a->host, &command, NULL))
        return false;
    command.script = filesystem_reload_sh;
    return (file_edit_save(c->w, &a->fstab) && host_must(c->w, a->host, &command, NULL)) ||
           fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s is unmounted, but may be mounted again at boot. %s" NEXT "Look at /etc/fstab.", a->path,
                c->w->failure.message);
}

static bool unmount_verify(struct call *c, void *args)
{
    const struct unmount_args *a = args;
    const struct layout *layout = layout_load(c->w, a->host, LAYOUT_FILES);

    if (!layout)
        return false;
    if (mount_table_at(&layout->mounts, a->path))
        return fail(c->w, ERR_FAILED,
                    "Something is still mounted at %s." NEXT "It had more than one mount; look again.",
                    a->path);
    say(c, "Unmounted %s.", a->path);
    put_text(c->result, "mountpoint", a->path);
    return true;
}

const struct tool tool_filesystem_unmount = {
    .name = "filesystem_unmount",
    .summary = "Unmount a filesystem and take it out of fstab.",
    .example = "{\"host\":\"local\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct unmount_args, {HOST_FIELD(struct unmount_args)},
           {FIELD(struct unmount_args, mountpoint), .required = true, .aliases = WORDS("path", "mount_point"),
            .syntax = syntax_path, .names = RESOURCE_PATH, .help = "Absolute."}),
    .resolve = unmount_resolve,
    .plan = unmount_plan,
    .run = unmount_run,
    .verify = unmount_verify,
};
