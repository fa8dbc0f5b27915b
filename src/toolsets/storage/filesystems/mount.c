/* filesystem_mount: a device, a share, a tmpfs, a folder or an image; what /etc/fstab names; or new options. */
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "host/revert/guard.h"
#include "host/revert/lockout.h"
#include "toolsets/storage/disks/mount_index.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/filesystems/mount_options.h"
#include "toolsets/storage/filesystems/mounting.h"
#include "toolsets/storage/storage.h"

#define FOREIGN_OPTIONS USUAL_OPTIONS ",nosuid,nodev"

struct mount_args {
    const struct host *host;
    const char *array_id, *mountpoint, *options;
    bool persist;

    struct mounting m;
    struct words wanted;         /* the options */
    const struct mounted *mount; /* what is there now */
    struct mount_table entries;
    const char *old_line; /* the entry to go by: that in /etc/fstab, or the one that an undo brings back */
    const struct mounted *entry; /* the same, read */
    const char *source, *type, *usual_options;
    bool shows_files; /* of this host, under a second name */
    struct words arguments;
};

static bool is_path_of_files(const char *source)
{
    return *source == '/' && !text_starts(source, "//") && !text_starts(source, "/dev/");
}

static bool resolve_files(struct call *c, struct mount_args *a)
{
    struct file_info file;

    if (!file_inspect(c->w, a->host, a->source, &file))
        return false;
    if (!file.exists)
        return fail(c->w, ERR_NOT_FOUND, "There is no %s on %s." NEXT "Give a device, a folder or an image.",
                    a->source, a->host->name);
    if (S_ISBLK(file.mode))
        return mounting_find_device(c, &a->m, file.path);
    a->source = file.path;
    a->type = S_ISDIR(file.mode) ? "none" : "auto";
    a->usual_options = S_ISDIR(file.mode) ? "bind,nofail" : "loop," FOREIGN_OPTIONS;
    a->shows_files = true;
    target_add(c, RESOURCE_PATH, a->host, file.path)->takes_down = true;
    return true;
}

static bool resolve_source(struct call *c, struct mount_args *a)
{
    bool is_share = text_starts(a->source, "//") || text_matches(a->source, "[!/-]*:/*");

    if (is_share || text_is(a->source, "tmpfs")) {
        a->type = !is_share ? "tmpfs" : *a->source == '/' ? "cifs" : "nfs";
        a->usual_options = is_share ? FOREIGN_OPTIONS ",_netdev" : FOREIGN_OPTIONS;
        return true;
    }
    if (is_path_of_files(a->source))
        return resolve_files(c, a);
    if (a->array_id || *a->source == '/' || strchr(a->source, '='))
        return mounting_find_device(c, &a->m, a->source);
    a->shows_files = !text_in(a->entry->type, WORDS("tmpfs", "virtiofs", "9p"));
    return true;
}

static bool only_edits_fstab(const struct call *c)
{
    return get_bool(c->restore, "stays_unmounted");
}

static bool resolve(struct call *c, void *args)
{
    struct mount_args *a = args;

    if (!mounting_load(c, a->host, a->mountpoint, &a->m))
        return false;
    const char *path = a->m.folder.path;
    a->wanted = text_split(c->arena, a->options, ",");
    a->mount = mount_table_at(&a->m.layout->mounts, path);
    a->entries = fstab_entries_at(c->arena, &a->m.fstab, path);
    a->old_line = c->restore ? get_text(c->restore, "line") : fstab_line_of(c->arena, &a->m.fstab, &a->entries);
    a->entry = parse_mounts(c->arena, a->old_line).items;
    a->source = a->array_id ? a->array_id : a->mount ? a->mount->source : a->entry ? a->entry->source : NULL;
    target_add(c, RESOURCE_PATH, a->host, path)->takes_down = !a->mount || mount_options_restrict(&a->wanted);
    if (!a->source)
        return fail(c->w, ERR_NOT_FOUND,
                    "Nothing is mounted at %s on %s, and " FSTAB " has no entry for it." NEXT
                    "Say what to mount, as array_id.",
                    path, a->host->name);
    if (a->mount && !a->array_id) {
        struct block **block = FIND(one, &a->m.layout->blocks.all, mount_is_of(a->m.layout, a->mount, *one));

        return !block || mounting_find_device(c, &a->m, (*block)->path);
    }
    return only_edits_fstab(c) || resolve_source(c, a);
}

