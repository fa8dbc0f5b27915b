/* get_backups and get_storage_content. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/backup_jobs.h"
#include "toolsets/proxmox/storage/download.h"
#include "toolsets/proxmox/storage/storages.h"

struct volume_args {
    const char *cluster, *node, *storage, *content, *guest;
    int64_t offset, vmid;
    bool jobs, downloadable;
    struct pve *p;
};

static bool volumes_resolve(struct call *c, void *args)
{
    struct volume_args *a = args;
    struct pve_node node = {0};
    struct guest g;

    if (!(a->p = pve_open(c, a->cluster)) || !protection_allows_reads(a->p) ||
        (a->node && !node_resolve(a->p, a->node, &node)))
        return false;
    a->node = node.name;
    /* A VMID needs no guest: the backups of a deleted one are those that are looked for. */
    if (!a->guest || (text_to_int(a->guest, &a->vmid) && a->vmid > 0))
        return true;
    if (!guest_find(a->p, a->guest, &g))
        return false;
    a->vmid = text_int(g.id);
    return guest_target(a->p, &g) != NULL;
}

static void put_volume(struct arena *a, json_t *to, const json_t *row, bool with_content)
{
    copy_texts(a, to, row,
               with_content ? WORDS("volid", "content", "node", "notes") : WORDS("volid", "node", "notes"));
    copy_int(to, "vmid", row, "vmid");
    copy_time(a, to, "created", row, "ctime");
    copy_scaled(to, "size_gb", row, "size", PVE_GIB);
    if (pve_flag(row, "protected"))
        put_bool(to, "protected", true);
    put_text(to, "verification", pve_text(a, get(row, "verification"), "state"));
}

static bool list(struct call *c, const struct volume_args *a, const char *content, const char *thing)
{
    json_t *rows = new_array(c->arena);
    struct volumes volumes;

    if (!volumes_list(a->p, &(struct volume_query){a->node, a->storage, content, a->vmid}, &volumes))
        return false;
    EACH_ITEM (row, volumes.rows)
        put_volume(c->arena, push_object(rows), row, !content);
    say_listed(c, json_array_size(rows), thing,
               volumes.gaps.count ? words_join(c->arena, &volumes.gaps, " ") : NULL);
    result_page(c, arena_printf(c->arena, "%ss", thing), rows, a->offset, 0);
    return true;
}

static bool backups_run(struct call *c, void *args)
{
    const struct volume_args *a = args;

    if (a->jobs && (a->node || a->storage))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Jobs belong to the whole cluster." NEXT "Leave node and storage out.");
    return a->jobs ? backup_jobs_list(a->p, a->vmid, a->offset) : list(c, a, "backup", "backup");
}

static bool content_run(struct call *c, void *args)
{
    const struct volume_args *a = args;

    return a->downloadable ? download_list_templates(a->p, a->node, a->offset)
                           : list(c, a, a->content, "volume");
}

#define PLACE_PARAMS \
    {NODE_FIELD(struct volume_args), .help = "Only there."}, \
        {FIELD(struct volume_args, storage), .syntax = syntax_pve_storage, .help = "Default: all."}, \
        {OFFSET_FIELD(struct volume_args)}, \
    { \
        CLUSTER_FIELD(struct volume_args) \
    }

const struct tool tool_get_backups = {
    .name = "get_backups",
    .summary = "List Proxmox backups, newest first, or the backup jobs.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_GREEN,
    PARAMS(struct volume_args,
           {FIELD(struct volume_args, guest), .aliases = WORDS("vmid"), .names = RESOURCE_GUEST,
            .help = "VMID or name."},
           {FIELD(struct volume_args, jobs), .help = "The jobs, and guests in none."}, PLACE_PARAMS),
    .resolve = volumes_resolve,
    .run = backups_run,
};

const struct tool tool_get_storage_content = {
    .name = "get_storage_content",
    .summary = "List ISOs, container templates and disks on Proxmox storages.",
    .example = "{\"content\":\"iso\"}",
    .tier = TIER_GREEN,
    PARAMS(struct volume_args,
           {FIELD(struct volume_args, content),
            .choices = WORDS("iso", "vztmpl", "backup", "images", "rootdir"), .help = "Only these."},
           {FIELD(struct volume_args, downloadable), .help = "Proxmox's catalogue of templates."},
           PLACE_PARAMS),
    .resolve = volumes_resolve,
    .run = content_run,
};
