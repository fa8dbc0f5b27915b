#include "base/formats/path.h"
#include "host/revert/guard.h"
#include "host/revert/lockout.h"
#include "toolsets/storage/disks/mount_index.h"
#include "toolsets/storage/filesystems/mounting.h"
#include "toolsets/storage/storage.h"

struct unmount_args {
    const struct host *host;
    const char *mountpoint;
    bool persist;
    struct layout *layout;
    const char *path;
    const struct mounted *mount; /* NULL when only fstab names it */
    struct block *device;
    struct file_edit fstab;
    const char *old_line;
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
                    "Nothing is mounted at %s on %s." NEXT "`findmnt` shows what is mounted.", a->path,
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
    if (mount_is_vital(a->path))
        plan_block(c, "%s belongs to the system.", a->path);
    else if (a->mount && !a->device &&
             !text_matches_any(a->mount->type,
                               WORDS("nfs*", "cifs", "smb3", "tmpfs", "fuse.sshfs", "virtiofs")))
        plan_block(c, "%s is %s, and not a disk, a share or a tmpfs. Leave it to what mounted it.", a->path,
                   a->mount->type);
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

static void warn_of_users(struct call *c, const struct unmount_args *a)
{
    struct work aside = work_beside(c->w, c->arena);
    struct output said;

    if (!host_must(&aside, a->host,
                   &(struct command){WORDS(path_as_glob(c->arena, a->path)), filesystem_users_sh}, &said))
        return;
    struct words users = text_split(c->arena, said.out.data, "\n");
    if (users.count)
        plan_mention(c, "It cannot be unmounted while these use it: %s.", words_join(c->arena, &users, ", "));
}

/* Without an entry, what the kernel shows must be enough to mount it again. */
static bool can_mount_again(const struct unmount_args *a)
{
    return a->device ? !mount_is_shared(a->layout, a->mount) && !text_starts(a->device->path, "/dev/loop")
                     : text_starts(a->mount->type, "nfs");
}

static void plan_inverse(struct call *c, const struct unmount_args *a, json_t *undo)
{
    struct words shown = a->mount ? mount_options_shown(a->layout, a->mount) : (struct words){0}, kept = {0};

    put_text(undo, "mountpoint", a->path);
    put_bool(plan_save(c), "stays_unmounted", !a->mount);
    if (!a->mount)
        return;
    if (text_is(a->mount->type, "tmpfs") && !mount_is_shared(a->layout, a->mount)) {
        plan_destroys(c);
        plan_warn(c, "A tmpfs loses its files when it is unmounted.");
    }
    if (!can_mount_again(a)) {
        if (!a->old_line)
            plan_no_undo(c, "It has no entry in " FSTAB " that tells how it was mounted.");
        return;
    }
    put_text(undo, "array_id",
             !a->device         ? a->mount->source
             : a->device->array ? a->device->array->name
                                : block_identity(c->arena, a->device));
    EACH (option, &shown)
        if (!text_matches_any(*option, WORDS("seclabel", "noquota", "*addr=*")))
            words_add(c->arena, &kept, *option);
    if (!a->old_line && kept.count)
        put_text(undo, "options", words_join(c->arena, &kept, ","));
}

static bool unmount_plan(struct call *c, void *args)
{
    struct unmount_args *a = args;
    struct mount_table entries = fstab_entries_at(c->arena, &a->fstab, a->path);
    json_t *undo =
        plan_undo(c, "filesystem_mount", "plan_undo makes the mount and its line in /etc/fstab as they were.");

    a->old_line = fstab_line_of(c->arena, &a->fstab, &entries);
    const char *line = c->restore ? get_text(c->restore, "line") : a->persist ? NULL : a->old_line;
    plan_describe(c, "Unmount %s on %s%s.%s", a->path, a->host->name,
                  a->old_line && !line ? " and take it out of /etc/fstab" : "",
                  a->device ? " Its data stays." : "");
    put_text(plan_change(c, "delete", "mount", a->path), "before", a->mount ? a->mount->source : NULL);
    fstab_plan(c, &a->fstab, &entries, line);
    find_blockers(c, a);
    plan_inverse(c, a, undo);
    if (a->mount)
        warn_of_users(c, a);
    else if (text_is(a->fstab.before, a->fstab.after))
        plan_nothing_to_do(c, "Nothing is mounted at %s on %s.", a->path, a->host->name);
    if (a->mount && lockout_around_file(c->arena, a->path)) {
        guard_announce(c, a->host);
        if (!a->old_line && !can_mount_again(a))
            plan_block(c, "Logins may rest on %s, and no revert could mount it again.", a->path);
    }
    return true;
}

static bool unmount(struct call *c, const struct unmount_args *a)
{
    struct command command = {WORDS(a->path), filesystem_unmount_sh, .changes = true, .timeout_ms = 600000,
                              .name = "umount"};

    if (a->mount && !host_must(c->w, a->host, &command, NULL))
        return false;
    command.script = filesystem_reload_sh;
    return text_is(a->fstab.before, a->fstab.after) ||
           (file_edit_save(c->w, &a->fstab) && host_must(c->w, a->host, &command, NULL)) ||
           fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s is unmounted, but may be mounted again at boot. %s" NEXT "Look at /etc/fstab.", a->path,
                c->w->failure.message);
}

static bool unmount_run(struct call *c, void *args)
{
    const struct unmount_args *a = args;
    struct guard guard = {a->host, words_of(c->arena, WORDS(a->fstab.file.path))};

    if (!a->mount || !a->host->ssh || !lockout_around_file(c->arena, a->path))
        return unmount(c, a);
    words_add(c->arena, &guard.then,
              shell_call(c->arena, filesystem_mount_sh,
                         a->old_line ? WORDS(a->path) : WORDS(a->path, "--source", a->mount->source)));
    return guard_arm(c->w, &guard) && guard_settle(c, &guard, unmount(c, a), a->host);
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
    .summary = "Unmount, and take it out of fstab.",
    .example = "{\"host\":\"local\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct unmount_args, {HOST_FIELD(struct unmount_args)}, {MOUNTPOINT_FIELD(struct unmount_args)},
           {PERSIST_FIELD(struct unmount_args)}),
    .resolve = unmount_resolve,
    .plan = unmount_plan,
    .run = unmount_run,
    .verify = unmount_verify,
};
