#include "toolsets/storage/usage.h"

#include "base/path.h"
#include "toolsets/storage/xiraid.h"

struct search {
    struct site *site;
    struct uses uses;
    struct block_list seen;
};

static struct use *add_use(struct search *s, enum use_kind kind, const char *format, ...) PRINTF(3);

static struct use *add_use(struct search *s, enum use_kind kind, const char *format, ...)
{
    struct use *use = PUSH(s->site->arena, &s->uses);

    *use = (struct use){kind, FORMATTED(s->site->arena, format)};
    return use;
}

/* `source` is a path, or a tag such as UUID=x. */
static bool names_device(struct site *site, const char *source, const struct block *block)
{
    struct arena *a = site->arena;
    struct words tag = text_split(a, source && *source != '/' ? source : NULL, "=\"'");

    if (tag.count == 2)
        source = arena_printf(a, "/dev/disk/by-%s/%s", text_lower(a, tag.items[0]), tag.items[1]);
    if (!source || *source != '/')
        return false;
    EACH (signature, &block->signatures)
        if ((signature->uuid &&
             strcasecmp(source, arena_printf(a, "/dev/disk/by-uuid/%s", signature->uuid)) == 0) ||
            (signature->label && text_is(source, arena_printf(a, "/dev/disk/by-label/%s", signature->label))))
            return true;
    const struct block *named = blocks_find(a, &site->blocks, source);
    const char *rest = !named && block->unlisted ? text_after(source, block->path) : NULL;
    /* Where sysfs does not list an array, a partition of it is known only by its name. */
    return named == block || (rest && text_matches_any(rest, WORDS("[0-9]", "[0-9][0-9]", "p[0-9]*")));
}

bool mount_is_of(struct site *site, const struct mounted *mount, const struct block *block)
{
    return (mount->number && text_is(mount->number, block->number)) || names_device(site, mount->source, block);
}

/* NULL when the mount does not need the device. */
static const char *part_in(struct site *site, const struct mounted *mount, const struct block *block)
{
    if (mount_is_of(site, mount, block))
        return "mounted at";
    if (names_device(site, mounted_option(mount, "logdev"), block))
        return "the external log of";
    return names_device(site, mounted_option(mount, "rtdev"), block) ? "the realtime device of" : NULL;
}

static void find_exports(struct search *s, const struct block *block, const struct mounted *mount)
{
    const struct export_lines *tables[] = {&s->site->exports, &s->site->live_exports};

    for (size_t i = 0; i < COUNT(tables); i++)
        EACH (line, tables[i]) {
            const struct mounted *holder = mount_table_holder(&s->site->mounts, line->path);

            if (path_within(line->path, mount->path) &&
                (!holder || strlen(holder->path) <= strlen(mount->path)))
                add_use(s, USE_LIVE, "%s holds the NFS export %s.", block->path, line->path);
        }
}

static void find_mounts(struct search *s, const struct block *block)
{
    const char *part;

    EACH (mount, &s->site->mounts)
        if ((part = part_in(s->site, mount, block))) {
            add_use(s, USE_LIVE, "%s is %s %s.", block->path, part, mount->path)->mount_path = mount->path;
            find_exports(s, block, mount);
        }
    EACH (swap, &s->site->swaps)
        if (names_device(s->site, *swap, block))
            add_use(s, USE_LIVE, "%s is in use as swap.", block->path);
    if (survey_paths(s->site->survey, "/sys/fs/btrfs/*/devices/%s", path_as_glob(s->site->arena, block->name))
            .count)
        add_use(s, USE_LIVE, "%s is part of a mounted btrfs filesystem.", block->path);
}

static void find_boot_mounts(struct search *s, const struct block *block)
{
    EACH (mount, &s->site->boot_mounts)
        if (part_in(s->site, mount, block)) {
            add_use(s, USE_AT_BOOT, "%s is needed at boot for %s, by %s.", block->path, mount->path,
                    mount->file)
                ->mount_path = *mount->path == '/' ? mount->path : NULL;
            find_exports(s, block, mount);
        }
}

static void search_from(struct search *s, struct block *block);

static void find_holders(struct search *s, struct block *block)
{
    struct block_list arrays = {0};
    const char *pool = get_text(s->site->pooled, block->path);

    EACH (array, &s->site->arrays)
        if (array_member(array, block)) {
            add_use(s, USE_LIVE, "%s is a member of the %s %s.", block->path,
                    array_is_pool(array) ? "ZFS pool" : "array", array->name)
                ->array = array;
            *PUSH(s->site->arena, &arrays) = array->block;
            search_from(s, array->block);
        }
    EACH (holder, &block->holders)
        if (!block_list_has(&arrays, *holder)) {
            add_use(s, USE_LIVE, "%s is held by %s%s.", block->path, (*holder)->path,
                    (*holder)->mapping && *(*holder)->mapping
                        ? arena_printf(s->site->arena, " (%s)", (*holder)->mapping)
                        : "");
            search_from(s, *holder);
        }
    if (pool)
        add_use(s, USE_LIVE, "%s is in the spare pool %s.", block->path, pool);
}

