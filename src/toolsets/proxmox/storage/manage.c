/* manage_volume: ISOs, container templates and backups. It never touches a guest's disk. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/download.h"
#include "toolsets/proxmox/storage/storages.h"

struct manage_args {
    struct download d; /* `node` and `storage` serve every action */
    const char *cluster, *action, *volid;
    struct pve *p;
    const json_t *volume;
};

static bool is_action(const struct manage_args *a, const char *action)
{
    return text_is(a->action, action);
}

static bool is_backup(const struct manage_args *a)
{
    return text_is(a->d.content, "backup");
}

/* A guest's protection covers its backups, also when the guest is gone. */
static bool add_owner(struct manage_args *a)
{
    int64_t vmid = pve_int(a->volume, "vmid");
    const json_t *row = guest_row(a->p, vmid);

    if (!row)
        return vmid <= 0 || protection_add_unlisted(a->p, arena_printf(a->p->arena, "%" PRId64, vmid));
    struct guest g = guest_of_row(a->p->arena, row);
    guest_target(a->p, &g)->affected_only = true;
    return guest_is_identifiable(a->p, &g);
}

static bool find_volume(struct call *c, struct manage_args *a)
{
    struct download *d = &a->d;

    if (!a->volid || d->storage || d->url || d->checksum || d->filename || d->template)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s takes `volid`, and `node` where each has its own." NEXT
                    "get_backups and get_storage_content list them.",
                    a->action);
    const char *path = strchr(a->volid, ':') + 1;
    d->content = arena_strndup(c->arena, path, strcspn(path, "/"));
    if (!is_backup(a) && !(is_action(a, "delete") && text_in(d->content, WORDS("iso", "vztmpl"))))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s is no backup%s." NEXT "get_backups lists those that are.",
                    a->volid, is_action(a, "delete") ? ", ISO or template" : "");
    if (!(a->volume = volume_find(a->p, d->node, a->volid, d->content)))
        return false;
    d->storage = get_text(a->volume, "storage");
    if (get_text(a->volume, "node"))
        node_target(a->p, d->node = get_text(a->volume, "node"));
    if (!d->node)
        d->node =
            get_text(json_array_get(storages_find(a->p, &(struct volume_query){NULL, d->storage}), 0), "node");
    return !is_backup(a) || add_owner(a);
}

static bool resolve(struct call *c, void *args)
{
    struct manage_args *a = args;
    struct pve_node node = {0};

    if (!(a->p = pve_open(c, a->cluster)) || (a->d.node && !node_find(a->p, a->d.node, &node)) ||
        !pve_resources(a->p) || !protection_is_visible(a->p))
        return false;
    a->d.node = node.name;
    if (is_action(a, "download") && a->volid)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A download has no volid yet." NEXT "Give `storage`, and `filename` to rename it.");
    if (is_action(a, "download") ? !download_resolve(a->p, &a->d) : !find_volume(c, a))
        return false;
    a->volid = a->volid ? a->volid : a->d.volid;
    target_add(c, RESOURCE_OTHER, NULL, a->volid)->scope = arena_printf(c->arena, "proxmox %s", a->p->name);
    return true;
}

static void undo_by(struct call *c, const struct manage_args *a, const char *action, const char *how)
{
    json_t *arguments = plan_undo(c, "manage_volume", how);

    put_text(arguments, "action", action);
    put_text(arguments, "volid", a->volid);
    put_text(arguments, "node", a->d.node);
    put_text(arguments, "cluster", a->p->name);
}

static bool warn_of_last_backup(struct call *c, const struct manage_args *a)
{
    int64_t vmid = pve_int(a->volume, "vmid");
    struct volumes all;

    if (vmid <= 0)
        return true;
    if (!volumes_list(a->p, &(struct volume_query){.content = "backup", .vmid = vmid}, &all))
        return false;
    EACH_ITEM (row, all.rows)
        if (!text_is(get_text(row, "volid"), a->volid) && !backup_is_damaged(row))
            return true;
    plan_warn(c, "No other sound backup of the guest %" PRId64 " is in sight%s.", vmid,
              guest_row(a->p, vmid) ? "" : ", and neither is the guest");
    return true;
}

static bool delete_plan(struct call *c, const struct manage_args *a)
{
    int64_t made = pve_int(a->volume, "ctime");

    plan_describe(c, "Delete %s%s%s%s.", a->volid, get(a->volume, "node") ? " on " : "",
                  get(a->volume, "node") ? a->d.node : "",
                  made > 0 ? arena_printf(c->arena, ", which is %s old", pve_age(c->arena, made)) : "");
    plan_change(c, "delete", "volume", a->volid);
    plan_no_undo(c, "The file is gone for good.");
    if (pve_flag(a->volume, "protected"))
        plan_block(c, "The backup is protected. The action unprotect ends that.");
    if (text_is(a->d.content, "iso"))
        plan_warn(c, "A VM that still has it in its drive will not start.");
    return !is_backup(a) || warn_of_last_backup(c, a);
}

