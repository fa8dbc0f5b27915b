/* Disks and arrays as the targets of a plan, under every name that they go by. */
#include "gate/protect.h"
#include "toolsets/storage/usage.h"

static void add_names(struct arena *a, struct words *names, const struct block *block)
{
    words_add(a, names, block->path);
    words_add_all(a, names, words_argv(a, &block->links));
}

/* A disk and its partitions are one thing. */
static struct words names_of_disk(struct arena *a, const struct block *block)
{
    const struct block *disk = block->disk ? block->disk : block;
    struct words names = {0};

    add_names(a, &names, disk);
    EACH (part, &disk->partitions)
        add_names(a, &names, *part);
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
        words_add_all(a, &names, words_argv(a, &array->datasets));
        return names;
    }
    words_add(a, &names, arena_printf(a, "/dev/md/%s", array->name));
    add_names(a, &names, array->block);
    return names;
}

struct target *target_disk(struct call *c, struct site *site, const struct block *block)
{
    struct arena *a = c->arena;
    struct target *target =
        target_add(c, RESOURCE_DISK, site->host, block_identity(a, block->disk ? block->disk : block));

    target->aliases = names_of_disk(a, block);
    plan_rests_on(c, arena_printf(a, "disk %s", block_identity(a, block)),
                  arena_printf(a, "%" PRId64 " %s", block->size_bytes, block->wwid ? block->wwid : ""));
    return target;
}

/* A pool may have thousands, so only one that is protected becomes a target. */
static void target_mountpoints(struct call *c, struct site *site, const struct array *pool)
{
    EACH (path, &pool->mountpoints)
        if (protect_covers(c, &(struct target){RESOURCE_PATH, site->host, *path})) {
            target_add(c, RESOURCE_PATH, site->host, *path)->bystander = true;
            return;
        }
}

void plan_require_datasets_seen(struct call *c, const struct array *array)
{
    if (array->datasets_unseen && (config_protected(c->arena, c->config, "arrays").count ||
                                   config_protected(c->arena, c->config, "paths").count))
        plan_block(c, "zfs list fails, so it is not known whether %s holds a protected dataset.", array->name);
}

struct target *target_array(struct call *c, struct site *site, const struct array *array)
{
    struct target *target = target_add(c, RESOURCE_ARRAY, site->host, array->name);

    target->aliases = names_of_array(c->arena, array);
    plan_rests_on(c, arena_printf(c->arena, "array %s", array->name), array->uuid);
    target_mountpoints(c, site, array);
    /* That list is for Proxmox's pools, but whoever writes a ZFS pool there means it to be safe. */
    if (array_is_pool(array))
        words_add(c->arena, &target->pools, array->name);
    return target;
}

static void add_with_carriers(struct site *site, struct block_list *list, struct block *block)
{
    const struct array *array = site_array_on(site, block);

    if (!block || block_list_has(list, block))
        return;
    *PUSH(site->arena, list) = block;
    add_with_carriers(site, list, block->disk);
    EACH (lower, &site->blocks.all)
        if (block_list_has(&(*lower)->holders, block))
            add_with_carriers(site, list, *lower);
    EACH (pool, &site->arrays)
        EACH (link, &block->links)
            if (array_is_pool(pool) &&
                text_starts(*link, arena_printf(site->arena, "/dev/zvol/%s/", pool->name)))
                add_with_carriers(site, list, pool->block);
    if (array)
        EACH (member, &array->members)
            add_with_carriers(site, list, member->block);
}

void target_carriers(struct call *c, struct site *site, struct block *block)
{
    struct block_list carriers = {0};

    /* They would only lengthen the plan. */
    if (!config_protected(c->arena, c->config, "disks").count &&
        !config_protected(c->arena, c->config, "pools").count &&
        !config_protected(c->arena, c->config, "arrays").count)
        return;
    add_with_carriers(site, &carriers, block);
    EACH (carrier, &carriers) {
        const struct array *array = site_array_on(site, *carrier);

        if (array)
            target_array(c, site, array)->bystander = true;
        if (*carrier != block && !(array && array_is_pool(array)))
            target_disk(c, site, *carrier)->bystander = true;
    }
}

const struct block *resolve_whole_disk(struct call *c, const struct host *host, const char *id)
{
    struct site *site = site_load(c->w, host, SITE_FILES);
    const struct block *block = site ? site_block(site, id) : NULL;

    if (!block)
        return NULL;
    target_disk(c, site, block);
    return block->disk ? block->disk : block;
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
    EACH (name, &names)
        if (protect_hides(c, kind, *name))
            return true;
    return false;
}

bool disk_is_hidden(struct call *c, const struct block *block)
{
    return any_is_hidden(c, RESOURCE_DISK, names_of_disk(c->arena, block));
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
    work_forgive(c->w);
    return true;
}

bool read_back(struct call *c, void *args, step *verify)
{
    struct failure lost = c->w->failure;

    if (lost.code != ERR_OUTCOME_UNKNOWN)
        return false;
    work_forgive(c->w);
    if (verify(c, args)) {
        note(c, "The reply to the change was lost, so its effect was read back.");
        return true;
    }
    c->w->failure = lost;
    return false;
}
