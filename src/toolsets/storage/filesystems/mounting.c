#include "toolsets/storage/filesystems/mounting.h"

#include "base/formats/octal.h"
#include "base/formats/path.h"
#include "toolsets/storage/disks/mount_index.h"

#define MOUNT_MS 600000

bool mounting_load(struct call *c, const struct host *host, const char *mountpoint, struct mounting *ret)
{
    *ret = (struct mounting){host, layout_load_arrays(c->w, host, LAYOUT_ALL | LAYOUT_DATASETS)};
    return ret->layout && file_inspect(c->w, host, mountpoint, &ret->folder) &&
           file_edit_admit(c, host, FSTAB, &ret->fstab);
}

static bool fail_without_device(struct call *c, const struct mounting *m, const char *id)
{
    struct words idle = {0};

    EACH (block, &m->layout->blocks.all) {
        const char **link = FIND(one, &(*block)->links, text_starts(*one, "/dev/disk/by-uuid/"));

        if (link && !(*block)->holders.count && idle.count < 10 &&
            !ANY(mount, &m->layout->mounts, mount_is_of(m->layout, mount, *block)) &&
            !disk_is_hidden(c, *block))
            words_addf(c->arena, &idle, "%s (UUID=%s)", (*block)->path, path_name(*link));
    }
    return fail(c->w, ERR_NOT_FOUND, "%s has no array or disk %s." NEXT "%s%s.", m->host->name, id,
                idle.count ? "These hold data and are not mounted: " : "`lsblk -f` shows its disks",
                words_join(c->arena, &idle, ", "));
}

bool mounting_find_device(struct call *c, struct mounting *m, const char *id)
{
    struct block **tagged =
        FIND(block, &m->layout->blocks.all,
             text_matches(id, "[A-Z]*=*") && mount_is_of(m->layout, &(struct mounted){id}, *block));

    id = tagged ? (*tagged)->path : id;
    if (!(m->array = layout_array(m->layout, id)) && c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(c->w);
    if (m->array && !array_refuse_pool(c->w, m->array, "zfs create` or `zfs mount"))
        return false;
    if (!(m->device = m->array ? m->array->block : layout_block(m->layout, id)))
        return c->w->failure.code == ERR_NOT_FOUND && fail_without_device(c, m, id);
    if (m->array)
        target_array(c, m->layout, m->array);
    else
        target_disk(c, m->layout, m->device);
    return true;
}

const char *mounting_label(struct arena *a, const struct mounting *m)
{
    return m->array ? arena_printf(a, "the array %s (%s)", m->array->name, text_size(a, m->array->size_bytes))
                    : block_label(a, m->device);
}

static void block_for_mounts(struct call *c, const struct mount_table *table, const char *path)
{
    const struct mounted *mount = FIND(one, table, path[1] && path_within(one->path, path));

    if (mount)
        plan_block(c, "%s is a mount point already%s%s.", mount->path, mount->file ? ", in " : "",
                   mount->file ? mount->file : "");
}

bool mounting_check_folder(struct call *c, const struct mounting *m, bool is_usual)
{
    const char *path = m->folder.path, *glob = path_as_glob(c->arena, path);
    struct survey *s = survey_new(c->w, m->host);

    if (!path[1] || (path_covered_by(path, SYSTEM_FOLDERS) && !(is_usual && path_within(path, "/boot"))))
        plan_block(c, "%s belongs to the system.", path);
    block_for_mounts(c, &m->layout->mounts, path);
    block_for_mounts(c, &m->layout->boot_mounts, path);
    survey_want_names(s, WORDS(path_join(c->arena, glob, "*"), path_join(c->arena, glob, ".[!.]*"),
                               path_join(c->arena, glob, "..?*")));
    if (!survey_take(s, 0))
        return false;
    bool has_files = survey_paths(s, "%s/*", glob).count;
    if (m->folder.obstacle || (m->folder.exists && !S_ISDIR(m->folder.mode)) || (has_files && !is_usual))
        plan_block(c, "%s is not an empty folder, and a mount would hide what is there.", path);
    else if (has_files)
        plan_warn(c, "%s holds files, which the mount will hide. They stay on the filesystem beneath.", path);
    if (m->array && array_is_down(m->array))
        plan_block(c, "The array %s is offline.", m->array->name);
    return true;
}

const char *mounting_line(struct arena *a, const struct mounting *m, const char *source, const char *type,
                          const char *options)
{
    return arena_printf(a, "%s %s %s %s 0 %d", octal_encode(a, source), octal_encode(a, m->folder.path), type,
                        options, m->device && !text_is(type, "xfs") ? 2 : 0);
}

bool mounting_run(struct call *c, const struct mounting *m, const struct words *arguments)
{
    struct words argv = words_of(c->arena, WORDS(m->folder.path));

    words_extend(c->arena, &argv, arguments);
    if (!file_edit_save(c->w, &m->fstab))
        return false;
    if (host_must(c->w, m->host,
                  &(struct command){words_argv(c->arena, &argv), filesystem_mount_sh, .changes = true,
                                    .timeout_ms = MOUNT_MS, .name = "mount"},
                  NULL))
        return true;
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN || text_is(m->fstab.before, m->fstab.after))
        return false;
    bool restored = file_edit_put_back(c->w, &m->fstab);
    return fail(c->w, restored ? ERR_FAILED : ERR_OUTCOME_UNKNOWN,
                "The filesystem did not mount, and /etc/fstab %s. %s" NEXT
                "Remove that cause, then use filesystem_mount.",
                restored ? "was put back" : "may still name it", c->w->failure.message);
}

struct words mount_options_shown(const struct layout *layout, const struct mounted *mount)
{
    struct mount_table table = parse_mounts(layout->arena, survey_file(layout->survey, "/proc/mounts"));
    const struct mounted *same = mount_table_at(&table, mount->path);

    return (same ? same : mount)->options;
}

bool mounting_verify(struct call *c, const struct mounting *m, struct words *ret)
{
    struct layout *layout = layout_load(c->w, m->host, LAYOUT_FILES);

    if (!layout)
        return false;
    const struct mounted *mount = mount_table_at(&layout->mounts, m->folder.path);
    if (!mount ||
        (m->device && !mount_is_of(layout, mount, blocks_ensure(c->arena, &layout->blocks, m->device->path))))
        return fail(c->w, ERR_FAILED,
                    "%s is not mounted at %s." NEXT "Look at /etc/fstab and the kernel's log.",
                    m->device ? m->device->path : "It", m->folder.path);
    const char *source = m->device ? m->device->path : mount->source;
    const struct mounted *entry = mount_table_at(&layout->boot_mounts, mount->path);
    bool at_boot = entry && !mounted_has_option(entry, "noauto");
    *ret = mount_options_shown(layout, mount);
    say(c, "%s is mounted at %s%s.", source, mount->path, at_boot ? ", now and at boot" : "");
    put_text(c->result, "device", source);
    put_text(c->result, "mountpoint", mount->path);
    put_text(c->result, "type", mount->type);
    put_text(c->result, "uuid", entry ? text_after(entry->source, "UUID=") : NULL);
    put_words(c->result, "options", ret);
    return true;
}

bool mount_is_shared(const struct layout *layout, const struct mounted *mount)
{
    return ANY(other, &layout->mounts,
               mount->number && text_is(other->number, mount->number) && !text_is(other->path, mount->path));
}

bool mount_is_vital(const char *path)
{
    return text_in(path, WORDS("/", "/var", "/var/log", "/var/lib", "/home", "/tmp", "/root")) ||
           path_covered_by(path, SYSTEM_FOLDERS);
}