static bool plan(struct call *c, void *args)
{
    const struct manage_args *a = args;
    bool protects = is_action(a, "protect");

    plan_rests_on(c, "volume", a->volid);
    plan_rests_on(c, "made", pve_text(c->arena, a->volume, "ctime"));
    plan_rests_on(c, "node", a->volume ? get_text(a->volume, "node") : a->d.node);
    if (is_action(a, "download")) {
        undo_by(c, a, "delete", "plan_undo deletes the file.");
        return download_plan(a->p, &a->d);
    }
    if (is_action(a, "delete"))
        return delete_plan(c, a);
    plan_describe(c, protects ? "Protect %s from pruning and deletion." : "End the protection of %s.",
                  a->volid);
    plan_change(c, "modify", "volume", a->volid);
    undo_by(c, a, protects ? "unprotect" : "protect",
            protects ? "plan_undo ends the protection." : "plan_undo protects it again.");
    if (!protects)
        plan_warn(c, "The next backup job may then prune it.");
    if (pve_flag(a->volume, "protected") == protects)
        plan_nothing_to_do(c, "%s is %s.", a->volid, protects ? "protected already" : "not protected");
    return true;
}

static bool run(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const char *path =
        arena_printf(c->arena, "/nodes/%s/storage/%s/content/%s", rest_encode(c->arena, a->d.node),
                     rest_encode(c->arena, a->d.storage), rest_encode(c->arena, a->volid));
    json_t *fields = new_object(c->arena);

    put_text(c->result, "volid", a->volid);
    put_text(c->result, "node", a->d.node);
    if (is_action(a, "download"))
        return download_run(a->p, &a->d);
    if (is_action(a, "delete"))
        return change_send(a->p, NULL, "DELETE", path, NULL);
    put_bool(fields, "protected", is_action(a, "protect"));
    return change_send(a->p, NULL, "PUT", path, fields);
}

static bool verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const json_t *found = NULL;
    struct volumes now;

    if (!volumes_list(a->p, &(struct volume_query){a->d.node, a->d.storage, a->d.content}, &now))
        return false;
    if (now.unread)
        return fail(c->w, ERR_UNAVAILABLE, "%s" NEXT "Look with get_storage_content.",
                    words_join(c->arena, &now.gaps, " "));
    EACH_ITEM (row, now.rows)
        found = text_is(get_text(row, "volid"), a->volid) ? row : found;
    const char *state = !found                         ? "not there"
                        : !is_backup(a)                ? "there"
                        : pve_flag(found, "protected") ? "protected"
                                                       : "not protected";
    if (is_action(a, "delete") ? found != NULL
                               : !found || pve_flag(found, "protected") != is_action(a, "protect"))
        return fail(c->w, ERR_FAILED,
                    "Proxmox reported no error, but %s is %s." NEXT "Look with get_storage_content.", a->volid,
                    is_action(a, "delete") ? "still there" : state);
    copy_scaled(c->result, "size_gb", found, "size", PVE_GIB);
    say(c, "%s is %s.", a->volid, found ? state : "deleted");
    return true;
}

const struct tool tool_manage_volume = {
    .name = "manage_volume",
    .summary = "Download an ISO or a container template to Proxmox, protect a backup, or delete any of these.",
    .example = "{\"action\":\"download\",\"node\":\"pve1\",\"template\":\"debian-12-standard\"}",
    .actions = (const struct action[]){{"download", TIER_RED, .traits = TOOL_JOB | TOOL_CANCELLABLE},
                                       {"protect", TIER_YELLOW},
                                       {"unprotect", TIER_RED},
                                       {"delete", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {0}},
    PARAMS(
        struct manage_args, {FIELD(struct manage_args, action), .required = true, .help = "What to do."},
        {FIELD(struct manage_args, volid), .syntax = syntax_pve_volume, .help = "Unless downloading."},
        {FIELD(struct download, template), .syntax = syntax_download_name, .help = "From Proxmox's catalogue."},
        {FIELD(struct download, url), .syntax = syntax_download_url, .help = "Or this, with checksum."},
        {FIELD(struct download, checksum), .syntax = syntax_checksum, .help = "Hex."},
        {FIELD(struct download, filename), .syntax = syntax_download_name, .help = "Default: the URL's."},
        {FIELD(struct download, storage), .syntax = syntax_pve_storage, .help = "Where to."},
        {NODE_FIELD(struct download), .help = "Where."}, {CLUSTER_FIELD(struct manage_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
