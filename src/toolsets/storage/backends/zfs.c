#include "toolsets/storage/backends/zfs.h"

#include "gate/tool/plan.h"

#define KERNEL_POOLS "/proc/spl/kstat/zfs/*/state"
#define FUSE_DAEMON "/sbin/zfs-fuse"

void zfs_want(struct survey *s, bool for_change)
{
    survey_want_names(s, WORDS(KERNEL_POOLS, "/sys/module/zfs", FUSE_DAEMON));
    survey_want_last(s, "zpool status", &(struct command){WORDS("zpool"), zfs_status_sh});
    survey_want_last(s, "zpool list", &(struct command){WORDS("zpool"), zfs_list_sh});
    if (!for_change)
        return;
    survey_want_last(s, "zpool ids", &(struct command){WORDS("zpool"), zfs_ids_sh});
    survey_want_last(s, "zfs list", &(struct command){WORDS("zfs"), zfs_datasets_sh});
}

static const char *answer(const struct layout *layout, const char *key)
{
    const struct output *said = survey_output(layout->survey, key);

    return said && said->status == 0 ? said->out.data : NULL;
}

static struct array *pool_holding(const struct layout *layout, const char *dataset)
{
    EACH (array, &layout->arrays) {
        const char *rest = array_is_pool(array) && dataset ? text_after(dataset, array->name) : NULL;

        if (rest && (!*rest || *rest == '/'))
            return array;
    }
    return NULL;
}

static void read_sizes(struct layout *layout)
{
    struct words lines = text_split(layout->arena, answer(layout, "zpool list"), "\n");

    EACH (line, &lines) {
        struct words fields = text_split(layout->arena, *line, "\t");
        struct array *pool = fields.count == 4 ? pool_holding(layout, fields.items[0]) : NULL;

        if (!pool)
            continue;
        pool->uuid = text_is(fields.items[1], "-") ? NULL : fields.items[1];
        pool->size_bytes = MAX(zfs_number(fields.items[2]), 0);
        pool->used_bytes = pool->size_bytes ? MIN(zfs_number(fields.items[3]), pool->size_bytes) : -1;
    }
}

static void add_dataset(struct layout *layout, const char *name, const char *mountpoint)
{
    struct array *pool = pool_holding(layout, name);

    if (!pool)
        return;
    words_add(layout->arena, &pool->datasets, name);
    if (*mountpoint == '/')
        words_add(layout->arena, &pool->mountpoints, mountpoint);
}

/* Only the mount table knows where a legacy dataset is, and only ZFS knows those that are not mounted. */
static void read_datasets(struct layout *layout)
{
    struct words lines = text_split(layout->arena, answer(layout, "zfs list"), "\n");
    const struct mount_table *tables[] = {&layout->mounts, &layout->boot_mounts};

    EACH (line, &lines) {
        struct words fields = text_split(layout->arena, *line, "\t");

        if (fields.count == 2)
            add_dataset(layout, fields.items[0], fields.items[1]);
    }
    for (size_t i = 0; i < COUNT(tables); i++)
        EACH (mount, tables[i])
            if (text_in(mount->type, WORDS("zfs", "fuse.zfs")))
                add_dataset(layout, mount->source, mount->path);
    EACH (array, &layout->arrays)
        array->datasets_unseen = array_is_pool(array) && !answer(layout, "zfs list");
}

bool zfs_may_run(const struct host *host, const struct survey *s)
{
    const struct output *said = survey_output(s, "zpool status");

    if (survey_paths(s, KERNEL_POOLS).count)
        return true;
    if (host->root)
        return false;
    /* Another program may have hung before its turn came. */
    return said ? said->status != 0 || said->out.length
                : survey_has(s, "/sys/module/zfs") || survey_has(s, FUSE_DAEMON);
}

bool zfs_answers(const struct layout *layout)
{
    const char *status = answer(layout, "zpool status");

    return status && *status;
}

bool zfs_read(struct layout *layout)
{
    const struct output *said = survey_output(layout->survey, "zpool status");
    size_t before = layout->arrays.count;

    if (!zfs_may_run(layout->host, layout->survey))
        return true;
    if (said && said->status == 0 && !said->out.length)
        return fail(layout->w, ERR_UNSUPPORTED,
                    "The kernel of %s has ZFS pools, and zpool is not installed there." NEXT
                    "Install ZFS's tools to see them.",
                    layout->host->name);
    if (said && said->status != 0 && !said->err.length)
        return fail(layout->w, ERR_UNAVAILABLE,
                    "zpool status on %s gave no answer." NEXT "A pool may hang: see the kernel's log.",
                    layout->host->name);
    const char *status = survey_text(layout->survey, "zpool status");
    if (!status)
        return false;
    zfs_parse_status(layout, status, answer(layout, "zpool ids"));
    if (layout->arrays.count == before && !text_starts(status, "no pools available"))
        return fail(layout->w, ERR_FAILED,
                    "What zpool status prints on %s was not understood." NEXT "Run it by hand.",
                    layout->host->name);
    read_sizes(layout);
    read_datasets(layout);
    return true;
}