static bool is_of_source(const struct mount_args *a, const struct mounted *mount)
{
    return a->m.device ? mount_is_of(a->m.layout, mount, a->m.device) : text_is(mount->source, a->source);
}

/* A device goes into /etc/fstab by its filesystem's UUID. */
static bool name_by_uuid(struct call *c, struct mount_args *a)
{
    const struct signature *found = a->m.device->signatures.items;

    if (a->m.device->signatures.count != 1 || !found->uuid || !text_made_of(found->uuid, "-") ||
        !text_in(found->type, WORDS("xfs", "ext2", "ext3", "ext4", "btrfs", "f2fs", "vfat", "exfat"))) {
        plan_block(c, "%s was not seen to hold one XFS, ext, btrfs, F2FS or FAT filesystem.",
                   a->m.device->path);
        return false;
    }
    a->source = arena_printf(c->arena, "UUID=%s", found->uuid);
    a->type = found->type;
    a->usual_options = text_is(found->type, "xfs") && !a->mount ? XFS_OPTIONS : USUAL_OPTIONS;
    return true;
}

static const char *options_over(struct arena *arena, const struct mount_args *a, const struct words *old)
{
    struct words merged = mount_options_merged(arena, old, &a->wanted);

    return words_join(arena, &merged, ",");
}

static const char *entry_with_options(struct arena *arena, const struct mount_args *a)
{
    struct words fields = text_split(arena, a->old_line, " \t");

    if (ALL(option, &a->wanted,
            mounted_has_option(a->entry, *option) ||
                (text_is(*option, "rw") && !mounted_has_option(a->entry, "ro"))))
        return a->old_line;
    while (fields.count < 4)
        words_add(arena, &fields, "auto");
    fields.items[3] = options_over(arena, a, &a->entry->options);
    return words_join(arena, &fields, " ");
}

/* Shows the entry that /etc/fstab is to have. `fresh` is the one for what is asked, where the old one is not.
 */
static void plan_entry(struct call *c, struct mount_args *a, const char *fresh)
{
    const char *line = c->restore || !a->persist ? a->old_line
                       : fresh                   ? fresh
                       : a->entry                ? entry_with_options(c->arena, a)
                                                 : NULL;

    if (a->entry && fresh && line == fresh)
        plan_warn(c, "This replaces the entry for %s in " FSTAB ".", a->entry->source);
    fstab_plan(c, &a->m.fstab, &a->entries, line);
}

static void plan_remount(struct call *c, struct mount_args *a, json_t *undo)
{
    const char *path = a->m.folder.path;
    struct words shown = mount_options_shown(a->m.layout, a->mount), inverse;
    json_t *change = plan_change(c, "modify", "mount", path);

    plan_describe(c, "Remount %s on %s with %s.", path, a->host->name, a->options);
    put_text(change, "before", words_join(c->arena, &shown, ","));
    put_text(change, "after", options_over(c->arena, a, &shown));
    a->arguments = words_of(
        c->arena, WORDS("--options-source=mtab", "-o", arena_printf(c->arena, "remount,%s", a->options)));
    if (mount_options_restrict(&a->wanted) && mount_is_vital(path))
        plan_block(c, "%s belongs to the system, which may not work with these options.", path);
    else if (words_have(&a->wanted, "ro") && mount_is_shared(a->m.layout, a->mount))
        plan_block(c, "This filesystem is also mounted elsewhere, and would be read-only there too.");
    if (words_have(&a->wanted, "rw") && words_have(&shown, "ro") &&
        !(a->entry && mounted_has_option(a->entry, "ro")))
        plan_warn(c, "If the kernel made it read-only after an error, it needs a check first. log_read shows "
                     "the kernel's log.");
    if (words_have(&a->wanted, "suid") || words_have(&a->wanted, "dev"))
        plan_warn(c, "Setuid programs or device files on it will then work. This can hand out root.");
    if (!mount_options_inverse(c->arena, &shown, &a->wanted, &inverse) ||
        (mount_is_vital(path) && mount_options_restrict(&inverse)))
        plan_no_undo(c, "The old options are not all known, or would harm the system.");
    else
        put_text(undo, "options", words_join(c->arena, &inverse, ","));
}

