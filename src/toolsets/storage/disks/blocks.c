#include "toolsets/storage/disks/blocks.h"

#include "base/formats/path.h"
#include "host/kernel.h"
#include "transport/files/folder.h"

#define LINK_GLOBS "/dev/md/*", "/dev/mapper/*", "/dev/disk/by-*/*"

void blocks_want(struct survey *s)
{
    survey_want_files(
        s,
        WORDS("/sys/block/*/size", "/sys/block/*/dev", "/sys/block/*/hidden", "/sys/block/*/ro",
              "/sys/block/*/serial", "/sys/block/*/wwid", "/sys/block/*/nsid", "/sys/block/*/queue/rotational",
              "/sys/block/*/queue/logical_block_size", "/sys/block/*/queue/physical_block_size",
              "/sys/block/*/device/model", "/sys/block/*/device/serial", "/sys/block/*/device/vpd_pg80",
              "/sys/block/*/device/wwid", "/sys/block/*/device/firmware_rev", "/sys/block/*/device/rev",
              "/sys/block/dm-*/dm/uuid", "/sys/block/dm-*/dm/name", "/sys/block/loop*/loop/backing_file",
              "/sys/block/*/*[0-9]/partition", "/sys/block/*/*[0-9]/size", "/sys/block/*/*[0-9]/dev"));
    survey_want_names(s, WORDS("/sys/block", "/sys/block/*", "/sys/block/*/holders/*", "/sys/block/*/slaves/*",
                               "/sys/block/*/*[0-9]/holders/*", "/sys/class/block/*/holders/*",
                               "/sys/class/nvme/*/nvme*n*", "/sys/fs/btrfs/*/devices/*"));
    survey_want(s, "device links", &(struct command){WORDS("links"), blocks_links_sh});
}

static const char *device_path(struct arena *a, const char *name)
{
    return *name == '/' ? path_clean(a, name) : arena_printf(a, "/dev/%s", text_swap(a, name, "!", '/'));
}

static struct block *add_block(struct arena *a, struct blocks *blocks, const char *name)
{
    struct block *block = NEW(a, struct block);

    *block = (struct block){path_name(name), device_path(a, name)};
    lookup_add(a, &blocks->by_path, block->path, block);
    return *PUSH(a, &blocks->all) = block;
}

struct block *blocks_find(struct arena *a, const struct blocks *blocks, const char *name)
{
    return name ? lookup_find(&blocks->by_path, device_path(a, name)) : NULL;
}

struct block *blocks_ensure(struct arena *a, struct blocks *blocks, const char *name)
{
    struct block *block = blocks_find(a, blocks, name);

    if (!block)
        (block = add_block(a, blocks, name))->unlisted = true;
    return block;
}

static const char *attribute(struct arena *a, const struct survey *s, const char *folder,
                             const char *const files[])
{
    for (; *files; files++) {
        const char *text = survey_file(s, "%s/%s", folder, *files);

        /* This page has four bytes before the serial. */
        if (text && text_is(*files, "device/vpd_pg80"))
            text = strlen(text) > 4 ? text + 4 : NULL;
        if (text && *(text = text_trim(a, text)))
            return text;
    }
    return NULL;
}

static void read_extent(const struct survey *s, const char *folder, struct block *block)
{
    int64_t sectors = text_int(survey_file(s, "%s/size", folder));

    block->size_bytes = sectors > 0 && sectors < INT64_MAX / 512 ? sectors * 512 : 0;
    block->number = survey_file(s, "%s/dev", folder);
}

static void read_disk(struct arena *a, const struct survey *s, const char *folder, struct block *disk)
{
    const char *mapping = survey_file(s, "%s/dm/uuid", folder);

    read_extent(s, folder, disk);
    disk->model = attribute(a, s, folder, WORDS("device/model"));
    disk->serial = attribute(a, s, folder, WORDS("device/serial", "serial", "device/vpd_pg80"));
    disk->firmware = attribute(a, s, folder, WORDS("device/firmware_rev", "device/rev"));
    disk->wwid = attribute(a, s, folder, WORDS("wwid", "device/wwid"));
    disk->mapping = mapping ? arena_strndup(a, mapping, strcspn(mapping, "-")) : NULL;
    disk->backing_file = survey_file(s, "%s/loop/backing_file", folder);
    disk->logical_block_size = amount_in(survey_file(s, "%s/queue/logical_block_size", folder), 17);
    disk->physical_block_size = text_int(survey_file(s, "%s/queue/physical_block_size", folder));
    disk->rotational = text_is(survey_file(s, "%s/queue/rotational", folder), "1");
    disk->read_only = text_is(survey_file(s, "%s/ro", folder), "1");
    disk->namespace_id = text_int(survey_file(s, "%s/nsid", folder));
    if (!disk->namespace_id && block_is_nvme(disk))
        disk->namespace_id = text_int(strrchr(disk->name, 'n') + 1);
}

