/* A new pool. zpool is never forced, so what it would refuse is refused in the plan. */
#include "base/formats/path.h"
#include "gate/tool/plan.h"
#include "toolsets/storage/backends/zfs.h"
#include "transport/files/files.h"

#define SMALLEST_DRIVE (64 * (int64_t)MIB)
#define SIZE_TOLERANCE (16 * (int64_t)MIB)

static size_t width_of(const struct array_design *design)
{
    return design->group_size ? (size_t)design->group_size : design->drives.count;
}

static void judge_drives(struct call *c, const struct array_design *design)
{
    size_t width = width_of(design);

    for (size_t i = 0; i < design->drives.count; i++) {
        const struct block *drive = design->drives.items[i], *first = design->drives.items[i - i % width];

        if (drive->size_bytes < SMALLEST_DRIVE)
            plan_block(c, "%s is too small: ZFS needs 64 MiB.", drive->path);
        if (llabs(drive->size_bytes - first->size_bytes) > SIZE_TOLERANCE)
            plan_block(c, "ZFS does not join %s and %s, whose sizes differ. Give partitions of one size.",
                       first->path, drive->path);
        if (zfs_lasting_name(drive) == drive->path)
            plan_warn(c, "%s has no name under /dev/disk, so the pool will know it by a name that may change.",
                      drive->path);
    }
}

void zfs_judge_design(struct call *c, const struct array_design *design)
{
    const struct level *level = level_named(&zfs_backend, design->level);
    size_t width = width_of(design);

    if (!isalpha((unsigned char)*design->name) ||
        text_matches_any(design->name, WORDS("mirror*", "raidz*", "draid*", "spare*", "log")))
        plan_block(c, "A pool's name starts with a letter, is not log, and does not start with mirror, raidz, "
                      "draid or spare.");
    if (design->drives.count % width)
        plan_block(c, "%zu drives do not make whole groups of %zu.", design->drives.count, width);
    if (design->group_size && design->group_size < level->min_drives)
        plan_block(c, "Level %s needs a group_size of at least %" PRId64 ".", level->name, level->min_drives);
    if (!level->parity && width > 3)
        plan_warn(c, "All %zu drives of a mirror hold the same data. group_size: 2 stripes over pairs.", width);
    judge_drives(c, design);
}

bool zfs_plan_mountpoint(struct call *c, const struct layout *layout, struct array_design *design)
{
    const char *asked = design->mountpoint ? design->mountpoint : path_join(c->arena, "/", design->name);
    struct survey *s = survey_new(c->w, layout->host);
    struct file_info folder;

    if (!file_inspect(c->w, layout->host, asked, &folder))
        return false;
    design->mountpoint = folder.path;
    target_add(c, RESOURCE_PATH, layout->host, folder.path)->takes_down = true;
    plan_rests_on(c, "mountpoint", folder.path);
    const char *glob = path_as_glob(c->arena, folder.path), *const *inside =
                                                                WORDS(path_join(c->arena, glob, "*"),
                                                                      path_join(c->arena, glob, ".[!.]*"));
    survey_want_names(s, inside);
    if (!survey_take(s, 0))
        return false;
    bool taken = folder.obstacle || (folder.exists && !S_ISDIR(folder.mode)) ||
                 survey_paths(s, "%s", inside[0]).count || survey_paths(s, "%s", inside[1]).count ||
                 ANY(mount, &layout->mounts, path_within(mount->path, folder.path)) ||
                 ANY(mount, &layout->boot_mounts, path_within(mount->path, folder.path));
    if (taken)
        plan_block(c, "%s is in use or not empty, and the pool would cover it. Give another mountpoint.",
                   folder.path);
    return true;
}

/* Many drives with 4 KiB sectors claim 512 bytes, and a vdev keeps its ashift for life. */
static int ashift_for(const struct array_design *design)
{
    return ANY(drive, &design->drives, (*drive)->physical_block_size > 4096) ? 13 : 12;
}

bool zfs_create(struct layout *layout, const struct array_design *design)
{
    struct arena *a = layout->arena;
    struct words argv =
        words_of(a, WORDS("zpool", "create", "-o", arena_printf(a, "ashift=%d", ashift_for(design)), "-m",
                          design->mountpoint, design->name));

    for (size_t i = 0; i < design->drives.count; i++) {
        if (i % width_of(design) == 0)
            words_add(a, &argv, design->level);
        words_add(a, &argv, zfs_lasting_name(design->drives.items[i]));
    }
    return layout_change(layout, words_argv(a, &argv));
}
