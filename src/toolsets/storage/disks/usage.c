#include "toolsets/storage/disks/usage.h"

#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/disks/mount_index.h"

#define FIRST_USES 16
#define BLOCKERS_NAMED 50
/* What lies deeper is not named. A use has been found long before. */
#define DEPTH_LIMIT 64

struct search {
    struct layout *layout;
    size_t enough; /* live uses */
    struct uses uses;
    struct block_set seen;
    size_t live, depth;
};

static struct use *add_use(struct search *s, enum use_kind kind, const char *format, ...) PRINTF(3);

static struct use *add_use(struct search *s, enum use_kind kind, const char *format, ...)
{
    struct use *use = PUSH(s->layout->arena, &s->uses);

    *use = (struct use){kind, FORMATTED(s->layout->arena, format)};
    s->live += kind == USE_LIVE;
    return use;
}

static bool goes_on(const struct search *s)
{
    return s->live < s->enough && s->depth < DEPTH_LIMIT;
}

static void find_exports(struct search *s, const struct block *block, const struct mounted *mount)
{
    struct words paths = exports_on(s->layout, mount);

    for (size_t i = 0; i < paths.count && goes_on(s); i++)
        add_use(s, USE_LIVE, "%s holds the NFS export %s.", block->path, paths.items[i]);
}

static void find_mounts(struct search *s, const struct block *block, const struct needs *needs)
{
    EACH (need, needs) {
        const char *path = need->mount->path;

        if (need->table == &s->layout->swaps) {
            add_use(s, USE_LIVE, "%s is in use as swap.", block->path);
        } else if (need->table == &s->layout->mounts && goes_on(s)) {
            add_use(s, USE_LIVE, "%s is %s %s.", block->path, need->as, path)->mount_path = path;
            find_exports(s, block, need->mount);
        }
    }
    if (block->in_btrfs)
        add_use(s, USE_LIVE, "%s is part of a mounted btrfs filesystem.", block->path);
}

static void find_boot_mounts(struct search *s, const struct block *block, const struct needs *needs)
{
    EACH (need, needs) {
        const struct mounted *mount = need->mount;

        if (need->table != &s->layout->boot_mounts || !goes_on(s))
            continue;
        add_use(s, USE_AT_BOOT, "%s is needed at boot for %s, by %s.", block->path, mount->path, mount->file)
            ->mount_path = *mount->path == '/' ? mount->path : NULL;
        find_exports(s, block, mount);
    }
}

static void search_from(struct search *s, struct block *block);

static void search_above(struct search *s, struct block *upper)
{
    s->depth++;
    if (goes_on(s))
        search_from(s, upper);
    s->depth--;
}

static void find_holders(struct search *s, const struct block *block)
{
    const char *pool = lookup_find(&s->layout->pooled, block->path);

    EACH (in, &block->memberships) {
        add_use(s, USE_LIVE, "%s is a member of the %s %s.", block->path,
                array_is_pool(in->array) ? "ZFS pool" : "array", in->array->name)
            ->in = *in;
        search_above(s, in->array->block);
    }
    EACH (each, &block->holders) {
        struct block *holder = *each;

        if (array_member(holder->array, block) || !goes_on(s))
            continue;
        add_use(s, USE_LIVE, "%s is held by %s%s.", block->path, holder->path,
                holder->mapping && *holder->mapping ? arena_printf(s->layout->arena, " (%s)", holder->mapping)
                                                    : "");
        search_above(s, holder);
    }
    if (pool)
        add_use(s, USE_LIVE, "%s is in the spare pool %s.", block->path, pool);
}

static void search_from(struct search *s, struct block *block)
{
    size_t live_before = s->live;

    if (!block_set_add(s->layout->arena, &s->seen, block))
        return;
    struct needs needs = needs_of(s->layout, block);
    find_mounts(s, block, &needs);
    find_holders(s, block);
    EACH (part, &block->partitions)
        search_from(s, *part);
    bool explained = s->live > live_before;
    find_boot_mounts(s, block, &needs);
    if (explained)
        return;
    if (block->claimed)
        add_use(s, USE_LIVE, "%s is claimed by the kernel, a program or a mount in another namespace.",
                block->path);
    else if (block->writer)
        add_use(s, USE_LIVE, "%s is open for writing in process %" PRId64 ", which may be a virtual machine.",
                block->path, block->writer);
    /* An array that is down cannot be read, and must still be removable. */
    if (block->unreadable && !(block->array && array_is_down(block->array)))
        add_use(s, USE_UNKNOWN, "%s cannot be examined (%s).", block->path, block->unreadable);
    if (block->partitions.count)
        add_use(s, USE_DORMANT, "%s has %zu partition%s.", block->path, block->partitions.count,
                plural(block->partitions.count));
    EACH (signature, &block->signatures)
        add_use(s, USE_DORMANT, "%s holds data (%s).", block->path, signature->type);
}