static void read_partitions(struct arena *a, const struct survey *s, const char *folder, struct blocks *blocks,
                            struct block *disk)
{
    struct words files = survey_paths(s, "%s/*/partition", path_as_glob(a, folder));

    EACH (file, &files) {
        const char *own = path_parent(a, *file);
        struct block *part = add_block(a, blocks, path_name(own));
        struct block named = *part;

        *part = *disk;
        part->name = named.name;
        part->path = named.path;
        part->partitions = (struct block_list){0};
        part->disk = disk;
        part->partition = text_int(survey_file(s, "%s", *file));
        read_extent(s, own, part);
        *PUSH(a, &disk->partitions) = part;
    }
}

static void add_link(struct arena *a, struct blocks *blocks, const char *link, const char *target)
{
    struct block *block =
        blocks_find(a, blocks, *target == '/' ? target : path_join(a, path_parent(a, link), target));

    if (block && lookup_add(a, &blocks->by_path, link, block))
        words_add(a, &block->links, link);
}

/* The device of a file such as /sys/block/sda/holders/md0. */
static const char *owner_of(struct arena *a, const char *entry)
{
    return path_name(path_parent(a, path_parent(a, entry)));
}

/* LVM maps /dev/GROUP/VOLUME as GROUP-VOLUME, and doubles the dashes within each. */
static const char *volume_link(struct arena *a, const char *mapped_name)
{
    struct buf link = {a};

    buf_add(&link, "/dev/");
    for (const char *at = mapped_name; *at; at++) {
        bool doubled = text_starts(at, "--");

        buf_append(&link, *at == '-' && !doubled ? "/" : at, 1);
        at += doubled;
    }
    return buf_text(&link);
}

static void read_mapped_names(struct arena *a, const struct survey *s, struct blocks *blocks)
{
    struct words files = survey_paths(s, "/sys/block/*/dm/name");

    EACH (file, &files) {
        const char *name = survey_file(s, "%s", *file);
        const struct block *block = blocks_find(a, blocks, owner_of(a, *file));

        if (!name || !block)
            continue;
        add_link(a, blocks, arena_printf(a, "/dev/mapper/%s", name), block->path);
        if (text_is(block->mapping, "LVM"))
            add_link(a, blocks, volume_link(a, name), block->path);
    }
}

static void read_links(struct arena *a, const struct host *host, const struct survey *s, struct blocks *blocks)
{
    const struct output *said = survey_output(s, "device links");
    struct words lines = text_split(a, said ? said->out.data : NULL, "\n");

    blocks->links_unseen = !host->root && (!said || said->status != 0);
    EACH (line, &lines) {
        struct words parts = text_split(a, *line, "'");

        if (parts.count == 3 && text_is(parts.items[1], " -> "))
            add_link(a, blocks, parts.items[0], parts.items[2]);
    }
    for (const char *const *glob = WORDS(LINK_GLOBS); host->root && *glob; glob++) {
        struct words links = folder_glob(a, host->root, *glob);

        EACH (link, &links) {
            const char *target = folder_link(a, host->root, *link);

            if (target)
                add_link(a, blocks, *link, target);
        }
    }
}

static void stack(struct arena *a, struct blocks *blocks, struct word_set *pairs, const char *below,
                  const char *above)
{
    struct block *lower = blocks_find(a, blocks, below);
    struct block *upper = lower ? blocks_ensure(a, blocks, above) : NULL;

    if (!upper || !set_add(a, pairs, arena_printf(a, "%s %s", lower->path, upper->path)))
        return;
    *PUSH(a, &lower->holders) = upper;
    *PUSH(a, &upper->beneath) = lower;
}

static void read_stacking(struct arena *a, const struct survey *s, struct blocks *blocks)
{
    struct word_set pairs = {0};
    struct words found;

    for (const char *const *glob = WORDS("/sys/block/*", "/sys/block/*/*", "/sys/class/block/*"); *glob;
         glob++) {
        found = survey_paths(s, "%s/holders/*", *glob);
        EACH (entry, &found)
            stack(a, blocks, &pairs, owner_of(a, *entry), path_name(*entry));
    }
    found = survey_paths(s, "/sys/block/*/slaves/*");
    EACH (entry, &found)
        stack(a, blocks, &pairs, path_name(*entry), owner_of(a, *entry));
    for (size_t i = 0; i < blocks->all.count; i++)
        stack(a, blocks, &pairs, blocks->all.items[i]->backing_file, blocks->all.items[i]->name);
}

