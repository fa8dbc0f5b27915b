#include "toolsets/storage/layout.h"

#include "base/formats/octal.h"
#include "toolsets/storage/backends/md.h"
#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/backends/zfs.h"
#include "transport/files/files.h"

#define UNIT_GLOBS "/etc/systemd/system/*.mount", "/etc/systemd/system/*.swap"

const json_t *storage_settings(const struct host *host)
{
    return get(host->settings, "storage");
}

void layout_want(struct survey *s)
{
    blocks_want(s);
    md_want(s);
    survey_want_files(s, WORDS("/proc/1/mountinfo", "/proc/self/mountinfo", "/proc/mounts", "/proc/swaps",
                               "/etc/fstab", UNIT_GLOBS, "/etc/exports", "/etc/exports.d/*.exports",
                               "/var/lib/nfs/etab", "/etc/projects", "/proc/fs/nfsd/threads",
                               "/proc/fs/nfsd/versions", "/proc/fs/nfsd/portlist"));
    survey_want_names(s, WORDS("/etc/systemd/system/*.wants/nfs-server.service", XIRAID_ADDRESS_FILE,
                               EFI_FOLDER, PROXMOX_BOOT_FILE));
}

/* A file that is absent holds nothing; one that is there and unreadable is a gap. */
static const char *evidence(struct layout *layout, const char *file)
{
    const char *text = survey_file(layout->survey, "%s", file);

    if (!text && survey_has(layout->survey, "%s", file))
        words_addf(layout->arena, &layout->gaps, "%s cannot be read.", file);
    return text;
}

/* A sandboxed login has mounts of its own, so those of the first process count too. */
static void read_mounts(struct layout *layout)
{
    const struct survey *s = layout->survey;
    const char *own = survey_file(s, "/proc/self/mountinfo"), *first = survey_file(s, "/proc/1/mountinfo");

    mount_table_add_mountinfo(layout->arena, &layout->mounts, text_is(first, own) ? NULL : first);
    mount_table_add_mountinfo(layout->arena, &layout->mounts, own);
    if (!layout->mounts.count)
        mount_table_add_fstab(layout->arena, &layout->mounts, NULL, survey_file(s, "/proc/mounts"));
    if (!layout->mounts.count)
        words_add(layout->arena, &layout->gaps, "The mount table cannot be read.");
}

static void read_boot_mounts(struct layout *layout)
{
    mount_table_add_fstab(layout->arena, &layout->boot_mounts, "/etc/fstab", evidence(layout, "/etc/fstab"));
    for (const char *const *glob = WORDS(UNIT_GLOBS); *glob; glob++) {
        struct words units = survey_paths(layout->survey, "%s", *glob);

        /* A masked unit is a link to /dev/null, and so no gap. */
        EACH (unit, &units)
            if (survey_file(layout->survey, "%s", *unit))
                mount_table_add_unit(layout->arena, &layout->boot_mounts, *unit,
                                     survey_file(layout->survey, "%s", *unit));
    }
}

static void read_swaps(struct layout *layout)
{
    struct words lines = text_split(layout->arena, evidence(layout, "/proc/swaps"), "\n");

    EACH (line, &lines)
        if (**line == '/')
            PUSH(layout->arena, &layout->swaps)->source =
                octal_decode(layout->arena, arena_strndup(layout->arena, *line, strcspn(*line, " \t")));
}

static void read_exports_file(struct layout *layout, const char *file, struct export_lines *into)
{
    const char *text = evidence(layout, file);

    if (!text && survey_has(layout->survey, "%s", file))
        layout->exports_gap = file;
    exports_parse(layout->arena, into, file, text);
}

static void read_exports(struct layout *layout)
{
    struct words more = survey_paths(layout->survey, "/etc/exports.d/*.exports");

    read_exports_file(layout, "/etc/exports", &layout->exports);
    EACH (file, &more)
        read_exports_file(layout, *file, &layout->exports);
    read_exports_file(layout, "/var/lib/nfs/etab", &layout->live_exports);
}

/* Only once the list of arrays has stopped growing. */
static void tie_arrays_to_blocks(struct layout *layout)
{
    EACH (array, &layout->arrays) {
        if (!array->block->array)
            array->block->array = array;
        EACH (member, &array->members)
            if (member->block)
                *PUSH(layout->arena, &member->block->memberships) = (struct membership){array, member};
    }
}

struct layout *layout_seen(struct work *w, const struct host *host, const struct survey *s, unsigned parts)
{
    struct layout *layout = NEW(w->arena, struct layout);
    bool has_xiraid = xiraid_is_on(host, survey_has(s, XIRAID_ADDRESS_FILE));