bool zfs_owns_disk(const struct block *partition)
{
    const struct block_list *parts = &partition->disk->partitions;

    return partition->partition == 1 && parts->count == 2 && parts->items[1]->partition == 9 &&
           parts->items[1]->size_bytes <= 64 * (int64_t)MIB;
}

/* How many slots of a vdev that wide must work for its data to be read. */
static int64_t slots_needed(const char *vdev, int64_t width)
{
    return text_matches_any(vdev, WORDS("raidz[1-3]*", "draid[1-3]*")) ? width - (vdev[strlen("raidz")] - '0')
                                                                       : 1;
}

static void judge_copies(struct call *c, const struct array *pool, const struct member *old)
{
    int64_t width = 0, working = 0, counted = -1;

    EACH (member, &pool->members)
        if (member_is_beside(member, old) && member->slot != counted) {
            counted = member->slot;
            width++;
            working += zfs_slot_works(pool, member);
        }
    if (member_works(old) && working < width)
        plan_block(c, "%s works, and %s of %s is degraded. Replace the failed drive first.", old->name,
                   old->vdev, pool->name);
    if (working < slots_needed(old->vdev, width) && !text_is(old->use, "logs"))
        plan_block(c, "%s of %s has too few working drives to rebuild from. Bring one back first.", old->vdev,
                   pool->name);
}

/* A vdev is as large as its smallest drive, and one that is gone may have been that one. */
static void judge_size(struct call *c, const struct array *pool, const struct member *old, int64_t new_bytes)
{
    int64_t smallest = INT64_MAX;

    EACH (member, &pool->members)
        if (member_is_beside(member, old) && member->block && member->block->size_bytes)
            smallest = MIN(smallest, member->block->size_bytes);
    if (smallest == INT64_MAX || new_bytes >= smallest)
        return;
    if (old->block)
        plan_block(c, "The new drive is too small: the smallest in %s has %s.", old->vdev,
                   text_size(c->arena, smallest));
    else
        plan_warn(c, "The new drive is smaller than the others in %s (%s), so ZFS may refuse it.", old->vdev,
                  text_size(c->arena, smallest));
}

/* Without its id a drive goes by its name, and zpool takes the first member that has that name. */
static void judge_name(struct call *c, const struct array *pool, const struct member *old)
{
    size_t namesakes = 0;

    EACH (member, &pool->members)
        namesakes += text_is(member->id, old->id);
    if (namesakes > 1)
        plan_block(
            c, "Several members of %s are called %s, and `zpool status -g` did not tell them apart. Try again.",
            pool->name, old->id);
}

void zfs_judge_replacement(struct call *c, const struct array *pool, const struct member *old,
                           int64_t new_bytes)
{
    if (!member_holds_data(old)) {
        plan_block(c, "%s is among the %s of %s, and holds no data. Use zpool remove and zpool add.", old->name,
                   text_is(old->use, "cache") ? "cache devices" : "spares", pool->name);
        return;
    }
    if (old->being_replaced)
        plan_block(c, "A replacement of %s has begun already. Wait for its end, or undo it with zpool detach.",
                   old->name);
    if (array_is(pool, "data_errors"))
        plan_warn(c, "%s has damaged data, which a new drive does not bring back. `zpool status -v` names it.",
                  pool->name);
    judge_name(c, pool, old);
    judge_copies(c, pool, old);
    judge_size(c, pool, old, new_bytes);
}

static bool start(struct layout *layout, const struct array *pool, enum process process)
{
    return layout_change(layout, WORDS("zpool", process == PROCESS_CHECK ? "scrub" : "resilver", pool->name));
}

static bool stop(struct layout *layout, const struct array *pool, enum process process)
{
    return process == PROCESS_CHECK
               ? layout_change(layout, WORDS("zpool", "scrub", "-s", pool->name))
               : fail(layout->w, ERR_UNSUPPORTED, "ZFS cannot stop a resilver." NEXT "Let it end.");
}

const char *zfs_lasting_name(const struct block *block)
{
    for (const char *const *folder = WORDS("/dev/disk/by-id/", "/dev/disk/by-partuuid/", "/dev/disk/by-path/");
         *folder; folder++) {
        const char *any = NULL;

        EACH (link, &block->links) {
            if (!text_starts(*link, *folder))
                continue;
            if (block->serial && strstr(*link, block->serial))
                return *link;
            any = *link;
        }
        if (any)
            return any;
    }
    return block->path;
}

/* Never -f. ZFS keeps the old drive until the new one is whole. */
static bool replace(struct layout *layout, const struct array *pool, const struct member *old,
                    const struct block *new)
{
    return layout_change(layout, WORDS("zpool", "replace", pool->name, old->id, zfs_lasting_name(new)));
}

const struct backend zfs_backend = {
    .name = "zfs",
    .levels =
        (const struct level[]){
            {"mirror", 2}, {"raidz1", 2, 0, 1}, {"raidz2", 3, 0, 2}, {"raidz3", 4, 0, 3}, {0}},
    .arguments = WORDS("group_size", "mountpoint"),
    .scrubs = true,
    .copies_live_drives = true,
    .judge = zfs_judge_design,
    .create = zfs_create,
    .start = start,
    .stop = stop,
    .replace = replace,
};
