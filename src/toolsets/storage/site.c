#include "toolsets/storage/site.h"

#include "base/octal.h"
#include "toolsets/storage/md.h"
#include "toolsets/storage/xiraid.h"
#include "toolsets/storage/zfs.h"
#include "transport/files.h"

#define UNIT_GLOBS "/etc/systemd/system/*.mount", "/etc/systemd/system/*.swap"

const json_t *storage_settings(const struct host *host)
{
    return get(host->settings, "storage");
}

void site_want(struct survey *s)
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
static const char *evidence(struct site *site, const char *file)
{
    const char *text = survey_file(site->survey, "%s", file);

    if (!text && survey_has(site->survey, "%s", file))
        words_add(site->arena, &site->gaps, arena_printf(site->arena, "%s cannot be read.", file));
    return text;
}

/* A sandboxed login has mounts of its own, so those of the first process count too. */
static void read_mounts(struct site *site)
{
    const struct survey *s = site->survey;
    const char *own = survey_file(s, "/proc/self/mountinfo"), *first = survey_file(s, "/proc/1/mountinfo");

    mount_table_add_mountinfo(site->arena, &site->mounts, text_is(first, own) ? NULL : first);
    mount_table_add_mountinfo(site->arena, &site->mounts, own);
    if (!site->mounts.count)
        mount_table_add_fstab(site->arena, &site->mounts, NULL, survey_file(s, "/proc/mounts"));
    if (!site->mounts.count)
        words_add(site->arena, &site->gaps, "The mount table cannot be read.");
}

static void read_boot_mounts(struct site *site)
{
    mount_table_add_fstab(site->arena, &site->boot_mounts, "/etc/fstab", evidence(site, "/etc/fstab"));
    for (const char *const *glob = WORDS(UNIT_GLOBS); *glob; glob++) {
        struct words units = survey_paths(site->survey, "%s", *glob);

        /* A masked unit is a link to /dev/null, and so no gap. */
        EACH (unit, &units)
            if (survey_file(site->survey, "%s", *unit))
                mount_table_add_unit(site->arena, &site->boot_mounts, *unit,
                                     survey_file(site->survey, "%s", *unit));
    }
}

static void read_swaps(struct site *site)
{
    struct words lines = text_split(site->arena, evidence(site, "/proc/swaps"), "\n");

    EACH (line, &lines)
        if (**line == '/')
            PUSH(site->arena, &site->swaps)->source =
                octal_decode(site->arena, arena_strndup(site->arena, *line, strcspn(*line, " \t")));
}

static void read_exports_file(struct site *site, const char *file, struct export_lines *into)
{
    const char *text = evidence(site, file);

    if (!text && survey_has(site->survey, "%s", file))
        site->exports_gap = file;
    exports_parse(site->arena, into, file, text);
}

static void read_exports(struct site *site)
{
    struct words more = survey_paths(site->survey, "/etc/exports.d/*.exports");

    read_exports_file(site, "/etc/exports", &site->exports);
    EACH (file, &more)
        read_exports_file(site, *file, &site->exports);
    read_exports_file(site, "/var/lib/nfs/etab", &site->live_exports);
}

/* Only once the list of arrays has stopped growing. */
static void tie_arrays_to_blocks(struct site *site)
{
    EACH (array, &site->arrays) {
        if (!array->block->array)
            array->block->array = array;
        EACH (member, &array->members)
            if (member->block)
                *PUSH(site->arena, &member->block->memberships) = (struct membership){array, member};
    }
}

struct site *site_seen(struct work *w, const struct host *host, const struct survey *s, unsigned parts)
{
    struct site *site = NEW(w->arena, struct site);
    bool has_xiraid = xiraid_is_on(host, survey_has(s, XIRAID_ADDRESS_FILE));