    *layout = (struct layout){
        w, w->arena, host, s, has_xiraid ? &xiraid_backend : &md_backend, blocks_seen(w->arena, host, s)};
    if (!survey_has(s, "/sys/block"))
        words_add(w->arena, &layout->gaps, "/sys/block cannot be read.");
    if (layout->blocks.links_unseen)
        words_add(w->arena, &layout->gaps, "The links under /dev cannot be read.");
    read_mounts(layout);
    read_boot_mounts(layout);
    read_swaps(layout);
    read_exports(layout);
    md_read(layout);
    if ((parts & LAYOUT_ZFS) && !zfs_read(layout)) {
        layout->zfs_failure = w->failure;
        words_add(w->arena, &layout->gaps, work_clear_error(w));
    }
    if (has_xiraid && (((parts & LAYOUT_ARRAYS) && !xiraid_read_arrays(layout)) ||
                       ((parts & LAYOUT_POOLS) && !xiraid_read_pools(layout)))) {
        layout->arrays_failure = w->failure;
        words_add(w->arena, &layout->gaps, work_clear_error(w));
    }
    tie_arrays_to_blocks(layout);
    return layout;
}

struct layout *layout_load(struct work *w, const struct host *host, unsigned parts)
{
    struct survey *s = survey_new(w, host);

    layout_want(s);
    if (parts & LAYOUT_ZFS)
        zfs_want(s, parts & LAYOUT_DATASETS);
    return survey_take(s, 60000) ? layout_seen(w, host, s, parts) : NULL;
}

struct layout *layout_load_arrays(struct work *w, const struct host *host, unsigned parts)
{
    struct layout *layout = layout_load(w, host, parts | LAYOUT_ARRAYS | LAYOUT_ZFS);

    if (layout && layout->arrays_failure.code)
        w->failure = layout->arrays_failure;
    return layout && !layout->arrays_failure.code ? layout : NULL;
}

struct array *layout_array(struct layout *layout, const char *id)
{
    const struct block *device = blocks_find(layout->arena, &layout->blocks, id);
    struct array *found = NULL;
    struct words names = {0};
    size_t matches = 0;

    EACH (array, &layout->arrays) {
        words_add(layout->arena, &names, array->name);
        if (text_is(array->name, id) || (array->uuid && strcasecmp(array->uuid, id) == 0) ||
            array->block == device) {
            found = array;
            matches++;
        }
    }
    if (matches > 1)
        work_fail(layout->w, ERR_INVALID_ARGUMENT, NULL,
                  "%zu arrays on %s answer to %s." NEXT "Give the device or the UUID from raid_list.", matches,
                  layout->host->name, id);
    else if (!matches && layout->zfs_failure.code)
        work_fail(layout->w, ERR_NOT_FOUND, NULL,
                  "No array %s was seen on %s, whose ZFS pools cannot be read. %s" NEXT "%s", id,
                  layout->host->name, layout->zfs_failure.message, layout->zfs_failure.hint);
    else if (!matches)
        work_fail(layout->w, ERR_NOT_FOUND, NULL, "There is no array %s on %s." NEXT "%s", id,
                  layout->host->name, names.count ? text_suggest(layout->arena, id, &names) : "It has none.");
    return matches == 1 ? found : NULL;
}

/* NULL too when several have it. */
static struct block *with_identity(struct layout *layout, const char *id)
{
    if (!layout->by_identity.places)
        EACH (block, &layout->blocks.all) {
            const char *identity = block_identity(layout->arena, *block);

            if (!lookup_add(layout->arena, &layout->by_identity, identity, *block))
                lookup_add(layout->arena, &layout->shared_identities, identity, *block);
        }
    return lookup_find(&layout->shared_identities, id) ? NULL : lookup_find(&layout->by_identity, id);
}

struct block *layout_block(struct layout *layout, const char *id)
{
    struct block *block = strstr(id, "..") ? NULL : blocks_find(layout->arena, &layout->blocks, id);
    struct file_info file;

    if (!block && *id != '/')
        block = with_identity(layout, id);
    if (!block && *id == '/') {
        if (!file_inspect(layout->w, layout->host, id, &file))
            return NULL;
        block = blocks_find(layout->arena, &layout->blocks, file.path);
    }
    if (block && !block->unlisted)
        return block;
    if (lookup_find(&layout->shared_identities, id))
        work_fail(layout->w, ERR_NOT_FOUND, NULL,
                  "Several disks on %s have the serial %s." NEXT "Give the path from disk_list.",
                  layout->host->name, id);
    else
        work_fail(layout->w, ERR_NOT_FOUND, NULL,
                  "There is no disk %s on %s." NEXT "disk_list shows its disks.", id, layout->host->name);
    return NULL;
}

bool layout_change(struct layout *layout, const char *const argv[])
{
    return host_must(
        layout->w, layout->host,
        &(struct command){argv, run_and_settle_sh, .changes = true, .timeout_ms = 3600000, .name = argv[0]},
        NULL);
}
