#include "gate/tool/plan.h"
#include "toolsets/storage/backends/xiraid.h"

static void judge_syndromes(struct call *c, const struct array_design *design)
{
    int64_t drives = (int64_t)design->drives.count;

    if (!design->synd_cnt)
        plan_block(c, "Level N+M needs synd_cnt.");
    else if (design->synd_cnt * 2 > drives || drives > 64)
        plan_block(c, "Level N+M takes at most 64 drives, of which at most half are syndromes.");
}

static void judge_groups(struct call *c, const struct array_design *design, const struct level *level)
{
    int64_t drives = (int64_t)design->drives.count, group = design->group_size;

    if (group < level->min_group)
        plan_block(c, "xiRAID needs a group_size of at least %" PRId64 " for level %s.", level->min_group,
                   level->name);
    if (drives % group || drives / group < 2)
        plan_block(c,
                   "xiRAID needs two or more whole groups, and %" PRId64
                   " drives do not make groups of %" PRId64 ".",
                   drives, group);
}

static void judge(struct call *c, const struct array_design *design)
{
    const struct level *level = level_named(&xiraid_backend, design->level);
    int64_t strip = design->strip_size;

    if (strlen(design->name) > 28 || !text_made_of(design->name, "_") ||
        text_in(design->name, WORDS("power", "uevent")))
        plan_block(
            c, "xiRAID takes a name of up to 28 letters, digits and underscores, other than power and uevent.");
    if (strip && (strip < 16 || strip > 256 || (strip & (strip - 1))))
        plan_block(c, "xiRAID takes a strip_size of 16, 32, 64, 128 or 256 KiB.");
    if (text_is(design->level, "10") && design->drives.count % 2)
        plan_block(c, "xiRAID needs an even number of drives for level 10.");
    if (text_is(design->level, "N+M"))
        judge_syndromes(c, design);
    if (level->min_group && design->group_size)
        judge_groups(c, design, level);
    EACH (drive, &design->drives)
        if (text_starts((*drive)->name, "xi_"))
            plan_block(c, "xiRAID cannot build on its own array %s.", (*drive)->path);
}

static void put_if_set(json_t *request, const char *key, int64_t value)
{
    if (value)
        put_int(request, key, value);
}

static bool create(struct layout *layout, const struct array_design *design)
{
    json_t *request = xiraid_drives_request(layout->arena, &design->drives);

    put_text(request, "name", design->name);
    put_text(request, "level", text_is(design->level, "N+M") ? "nm" : design->level);
    put_text(request, "sparepool", design->sparepool);
    put_if_set(request, "group_size", design->group_size);
    put_if_set(request, "synd_cnt", design->synd_cnt);
    put_if_set(request, "strip_size", design->strip_size);
    put_if_set(request, "block_size", text_int(design->block_size));
    put_if_set(request, "memory_limit", design->memory_limit);
    return xiraid_tell(layout->w, layout->host, "raid_create", request);
}

static json_t *naming(struct layout *layout, const char *name)
{
    json_t *request = new_object(layout->arena);

    put_text(request, "name", name);
    return request;
}

static bool tune(struct layout *layout, const struct array *array, const json_t *tuning)
{
    json_t *request = naming(layout, array->name);

    json_object_update(request, (json_t *)tuning);
    return xiraid_tell(layout->w, layout->host, "raid_modify", request);
}

static bool start(struct layout *layout, const struct array *array, enum process process)
{
    return xiraid_tell(layout->w, layout->host,
                       process == PROCESS_INIT ? "raid_init_start" : "raid_recon_start",
                       naming(layout, array->name));
}

static bool stop(struct layout *layout, const struct array *array, enum process process)
{
    return xiraid_tell(layout->w, layout->host, process == PROCESS_INIT ? "raid_init_stop" : "raid_recon_stop",
                       naming(layout, array->name));
}

static bool replace(struct layout *layout, const struct array *array, const struct member *old,
                    const struct block *new)
{
    json_t *request = naming(layout, array->name);

    put_int(request, "number", old->slot);
    put_text(request, "drive", new->path);
    return xiraid_tell(layout->w, layout->host, "raid_replace", request);
}

static bool unload(struct layout *layout, const struct array *array)
{
    return xiraid_tell(layout->w, layout->host, "raid_unload", naming(layout, array->name));
}

/* An array that the daemon's configuration lacks is on the drives only, and must be imported first. */
static bool import_if_foreign(struct layout *layout, const char *name)
{
    const char *uuid = NULL;

    EACH (array, &layout->arrays)
        if (text_is(array->name, name))
            return true;
    const json_t *found = xiraid_show(layout->w, layout->host, "raid_import_show", NULL);
    if (!found)
        return false;
    EACH_MEMBER (key, array, found) {
        if (!text_is(key, name) && !text_is(get_text(array, "name"), name))
            continue;
        if (uuid)
            return fail(layout->w, ERR_FAILED,
                        "The drives hold two arrays named %s." NEXT "Import one with xicli.", name);
        uuid = get_text(array, "uuid") ? get_text(array, "uuid") : key;
    }
    return !uuid || xiraid_tell(layout->w, layout->host, "raid_import_apply",
                                keep(layout->arena, json_pack("{ss}", "uuid", uuid)));
}

static bool restore(struct layout *layout, const struct restoration *wish)
{
    json_t *backup = new_object(layout->arena), *request = naming(layout, wish->name);

    /* From 4.1 each array has a file of its own in that folder, and the common file holds only settings. */
    bool of_array = wish->name || (wish->backup_file && text_matches(wish->backup_file, "*/raids/*"));

    put_text(backup, of_array ? "raid_file" : "common_file", wish->backup_file);
    if (!wish->name)
        put_bool(request, "all", true);
    if (wish->from_backup ? !xiraid_tell(layout->w, layout->host, "config_restore", backup)
                          : wish->name && !import_if_foreign(layout, wish->name))
        return false;
    return xiraid_tell(layout->w, layout->host, "raid_restore", request);
}

/* `force` is the daemon's "are you sure"; it checks nothing either way. */
static bool destroy(struct layout *layout, const struct array *array)
{
    json_t *request = naming(layout, array->name);

    put_bool(request, "force", true);
    return xiraid_tell(layout->w, layout->host, "raid_destroy", request);
}

const struct backend xiraid_backend = {
    .name = "xiraid",
    .levels = (const struct level[]){{"0", 2},
                                     {"1", 2},
                                     {"5", 4, 0, 1},
                                     {"6", 4, 0, 2},
                                     {"7", 6, 0, 3},
                                     {"10", 2},
                                     {"50", 8, 4, 1},
                                     {"60", 8, 4, 2},
                                     {"70", 12, 6, 3},
                                     {"N+M", 8},
                                     {0}},
    .arguments = WORDS("group_size", "synd_cnt", "block_size", "memory_limit", "sparepool", "sched_enabled",
                       "merge_read_enabled", "merge_write_enabled"),
    .restores_backups = true,
    .judge = judge,
    .create = create,
    .tune = tune,
    .start = start,
    .stop = stop,
    .replace = replace,
    .unload = unload,
    .restore = restore,
    .destroy = destroy,
};