static void search_from(struct search *s, struct block *block)
{
    size_t before = s->uses.count;
    bool explained = false;

    if (block_list_has(&s->seen, block))
        return;
    *PUSH(s->site->arena, &s->seen) = block;
    find_mounts(s, block);
    find_holders(s, block);
    EACH (part, &block->partitions)
        search_from(s, *part);
    for (size_t i = before; i < s->uses.count; i++)
        explained |= s->uses.items[i].kind == USE_LIVE;
    find_boot_mounts(s, block);
    if (explained)
        return;
    if (block->claimed)
        add_use(s, USE_LIVE, "%s is claimed by the kernel, a program or a mount in another namespace.",
                block->path);
    /* An array that is down cannot be read, and must still be removable. */
    const struct array *array = site_array_on(s->site, block);
    if (block->unreadable && !(array && array_is_down(array)))
        add_use(s, USE_UNKNOWN, "%s cannot be examined (%s).", block->path, block->unreadable);
    if (block->partitions.count)
        add_use(s, USE_DORMANT, "%s has %zu partition%s.", block->path, block->partitions.count,
                plural(block->partitions.count));
    EACH (signature, &block->signatures)
        add_use(s, USE_DORMANT, "%s holds data (%s).", block->path, signature->type);
}

/* A drive with two cables shows twice, and no multipath need tie the two together. */
static struct block_list other_paths(struct site *site, const struct block *block)
{
    struct block_list others = {0};

    EACH (other, &site->blocks.all)
        if (*other != block && block->wwid && (*other)->size_bytes == block->size_bytes &&
            (*other)->partition == block->partition && text_is((*other)->wwid, block->wwid) &&
            text_is((*other)->serial, block->serial))
            *PUSH(site->arena, &others) = *other;
    return others;
}

struct uses uses_of(struct site *site, struct block *block)
{
    struct search s = {site};
    struct block_list others = other_paths(site, block);

    search_from(&s, block);
    EACH (other, &others)
        search_from(&s, *other);
    /* What holds the whole disk holds each partition. */
    if (block->disk) {
        find_mounts(&s, block->disk);
        find_holders(&s, block->disk);
    }
    return s.uses;
}

void usage_probe(struct site *site, const struct block_list *list)
{
    struct block_list all = {0};

    EACH (block, list)
        block_list_add_stack(site->arena, &all, *block);
    blocks_probe(site->w, site->host, &all);
    if (site->backend == &xiraid_backend && !site->arrays_failure.code)
        xiraid_find_metadata(site, list);
}

static void plan_use(struct call *c, struct site *site, const struct use *use, enum dormant_data dormant)
{
    if (use->array)
        target_array(c, site, use->array)->bystander = true;
    /* Everything lies under the root, so it would name the wrong reason; a mount blocks in any case. */
    if (use->mount_path && use->mount_path[1]) {
        struct target *path = target_add(c, RESOURCE_PATH, site->host, use->mount_path);

        path->bystander = path->takes_down = true;
    }
    if (use->kind != USE_DORMANT) {
        plan_block(c, "%s", use->what);
    } else if (dormant == DORMANT_BLOCKS) {
        plan_block(c, "%s If it is not needed, clear it with disk_secure_erase.", use->what);
    } else if (dormant == DORMANT_WARNS) {
        plan_warn(c, "%s", use->what);
    }
}

static const char *content_of(struct arena *a, struct block *block)
{
    struct block_list stack = {0};
    struct buf content = {a};

    block_list_add_stack(a, &stack, block);
    EACH (each, &stack)
        EACH (signature, &(*each)->signatures)
            buf_printf(&content, "%s %s\n", signature->type, signature->uuid ? signature->uuid : "");
    return buf_text(&content);
}

void plan_require_unused(struct call *c, struct site *site, const struct block_list *list,
                         enum dormant_data dormant)
{
    struct words told = {0}, contents = {0};

    usage_probe(site, list);
    EACH (gap, &site->gaps)
        plan_block(c, "%s So it is not known what is in use.", *gap);
    if (site->host->root)
        plan_warn(c, "%s is a folder of files, so what is written on its devices was not looked at.",
                  site->host->name);
    EACH (block, list) {
        struct uses uses = uses_of(site, *block);

        target_carriers(c, site, *block);
        EACH (use, &uses)
            if (!words_have(&told, use->what)) {
                words_add(c->arena, &told, use->what);
                plan_use(c, site, use, dormant);
            }
        words_add(c->arena, &contents, content_of(c->arena, *block));
    }
    plan_rests_on(c, "content", words_join(c->arena, &contents, ";"));
}

void plan_require_one_unused(struct call *c, struct site *site, struct block *block, enum dormant_data dormant)
{
    plan_require_unused(c, site, &(struct block_list){&block, 1}, dormant);
}