static void plan_for_mounted(struct call *c, struct mount_args *a)
{
    const char *path = a->m.folder.path, *fresh = NULL;
    struct words shown = mount_options_shown(a->m.layout, a->mount);
    json_t *undo = plan_undo(c, "filesystem_mount", "plan_undo puts the old options and entry back.");

    put_text(undo, "mountpoint", path);
    plan_rests_on(c, "mounted", a->mount->source);
    plan_describe(c, "Change the entry for %s in " FSTAB " on %s.", path, a->host->name);
    if (a->array_id && !is_of_source(a, a->mount) && !(a->entry && text_is(a->entry->source, a->source))) {
        plan_block(c, "%s is a mount point already, of %s.", path, a->mount->source);
    } else if (a->array_id && a->persist && !c->restore && !(a->entry && is_of_source(a, a->entry))) {
        if (a->m.device)
            usage_probe(a->m.layout, &(struct block_list){&a->m.device, 1});
        if (a->m.device && mount_is_shared(a->m.layout, a->mount))
            plan_block(c, "This filesystem is also mounted elsewhere, so its entry cannot be told. Write it "
                          "with file_write.");
        else if (!a->m.device || name_by_uuid(c, a))
            fresh = mounting_line(
                c->arena, &a->m, a->source, a->mount->type,
                options_over(c->arena, a, (struct words[]){text_split(c->arena, a->usual_options, ",")}));
    }
    plan_entry(c, a, fresh);
    if (mount_option_missing(&shown, &a->wanted) || !mount_options_are_flags(&a->wanted))
        plan_remount(c, a, undo);
    else if (text_is(a->m.fstab.before, a->m.fstab.after))
        plan_nothing_to_do(c, "%s is mounted at %s on %s already.", a->mount->source, path, a->host->name);
    if (a->arguments.count && !a->entry && !fresh)
        plan_warn(c, FSTAB " has no entry for it, so the options last until it is next mounted.");
}

/* The mount point's own entry is no use that stands in the way. */
static void forget_own_entries(struct mount_args *a)
{
    struct mount_table *table = &a->m.layout->boot_mounts;
    size_t kept = 0;

    EACH (entry, table)
        if (!text_is(entry->file, FSTAB) || !path_within(entry->path, a->m.folder.path))
            table->items[kept++] = *entry;
    table->count = kept;
}

static void weigh_source(struct call *c, const struct mount_args *a, const struct words *options)
{
    const char *path = a->m.folder.path;
    bool readable = !path_refusal(c->arena, c->config, path);

    if (a->shows_files && readable && !c->restore)
        plan_block(
            c, "The model may read %s, so this could show it secrets under another name. Choose another place.",
            path);
    else if (readable && !text_is(a->type, "tmpfs"))
        plan_warn(c, "The model may read what lies under %s.", path);
    if (!a->m.device && !text_in(a->type, WORDS("tmpfs", "none")) && !words_have(options, "nosuid"))
        plan_warn(
            c,
            "Whoever can write to it from elsewhere can leave a setuid program there. This can hand out root.");
    if (lockout_around_file(c->arena, path))
        guard_announce(c, a->host);
}

