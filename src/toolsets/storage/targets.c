#include "toolsets/storage/targets.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"

#define ZVOL_FOLDER "/dev/zvol/"

static void add_names(struct arena *a, struct words *names, const struct block *block)
{
    words_add(a, names, block->path);
    words_extend(a, names, &block->links);
}

/* A disk and its partitions are one thing, by whichever cable they are reached. */
static struct words names_of_disk(struct arena *a, const struct block *block)
{
    const struct block *disk = block_whole(block);
    struct block_list paths = block_paths(a, disk);
    struct words names = {0};

    EACH (path, &paths) {
        add_names(a, &names, *path);
        EACH (part, &(*path)->partitions)
            add_names(a, &names, *part);
    }
    if (disk->serial)
        words_add(a, &names, disk->serial);
    if (disk->wwid)
        words_add(a, &names, disk->wwid);
    return names;
}

static struct words names_of_array(struct arena *a, const struct array *array)
{
    struct words names = words_of(a, WORDS(array->name, array->uuid));

    if (array_is_pool(array)) {
        words_extend(a, &names, &array->datasets);
        return names;
    }
    words_addf(a, &names, "/dev/md/%s", array->name);
    add_names(a, &names, array->block);
    return names;
}

struct target *target_disk(struct call *c, struct layout *layout, const struct block *block)
{
    struct arena *a = c->arena;
    struct target *target = target_add(c, RESOURCE_DISK, layout->host, block_identity(a, block_whole(block)));

    target->aliases = names_of_disk(a, block);
    plan_rests_on(c, arena_printf(a, "disk %s", block_identity(a, block)),
                  arena_printf(a, "%" PRId64 " %s", block->size_bytes, block->wwid ? block->wwid : ""));
    return target;
}

bool target_if_protected(struct call *c, const struct host *host, const char *path, bool takes_down)
{
    return target_add_candidate(c, (struct target){RESOURCE_PATH, host, path, .takes_down = takes_down});
}

void plan_require_datasets_seen(struct call *c, const struct array *array)
{
    if (array->datasets_unseen &&
        (protection_covers_any(c, RESOURCE_ARRAY) || protection_covers_any(c, RESOURCE_PATH)))
        plan_block(c, "zfs list fails, so it is not known whether %s holds a protected dataset.", array->name);
}

struct target *target_array(struct call *c, struct layout *layout, const struct array *array)
{
    struct target *target = target_add(c, RESOURCE_ARRAY, layout->host, array->name);

    target->aliases = names_of_array(c->arena, array);
    plan_rests_on(c, arena_printf(c->arena, "array %s", array->name), array->uuid);
    EACH (path, &array->mountpoints)
        if (target_if_protected(c, layout->host, *path, false))
            break;
    /* That list is for Proxmox's pools, but whoever writes a ZFS pool there means it to be safe. */
    if (array_is_pool(array))
        words_add(c->arena, &target->pools, array->name);
    return target;
}

/* A ZFS volume without a link may be in any pool. */
static bool may_be_volume_of(const struct block *block, const struct array *pool)
{
    EACH (link, &block->links)
        if (text_starts(*link, ZVOL_FOLDER))
            return path_within(*link + strlen(ZVOL_FOLDER), pool->name);
    return true;
}

static void add_carriers(struct layout *layout, struct block_set *set, const struct block *block)
{
    block_set_add(layout->arena, set, block->disk);
    block_set_add_all(layout->arena, set, &block->beneath);
    if (block->array)
        EACH (member, &block->array->members)
            block_set_add(layout->arena, set, member->block);
    if (!block->disk && text_matches(block->path, "/dev/zd[0-9]*"))
        EACH (array, &layout->arrays)
            if (array_is_pool(array) && may_be_volume_of(block, array))
                block_set_add(layout->arena, set, array->block);
}

void target_carriers(struct call *c, struct layout *layout, const struct block_list *list)
{
    bool any_protected = protection_covers_any(c, RESOURCE_DISK) || protection_covers_any(c, RESOURCE_ARRAY) ||
                         protection_covers_any(c, RESOURCE_PATH);
    struct block_set found = {0};

    block_set_add_all(c->arena, &found, list);
    size_t named = found.list.count;
    for (size_t i = 0; i < found.list.count; i++) {
        const struct block *block = found.list.items[i];
        const struct array *array = block->array;

        add_carriers(layout, &found, block);
        if (!block->disk && text_starts(block->backing_file, "/"))
            target_add(c, RESOURCE_PATH, layout->host, block->backing_file)->affected_only = true;
        /* The others would only lengthen the plan. */
        if (!any_protected)
            continue;
        if (array) {
            target_array(c, layout, array)->affected_only = true;
            plan_require_datasets_seen(c, array);
        }
        if (i >= named && !(array && array_is_pool(array)))
            target_disk(c, layout, block)->affected_only = true;
    }
}

const struct block *resolve_whole_disk(struct call *c, const struct host *host, const char *id)
{
    struct layout *layout = layout_load(c->w, host, LAYOUT_FILES);
    const struct block *block = layout ? layout_block(layout, id) : NULL;

    if (!block)
        return NULL;
    target_disk(c, layout, block);
    return block_whole(block);
}

void put_disk_identity(json_t *row, const struct block *block)
{
    put_text(row, "path", block->path);
    put_text_or_null(row, "model", block->model);
    put_text_or_null(row, "serial", block->serial);
    put_int(row, "size_bytes", block->size_bytes);
}

static bool any_is_hidden(struct call *c, enum resource kind, struct words names)
{
    return ANY(name, &names, name_is_hidden(c, kind, *name));
}

bool disk_is_hidden(struct call *c, const struct block *block)
{
    return protection_hides_reads(c) && any_is_hidden(c, RESOURCE_DISK, names_of_disk(c->arena, block));
}

bool array_is_hidden(struct call *c, const struct array *array)
{
    return any_is_hidden(c, RESOURCE_ARRAY, names_of_array(c->arena, array)) ||
           any_is_hidden(c, RESOURCE_PATH, array->mountpoints);
}

bool plan_block_if_missing(struct call *c)
{
    if (c->w->failure.code != ERR_NOT_FOUND)
        return false;
    plan_block(c, "%s %s", c->w->failure.message, c->w->failure.hint);
    work_clear_error(c->w);
    return true;
}

bool read_back(struct call *c, void *args, step *verify)
{
    struct failure lost = c->w->failure;

    if (lost.code != ERR_OUTCOME_UNKNOWN)
        return false;
    work_clear_error(c->w);
    if (verify(c, args)) {
        note(c, "The reply to the change was lost, so its effect was read back.");
        return true;
    }
    c->w->failure = lost;
    return false;
}