    *site = (struct site){
        w, w->arena, host, s, has_xiraid ? &xiraid_backend : &md_backend, blocks_seen(w->arena, host, s)};
    if (!survey_has(s, "/sys/block"))
        words_add(w->arena, &site->gaps, "/sys/block cannot be read.");
    if (site->blocks.links_unseen)
        words_add(w->arena, &site->gaps, "The links under /dev cannot be read.");
    read_mounts(site);
    read_boot_mounts(site);
    read_swaps(site);
    read_exports(site);
    md_read(site);
    if ((parts & SITE_ZFS) && !zfs_read(site)) {
        site->zfs_failure = w->failure;
        words_add(w->arena, &site->gaps, work_forgive(w));
    }
    if (has_xiraid && (((parts & SITE_ARRAYS) && !xiraid_read_arrays(site)) ||
                       ((parts & SITE_POOLS) && !xiraid_read_pools(site)))) {
        site->arrays_failure = w->failure;
        words_add(w->arena, &site->gaps, work_forgive(w));
    }
    tie_arrays_to_blocks(site);
    return site;
}

struct site *site_load(struct work *w, const struct host *host, unsigned parts)
{
    struct survey *s = survey_new(w, host);

    site_want(s);
    if (parts & SITE_ZFS)
        zfs_want(s, parts & SITE_DATASETS);
    return survey_take(s, 60000) ? site_seen(w, host, s, parts) : NULL;
}

struct site *site_load_arrays(struct work *w, const struct host *host, unsigned parts)
{
    struct site *site = site_load(w, host, parts | SITE_ARRAYS | SITE_ZFS);

    if (site && site->arrays_failure.code)
        w->failure = site->arrays_failure;
    return site && !site->arrays_failure.code ? site : NULL;
}

struct array *site_array(struct site *site, const char *id)
{
    const struct block *device = blocks_find(site->arena, &site->blocks, id);
    struct array *found = NULL;
    struct words names = {0};
    size_t matches = 0;

    EACH (array, &site->arrays) {
        words_add(site->arena, &names, array->name);
        if (text_is(array->name, id) || (array->uuid && strcasecmp(array->uuid, id) == 0) ||
            array->block == device) {
            found = array;
            matches++;
        }
    }
    if (matches > 1)
        work_fail(site->w, ERR_INVALID_ARGUMENT, NULL,
                  "%zu arrays on %s answer to %s." NEXT "Give the device or the UUID from raid_list.", matches,
                  site->host->name, id);
    else if (!matches && site->zfs_failure.code)
        work_fail(site->w, ERR_NOT_FOUND, NULL,
                  "No array %s was seen on %s, whose ZFS pools cannot be read. %s" NEXT "%s", id,
                  site->host->name, site->zfs_failure.message, site->zfs_failure.hint);
    else if (!matches)
        work_fail(site->w, ERR_NOT_FOUND, NULL, "There is no array %s on %s." NEXT "%s", id, site->host->name,
                  names.count ? text_suggest(site->arena, id, &names) : "It has none.");
    return matches == 1 ? found : NULL;
}

/* NULL too when several have it. */
static struct block *with_identity(struct site *site, const char *id)
{
    if (!site->by_identity.places)
        EACH (block, &site->blocks.all) {
            const char *identity = block_identity(site->arena, *block);

            if (!lookup_add(site->arena, &site->by_identity, identity, *block))
                lookup_add(site->arena, &site->shared_identities, identity, *block);
        }
    return lookup_find(&site->shared_identities, id) ? NULL : lookup_find(&site->by_identity, id);
}

struct block *site_block(struct site *site, const char *id)
{
    struct block *block = strstr(id, "..") ? NULL : blocks_find(site->arena, &site->blocks, id);
    struct file_info file;

    if (!block && *id != '/')
        block = with_identity(site, id);
    if (!block && *id == '/') {
        if (!file_inspect(site->w, site->host, id, &file))
            return NULL;
        block = blocks_find(site->arena, &site->blocks, file.path);
    }
    if (block && !block->unlisted)
        return block;
    if (lookup_find(&site->shared_identities, id))
        work_fail(site->w, ERR_NOT_FOUND, NULL,
                  "Several disks on %s have the serial %s." NEXT "Give the path from disk_list.",
                  site->host->name, id);
    else
        work_fail(site->w, ERR_NOT_FOUND, NULL, "There is no disk %s on %s." NEXT "disk_list shows its disks.",
                  id, site->host->name);
    return NULL;
}

bool site_change(struct site *site, const char *const argv[])
{
    static const char script[] = "\"$@\" </dev/null || exit; udevadm settle --timeout=30 2>/dev/null; :";

    return host_must(site->w, site->host,
                     &(struct command){argv, script, .changes = true, .timeout_ms = 3600000, .name = argv[0]},
                     NULL);
}
