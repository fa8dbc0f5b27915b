/* restore_backup. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/guests/new_guest.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct restore_args {
    const char *cluster, *volid, *node, *storage, *pool;
    int64_t vmid;
    struct pve *p;
    const json_t *backup;
    struct guest source, g;
};

static const char *type_of(const json_t *backup)
{
    const char *volid = get_text(backup, "volid"), *subtype = get_text(backup, "subtype");

    if (text_in(subtype, WORDS("qemu", "lxc")))
        return subtype;
    if (text_matches_any(volid, WORDS("*/vzdump-qemu-*", "*:backup/vm/*")))
        return "qemu";
    return text_matches_any(volid, WORDS("*/vzdump-lxc-*", "*/vzdump-openvz-*", "*:backup/ct/*")) ? "lxc"
                                                                                                  : NULL;
}

/* Where the backup lies; for a shared one, where its guest is, or else any node that reaches it. */
static const char *default_node(struct restore_args *a, const json_t *origin)
{
    const char *home = get_text(origin, "node");

    if (get_text(a->backup, "node"))
        return get_text(a->backup, "node");
    if (home && !node_is_offline(a->p, home))
        return home;
    return get_text(
        json_array_get(storages_find(a->p, &(struct volume_query){NULL, get_text(a->backup, "storage")}), 0),
        "node");
}

static bool resolve(struct call *c, void *args)
{
    struct restore_args *a = args;
    struct pve_node node = {0};

    if (!(a->p = pve_open(c, a->cluster)) || (a->node && !node_find(a->p, a->node, &node)) ||
        !protection_is_visible(a->p) || !(a->backup = volume_find(a->p, node.name, a->volid, "backup")))
        return false;
    if (!type_of(a->backup))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is no backup of a VM or a container." NEXT "get_backups lists those that are.",
                    a->volid);
    const json_t *origin = guest_row(a->p, pve_int(a->backup, "vmid"));
    if (!new_guest_resolve(a->p, type_of(a->backup), a->node ? node.name : default_node(a, origin), a->vmid,
                           NULL, a->pool, &a->g))
        return false;
    /* A copy of a protected guest would have its name, its addresses and its data. */
    a->source = origin ? guest_of_row(c->arena, origin)
                       : guest_at(c->arena, a->g.type, a->g.node,
                                  arena_printf(c->arena, "%" PRId64, pve_int(a->backup, "vmid")), NULL);
    if (guest_is_protected(a->p, &a->source))
        guest_target(a->p, &a->source)->affected_only = true;
    return origin || protection_add_unlisted(a->p, a->source.id);
}

/* A container's default would be `local`, which usually holds none. */
static bool choose_storage(struct call *c, struct restore_args *a)
{
    const json_t *storages = storages_find(a->p, &(struct volume_query){a->g.node, NULL, "rootdir"});
    struct words names = {0};

    EACH_ITEM (row, storages)
        words_add(c->arena, &names, get_text(row, "storage"));
    a->storage = names.count == 1 ? names.items[0] : NULL;
    return a->storage ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "A container's restore must name the storage for its disks." NEXT "Give `storage`. %s has %s.",
                a->g.node, names.count ? words_join(c->arena, &names, ", ") : "none that takes containers");
}

/* The guest's own section of the config in the backup. NULL on failure. */
static json_t *saved_config(struct restore_args *a)
{
    struct arena *arena = a->p->arena;
    const json_t *text = pve_get(a->p, "/nodes/%s/vzdump/extractconfig?volume=%s",
                                 rest_encode(arena, a->g.node), rest_encode(arena, a->volid));
    struct words lines = text_split(arena, json_string_value(text), "\r\n");
    json_t *config = new_object(arena);

    for (size_t i = 0; i < lines.count && *lines.items[i] != '['; i++) {
        const char *line = lines.items[i], *colon = strchr(line, ':');

        if (colon && *line != '#')
            put_text(config, arena_strndup(arena, line, (size_t)(colon - line)), text_trim(arena, colon + 1));
    }
    return text ? config : NULL;
}

static void judge_backup(struct call *c, struct restore_args *a)
{
    const json_t *config = saved_config(a);

    if (!config)
        plan_warn(c, "The config in the backup could not be read, so Proxmox may yet refuse it. %s",
                  work_clear_error(c->w));
    new_guest_judge_copy(a->p, &a->g, config);
    if (!guest_is_vm(&a->g) && json_object_size(config) && !pve_flag(config, "unprivileged") &&
        pve_permissions(a->p) && !privilege_held(a->p->permissions, "/", "Sys.Modify"))
        plan_block(c, "The container is privileged, and the token lacks the Sys.Modify on / that this needs.");
    work_clear_error(c->w);
    if (backup_is_damaged(a->backup))
        plan_warn(c, "This backup failed its last verification.");
}

static bool plan(struct call *c, void *args)
{
    struct restore_args *a = args;
    int64_t made = pve_int(a->backup, "ctime");

    if (a->g.row) {
        plan_raise(c, TIER_BLACK,
                   "That would overwrite %s and its disks. Without `vmid`, the backup goes to a new guest.",
                   guest_of_row(c->arena, a->g.row).label);
        return true;
    }
    if ((!a->storage && !guest_is_vm(&a->g) && !choose_storage(c, a)) ||
        (a->storage && !storage_check(a->p, a->g.node, a->storage, guest_disk_content(&a->g))))
        return false;
    plan_describe(c, "Restore %s%s as the new %s on %s, and leave it stopped.", a->volid,
                  made > 0 ? arena_printf(c->arena, ", which is %s old,", pve_age(c->arena, made)) : "",
                  a->g.label, a->g.node);
    plan_rests_on(c, "storage", a->storage);
    judge_backup(c, a);
    /* Not refused, since a guest that is gone or on a dead node is what a restore is for. */
    if (!guest_is_identifiable(a->p, &a->source))
        plan_warn(c, "%s", work_clear_error(c->w));
    plan_warn(c, "It gets new MAC addresses, and keeps the original's name, any fixed IP address and its "
                 "start-at-boot setting.");
    return new_guest_plan(a->p, &a->g);
}

static bool run(struct call *c, void *args)
{
    struct restore_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "vmid", a->g.id);
    put_text(fields, guest_is_vm(&a->g) ? "archive" : "ostemplate", a->volid);
    put_text(fields, "storage", a->storage);
    put_bool(fields, "unique", true);
    if (!guest_is_vm(&a->g))
        put_bool(fields, "restore", true);
    return new_guest_send(a->p, &a->g, fields);
}

static bool verify(struct call *c, void *args)
{
    struct restore_args *a = args;

    (void)c;
    return new_guest_verify(a->p, &a->g);
}

const struct tool tool_restore_backup = {
    .name = "restore_backup",
    .summary = "Restore a Proxmox backup as a new, stopped guest.",
    .example = "{\"volid\":\"local:backup/vzdump-qemu-100-2026_01_31-02_00_00.vma.zst\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_CANCELLABLE,
    PARAMS(struct restore_args,
           {FIELD(struct restore_args, volid), .required = true, .syntax = syntax_pve_volume,
            .help = "From get_backups."},
           {FIELD(struct restore_args, vmid), VMID_LIMITS, .help = "Default: next free."},
           {NODE_FIELD(struct restore_args), .help = "Where."},
           {FIELD(struct restore_args, storage), .syntax = syntax_pve_storage, .help = "For its disks."},
           {POOL_FIELD(struct restore_args)}, {CLUSTER_FIELD(struct restore_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