static void read_btrfs(struct arena *a, const struct survey *s, struct blocks *blocks)
{
    struct words entries = survey_paths(s, "/sys/fs/btrfs/*/devices/*");

    EACH (entry, &entries) {
        struct block *block = blocks_find(a, blocks, path_name(*entry));

        if (block)
            block->in_btrfs = true;
    }
}

/* No multipath need tie the paths to a drive together. */
static void join_paths(struct arena *a, const struct blocks *blocks)
{
    struct lookup drives = {0};

    EACH (each, &blocks->all) {
        struct block *block = *each;

        if (!block->wwid)
            continue;
        const char *drive =
            arena_printf(a, "%s %s %" PRId64 " %" PRId64, block->wwid, block->serial ? block->serial : "",
                         block->partition, block->size_bytes);
        if (!(block->paths = lookup_find(&drives, drive)))
            lookup_add(a, &drives, drive, block->paths = NEW(a, struct block_list));
        *PUSH(a, block->paths) = block;
    }
}

/* With multipath, a controller holds nvme0c3n1 for the device nvme0n1. */
static void read_controllers(struct arena *a, const struct survey *s, struct blocks *blocks)
{
    struct words entries = survey_paths(s, "/sys/class/nvme/*/nvme*n*");

    EACH (entry, &entries) {
        const char *name = path_name(*entry), *via = strchr(name, 'c');
        struct block *disk = blocks_find(
            a, blocks, via ? arena_printf(a, "%.*s%s", (int)(via - name), name, strrchr(name, 'n')) : name);

        if (disk && !disk->controller)
            disk->controller = path_name(path_parent(a, *entry));
    }
}

struct blocks blocks_seen(struct arena *a, const struct host *host, const struct survey *s)
{
    struct blocks blocks = {0};
    struct words folders = survey_paths(s, "/sys/block/*");

    EACH (folder, &folders) {
        if (text_is(survey_file(s, "%s/hidden", *folder), "1") || text_matches(path_name(*folder), "nvme*c*n*"))
            continue;
        struct block *disk = add_block(a, &blocks, path_name(*folder));
        read_disk(a, s, *folder, disk);
        read_partitions(a, s, *folder, &blocks, disk);
    }
    read_links(a, host, s, &blocks);
    read_mapped_names(a, s, &blocks);
    read_stacking(a, s, &blocks);
    read_btrfs(a, s, &blocks);
    join_paths(a, &blocks);
    read_controllers(a, s, &blocks);
    return blocks;
}

bool block_is_disk(const struct block *block)
{
    return !block->disk && !block->unlisted &&
           !text_matches_any(block->name,
                             WORDS("loop*", "ram*", "zram*", "md*", "dm-*", "xi_*", "zd*", "sr*", "fd*"));
}

bool block_is_nvme(const struct block *block)
{
    return text_starts(block->name, "nvme");
}

const char *block_identity(struct arena *a, const struct block *block)
{
    if (!block->serial)
        return block->path;
    return arena_printf(a, "%s%s%s", block->serial,
                        block->namespace_id > 1 ? arena_printf(a, "_%" PRId64, block->namespace_id) : "",
                        block->disk ? arena_printf(a, "-part%" PRId64, block->partition) : "");
}

const char *block_label(struct arena *a, const struct block *block)
{
    return arena_printf(a, "%s (%s%s, %s)", block->path, block->serial ? "serial " : "no serial",
                        block->serial ? block->serial : "", text_size(a, block->size_bytes));
}

const struct block *block_whole(const struct block *block)
{
    return block->disk ? block->disk : block;
}

struct block_list block_paths(struct arena *a, const struct block *block)
{
    struct block_list paths = {0};

    *PUSH(a, &paths) = (struct block *)block;
    if (block->paths)
        EACH (other, block->paths)
            if (*other != block)
                *PUSH(a, &paths) = *other;
    return paths;
}

bool block_set_add(struct arena *a, struct block_set *set, struct block *block)
{
    bool is_new = block && lookup_add(a, &set->seen, block->path, block);

    if (is_new)
        *PUSH(a, &set->list) = block;
    return is_new;
}

void block_set_add_all(struct arena *a, struct block_set *set, const struct block_list *more)
{
    EACH (block, more)
        block_set_add(a, set, *block);
}

struct block_list block_stack(struct arena *a, const struct block_list *bottom)
{
    struct block_set found = {0};

    block_set_add_all(a, &found, bottom);
    for (size_t i = 0; i < found.list.count; i++) {
        const struct block *block = found.list.items[i];

        block_set_add_all(a, &found, &block->partitions);
        block_set_add_all(a, &found, &block->holders);
    }
    return found.list;
}