static struct uses search(struct layout *layout, struct block *block, size_t enough)
{
    struct search s = {layout, enough};
    struct block_list paths = block_paths(layout->arena, block);

    EACH (path, &paths)
        search_from(&s, *path);
    /* What holds the whole disk holds each partition. */
    if (block->disk) {
        struct needs needs = needs_of(layout, block->disk);

        find_mounts(&s, block->disk, &needs);
        find_holders(&s, block->disk);
    }
    return s.uses;
}

struct uses uses_of(struct layout *layout, struct block *block)
{
    return search(layout, block, SIZE_MAX);
}

struct uses first_uses_of(struct layout *layout, struct block *block)
{
    return search(layout, block, FIRST_USES);
}

void usage_probe(struct layout *layout, const struct block_list *list)
{
    struct block_set paths = {0};

    EACH (block, list)
        if (block_set_add(layout->arena, &paths, *block) && (*block)->paths)
            block_set_add_all(layout->arena, &paths, (*block)->paths);
    struct block_list all = block_stack(layout->arena, &paths.list);
    blocks_probe(layout->w, layout->host, &all);
    if (layout->backend == &xiraid_backend && !layout->arrays_failure.code)
        xiraid_find_metadata(layout, list);
}

struct verdict {
    struct call *c;
    struct layout *layout;
    enum dormant_data dormant;
    struct word_set told, arrays;
    size_t blockers;
};

static void plan_use(struct verdict *v, const struct use *use)
{
    struct call *c = v->c;
    bool blocks = use->kind != USE_DORMANT || v->dormant == DORMANT_BLOCKS;
    /* Everything lies under the root, so it would name the wrong reason; a mount blocks in any case. */
    const char *path = text_is(use->mount_path, "/") ? NULL : use->mount_path;

    if (use->in.array && set_add(c->arena, &v->arrays, use->in.array->block->path))
        target_array(c, v->layout, use->in.array)->affected_only = true;
    if (blocks && ++v->blockers > BLOCKERS_NAMED) {
        if (path)
            target_if_protected(c, v->layout->host, path, true);
        return;
    }
    if (path) {
        struct target *target = target_add(c, RESOURCE_PATH, v->layout->host, path);

        target->affected_only = target->takes_down = true;
    }
    if (blocks)
        plan_block(c, "%s%s", use->what,
                   use->kind == USE_DORMANT ? " If it is not needed, clear it with disk_secure_erase." : "");
    else if (v->dormant == DORMANT_WARNS)
        plan_warn(c, "%s", use->what);
}

static const char *content_of(struct arena *a, struct block *block)
{
    struct block_list stack = block_stack(a, &(struct block_list){&block, 1});
    struct buf content = {a};

    EACH (each, &stack)
        EACH (signature, &(*each)->signatures)
            buf_printf(&content, "%s %s\n", signature->type, signature->uuid ? signature->uuid : "");
    return buf_text(&content);
}

void plan_require_unused(struct call *c, struct layout *layout, const struct block_list *list,
                         enum dormant_data dormant)
{
    struct verdict verdict = {c, layout, dormant};
    struct words contents = {0};

    usage_probe(layout, list);
    EACH (gap, &layout->gaps)
        plan_block(c, "%s So it is not known what is in use.", *gap);
    if (layout->host->root)
        plan_warn(c, "%s is a folder of files, so what is written on its devices was not looked at.",
                  layout->host->name);
    target_carriers(c, layout, list);
    EACH (block, list) {
        struct uses uses = uses_of(layout, *block);

        EACH (use, &uses)
            if (set_add(c->arena, &verdict.told, use->what))
                plan_use(&verdict, use);
        words_add(c->arena, &contents, content_of(c->arena, *block));
    }
    if (verdict.blockers > BLOCKERS_NAMED)
        plan_block(c, "There are more uses: %zu in all.", verdict.blockers);
    plan_rests_on(c, "content", words_join(c->arena, &contents, ";"));
}

void plan_require_one_unused(struct call *c, struct layout *layout, struct block *block,
                             enum dormant_data dormant)
{
    plan_require_unused(c, layout, &(struct block_list){&block, 1}, dormant);
}