static bool plan_new_mount(struct call *c, struct mount_args *a)
{
    const char *path = a->m.folder.path;
    json_t *after = put_object(plan_change(c, "create", "mount", path), "after");

    put_text(plan_undo(c, "filesystem_unmount", "plan_undo unmounts it. The folder stays."), "mountpoint",
             path);
    forget_own_entries(a);
    if (a->m.device)
        put_disk_identity(after, a->m.device);
    /* The subvolumes of btrfs share a device. */
    if (a->m.device && !a->array_id &&
        (mounted_option(a->entry, "subvol") || mounted_option(a->entry, "subvolid")))
        target_carriers(c, a->m.layout, &(struct block_list){&a->m.device, 1});
    else if (a->m.device)
        plan_require_one_unused(c, a->m.layout, a->m.device, DORMANT_IS_KEPT);
    bool by_entry = a->entry && (!a->array_id || is_of_source(a, a->entry));
    plan_describe(c, "Mount %s on %s at %s%s.", a->m.device ? mounting_label(c->arena, &a->m) : a->source,
                  a->host->name, path,
                  by_entry                    ? ", as " FSTAB " says"
                  : a->persist && !c->restore ? ", now and at boot"
                                              : ", until the next boot");
    if (!by_entry && a->m.device && !name_by_uuid(c, a))
        return true;
    struct words usual = by_entry ? a->entry->options : text_split(c->arena, a->usual_options, ","),
                 options = mount_options_merged(c->arena, &usual, &a->wanted);
    const char *joined = words_join(c->arena, &options, ",");
    put_text(after, "source", by_entry ? a->entry->source : a->source);
    put_text(after, "options", joined);
    plan_entry(c, a, by_entry ? NULL : mounting_line(c->arena, &a->m, a->source, a->type, joined));
    if (!by_entry && (c->restore || !a->persist))
        a->arguments = words_of(c->arena, WORDS("-t", a->type, "-o", joined, "--source", a->source));
    else if (by_entry && a->options)
        a->arguments = words_of(c->arena, WORDS("-o", a->options));
    weigh_source(c, a, &options);
    return mounting_check_folder(c, &a->m, a->entry || c->restore);
}

static bool plan(struct call *c, void *args)
{
    struct mount_args *a = args;

    if (a->mount) {
        plan_for_mounted(c, a);
        return true;
    }
    if (!only_edits_fstab(c))
        return plan_new_mount(c, a);
    plan_describe(c, "Put the entry for %s back into " FSTAB " on %s.", a->m.folder.path, a->host->name);
    put_text(plan_undo(c, "filesystem_unmount", "plan_undo takes it out."), "mountpoint", a->m.folder.path);
    plan_entry(c, a, NULL);
    return true;
}

static bool run(struct call *c, void *args)
{
    const struct mount_args *a = args;
    const char *path = a->m.folder.path;
    struct guard guard = {a->host, words_of(c->arena, WORDS(a->m.fstab.file.path))};

    if (only_edits_fstab(c) && !a->mount)
        return file_edit_save(c->w, &a->m.fstab) &&
               host_must(c->w, a->host, &(struct command){WORDS(path), filesystem_reload_sh, .changes = true},
                         NULL);
    if (a->mount || !a->host->ssh || !lockout_around_file(c->arena, path))
        return mounting_run(c, &a->m, &a->arguments);
    /* Our own session may be what keeps it busy. */
    words_addf(c->arena, &guard.then, "! mountpoint -q %s || umount --lazy %s", shell_word(c->arena, path),
               shell_word(c->arena, path));
    words_add(c->arena, &guard.then, filesystem_reload_sh);
    return guard_arm(c->w, &guard) && guard_settle(c, &guard, mounting_run(c, &a->m, &a->arguments), a->host);
}

static bool verify(struct call *c, void *args)
{
    const struct mount_args *a = args;
    struct file_edit now;
    struct words shown;

    if (!file_edit_load(c->w, a->host, FSTAB, &now))
        return false;
    if (!text_is(now.before, a->m.fstab.after))
        return fail(c->w, ERR_FAILED, FSTAB " on %s is not as it was written." NEXT "Read it with file_read.",
                    a->host->name);
    if (only_edits_fstab(c) && !a->mount) {
        say(c, FSTAB " names %s again.", a->m.folder.path);
        return true;
    }
    if (!mounting_verify(c, &a->m, &shown))
        return false;
    const char *missing = mount_option_missing(&shown, &a->wanted);
    return !missing ||
           fail(c->w, ERR_FAILED, "%s is mounted, but not with %s." NEXT "log_read shows the kernel's log.",
                a->m.folder.path, missing);
}

const struct tool tool_filesystem_mount = {
    .name = "filesystem_mount",
    .summary = "Mount or remount, and add it to fstab.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    PARAMS(struct mount_args, {HOST_FIELD(struct mount_args)},
           {FIELD(struct mount_args, array_id), .operand = true,
            .aliases = WORDS("device", "disk_id", "source"), .names = RESOURCE_ARRAY,
            .help = "Any source: device, UUID=, host:/x, tmpfs. Default: fstab's."},
           {MOUNTPOINT_FIELD(struct mount_args)},
           {FIELD(struct mount_args, options), .syntax = syntax_mount_options, .help = "As for -o."},
           {PERSIST_FIELD(struct mount_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
