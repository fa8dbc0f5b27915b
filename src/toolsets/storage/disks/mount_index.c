/* A device and a mount's source each have a few keys. They belong together when they share one. */
#include "toolsets/storage/disks/mount_index.h"

#include "base/formats/path.h"

#include <limits.h>

#define BY_UUID "/dev/disk/by-uuid/"
#define BY_LABEL "/dev/disk/by-label/"
#define PART_OF "a partition of %.*s"

struct mount_index {
    struct lookup needs;   /* from a key to its struct needs */
    struct lookup exports; /* from a mount point to its struct word_set */
    size_t count;
};

static struct words keys_of_block(struct arena *a, const struct block *block)
{
    struct words keys = words_of(a, WORDS(block->path, block->number));

    EACH (signature, &block->signatures) {
        if (signature->uuid)
            words_addf(a, &keys, BY_UUID "%s", text_lower(a, signature->uuid));
        if (signature->label)
            words_addf(a, &keys, BY_LABEL "%s", signature->label);
    }
    if (block->unlisted)
        words_addf(a, &keys, PART_OF, PATH_MAX, block->path);
    return keys;
}

/* The link that udev makes for a tag such as UUID=x or LABEL="a b". NULL when it is no tag. */
static const char *link_of_tag(struct arena *a, const char *tag)
{
    const char *equals = strchr(tag, '=');
    struct buf link = {a};

    if (!equals)
        return NULL;
    buf_printf(&link, "/dev/disk/by-%s/", text_lower(a, arena_strndup(a, tag, (size_t)(equals - tag))));
    for (const unsigned char *at = (const unsigned char *)equals + 1; *at; at++)
        if (isalnum(*at) || *at >= 0x80 || strchr("#+-.:=@_", *at))
            buf_char(&link, (char)*at);
        else if (!strchr("\"'", *at))
            buf_printf(&link, "\\x%02x", *at);
    return buf_text(&link);
}

/* Where sysfs does not list an array, a partition of it is known only by its name: X1, X12 or Xp1. */
static void add_possible_disks(struct arena *a, struct words *keys, const char *path)
{
    for (int length = (int)strnlen(path, PATH_MAX), cut = 1; cut <= 4 && cut < length; cut++)
        if (text_matches_any(path + length - cut, WORDS("[0-9]", "[0-9][0-9]", "p[0-9]*")))
            words_addf(a, keys, PART_OF, length - cut, path);
}

/* Both may be NULL. */
static struct words keys_of_source(struct layout *layout, const char *source, const char *number)
{
    struct arena *a = layout->arena;
    const char *path = source && *source != '/' ? link_of_tag(a, source) : source;
    const struct block *named = blocks_find(a, &layout->blocks, path);
    struct words keys = words_of(a, WORDS(number));

    if (text_starts(path, BY_UUID))
        words_add(a, &keys, text_lower(a, path));
    if (text_starts(path, BY_LABEL))
        words_add(a, &keys, path);
    if (named)
        words_add(a, &keys, named->path);
    else if (path)
        add_possible_disks(a, &keys, path);
    return keys;
}

bool mount_is_of(struct layout *layout, const struct mounted *mount, const struct block *block)
{
    struct words named = keys_of_source(layout, mount->source, mount->number),
                 own = keys_of_block(layout->arena, block);

    return ANY(key, &named, words_have(&own, *key));
}

static void add_need(struct layout *layout, struct need need, const char *source, const char *number)
{
    struct mount_index *index = layout->mount_index;
    struct words keys = keys_of_source(layout, source, number);

    need.order = index->count++;
    EACH (key, &keys) {
        struct needs *needs = lookup_find(&index->needs, *key);

        if (!needs)
            lookup_add(layout->arena, &index->needs, *key, needs = NEW(layout->arena, struct needs));
        *PUSH(layout->arena, needs) = need;
    }
}

static void add_table(struct layout *layout, const struct mount_table *table)
{
    EACH (mount, table) {
        add_need(layout, (struct need){table, mount, "mounted at"}, mount->source, mount->number);
        add_need(layout, (struct need){table, mount, "the external log of"}, mounted_option(mount, "logdev"),
                 NULL);
        add_need(layout, (struct need){table, mount, "the realtime device of"}, mounted_option(mount, "rtdev"),
                 NULL);
        lookup_add(layout->arena, &layout->mount_index->exports, mount->path,
                   NEW(layout->arena, struct word_set));
    }
}

/* Each goes to the mount points above it, up to the first at which something is mounted now. */
static void add_exports(struct layout *layout, const struct export_lines *lines, const struct lookup *mounted)
{
    struct arena *a = layout->arena;

    EACH (line, lines)
        for (char *folder = arena_strndup(a, line->path, strnlen(line->path, PATH_MAX)); *folder == '/';) {
            struct word_set *exports = lookup_find(&layout->mount_index->exports, folder);

            if (exports)
                set_add(a, exports, line->path);
            if (!folder[1] || lookup_find(mounted, folder))
                break;
            folder[MAX(path_name(folder) - 1 - folder, 1)] = '\0';
        }
}

static const struct mount_index *index_of(struct layout *layout)
{
    if (layout->mount_index)
        return layout->mount_index;
    struct lookup mounted = LOOKUP_BY(layout->arena, &layout->mounts, path);
    layout->mount_index = NEW(layout->arena, struct mount_index);
    add_table(layout, &layout->mounts);
    add_table(layout, &layout->swaps);
    add_table(layout, &layout->boot_mounts);
    add_exports(layout, &layout->exports, &mounted);
    add_exports(layout, &layout->live_exports, &mounted);
    return layout->mount_index;
}

static int by_order(const void *a, const void *b)
{
    const struct need *one = a, *other = b;

    return (one->order > other->order) - (one->order < other->order);
}

struct needs needs_of(struct layout *layout, const struct block *block)
{
    struct words keys = keys_of_block(layout->arena, block);
    struct needs found = {0}, distinct = {0};

    EACH (key, &keys) {
        const struct needs *needs = lookup_find(&index_of(layout)->needs, *key);

        if (needs)
            EACH (need, needs)
                *PUSH(layout->arena, &found) = *need;
    }
    SORT(&found, by_order);
    EACH (need, &found)
        if (need == found.items || need->mount != need[-1].mount)
            *PUSH(layout->arena, &distinct) = *need;
    return distinct;
}

struct words exports_on(struct layout *layout, const struct mounted *mount)
{
    const struct word_set *exports = lookup_find(&index_of(layout)->exports, mount->path);

    return exports ? exports->words : (struct words){0};
}
