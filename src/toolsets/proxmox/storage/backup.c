/* create_backup. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/guests/snapshots.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct backup_args {
    struct subject s;
    const char *storage, *notes;
    bool protected;
    struct word_set earlier; /* the volume IDs that were there before */
};

/* Proxmox answers `local`, the node's root filesystem, when the admin has chosen nothing. */
static const char *chosen_default(struct pve *p, const char *node)
{
    const char *storage =
        get_text(pve_get(p, "/nodes/%s/vzdump/defaults", rest_encode(p->arena, node)), "storage");

    work_clear_error(p->w);
    return text_is(storage, "local") ? NULL : storage;
}

/* The node's own default if it has one that works, or else the only choice. */
static bool choose_storage(struct call *c, struct backup_args *a)
{
    const char *node = a->s.g.node;
    const json_t *storages = storages_find(a->s.p, &(struct volume_query){node, NULL, "backup"});
    struct words usable = {0};

    if (!storages)
        return false;
    EACH_ITEM (row, storages)
        if (text_is(get_text(row, "status"), "available"))
            words_add(c->arena, &usable, get_text(row, "storage"));
    a->storage = usable.count == 1 ? usable.items[0] : chosen_default(a->s.p, node);
    if (a->storage && words_have(&usable, a->storage))
        return true;
    if (!usable.count)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s shows no available storage for backups." NEXT "get_storage shows each one's state.",
                    node);
    return fail(c->w, ERR_INVALID_ARGUMENT,
                "%s has several storages for backups, and no default." NEXT "Give `storage`: %s.", node,
                words_join(c->arena, &usable, ", "));
}

static void warn_of_skipped_disks(struct call *c, const struct guest *g)
{
    EACH_MEMBER (key, value, g->config)
        if (pve_is_disk_key(key) && pve_disk_is_skipped(c->arena, key, json_string_value(value)))
            plan_warn(c, "The disk %s stays out of backups.", key);
}

/* The most that a backup reads. Only a running container tells how much of a disk it uses. */
static double bytes_to_save(struct arena *a, const struct guest *g)
{
    double total = 0;

    EACH_MEMBER (key, value, g->config) {
        const char *disk = json_string_value(value);
        int64_t bytes = text_is(key, "rootfs") ? pve_int(g->status, "disk") : 0;

        if (pve_is_disk_key(key) && !pve_disk_is_skipped(a, key, disk) &&
            !text_is(pve_property(a, disk, "media"), "cdrom") &&
            (bytes > 0 || pve_size(pve_property(a, disk, "size"), &bytes)))
            total += (double)bytes;
    }
    return total;
}

static bool list_own(struct backup_args *a, struct volumes *ret)
{
    return volumes_list(a->s.p, &(struct volume_query){a->s.g.node, a->storage, "backup", text_int(a->s.g.id)},
                        ret);
}

/* A backup that fills its storage stops whatever else writes there, which for `local` is the node itself. */
static bool check_room(struct call *c, struct backup_args *a)
{
    const struct guest *g = &a->s.g;
    const json_t *row = json_array_get(storages_find(a->s.p, &(struct volume_query){g->node, a->storage}), 0);
    int64_t total = pve_int(row, "maxdisk"), room = total - MIN(MAX(pve_int(row, "disk"), 0), total);
    int64_t needed = (int64_t)MIN(bytes_to_save(c->arena, g), 9e18);
    struct volumes earlier = {0};

    if (total <= 0)
        plan_warn(c, "%s does not tell how much room it has.", a->storage);
    if (total <= 0 || needed <= room)
        return true;
    /* A backup server stores only what has changed since the guest's last backup. */
    if (text_is(get_text(row, "plugintype"), "pbs") && !list_own(a, &earlier))
        return false;
    plan_raise(c, json_array_size(earlier.rows) ? TIER_YELLOW : TIER_RED,
               "The backup may not fit, and would then fill %s.", a->storage);
    plan_mention(c, "%s has up to %s to save, and %s has %s free.", g->label, text_size(c->arena, needed),
                 a->storage, text_size(c->arena, room));
    return true;
}

/* The most unprotected backups of one guest that the storage keeps; 0 when there is no limit, or it is not
 * told. */
static int64_t retention_of(struct backup_args *a)
{
    struct pve *p = a->s.p;
    const char *rules = get_text(pve_get(p, "/nodes/%s/vzdump/defaults?storage=%s",
                                         rest_encode(p->arena, a->s.g.node), rest_encode(p->arena, a->storage)),
                                 "prune-backups");
    struct words parts = text_split(p->arena, rules, ",");
    int64_t limit = 0;

    work_clear_error(p->w);
    EACH (part, &parts)
        if (strchr(*part, '='))
            limit += MIN(MAX(text_int(strchr(*part, '=') + 1), 0), INT32_MAX);
    return words_have(&parts, "keep-all=1") ? 0 : limit;
}

/* Proxmox refuses one more than the retention unless it may prune, or the new one is protected. */
static bool check_retention(struct call *c, struct backup_args *a)
{
    int64_t limit = a->protected ? 0 : retention_of(a), count = 0;
    struct volumes own = {0};

    if (limit && !list_own(a, &own))
        return false;
    EACH_ITEM (row, own.rows)
        count += !pve_flag(row, "protected");
    if (limit && count >= limit)
        plan_block(c,
                   "%s keeps %" PRId64
                   " of each guest's backups, and has that many of %s. Give protected: true, "
                   "which does not count, or delete one with manage_volume.",
                   a->storage, limit, a->s.g.label);
    return true;
}

/* The API judges every mount, and a backup only those that it saves. */
static bool can_snapshot_what_is_saved(struct pve *p, const struct guest *g)
{
    bool skips = false, able = true;

    EACH_MEMBER (key, value, g->config) {
        const char *disk = json_string_value(value);

        if (!pve_is_disk_key(key) || text_starts(key, "unused"))
            continue;
        if (pve_disk_is_skipped(p->arena, key, disk))
            skips = true;
        else
            able &= text_in(get_text(storage_row(p, g->node, pve_disk_storage(p->arena, disk)), "plugintype"),
                            WORDS("zfspool", "lvmthin", "rbd", "btrfs"));
    }
    return (skips && able) || snapshots_possible(p, g, false);
}

static bool plan(struct call *c, void *args)
{
    struct backup_args *a = args;
    const struct guest *g = &a->s.g;

    if (a->storage ? !storage_check(a->s.p, g->node, a->storage, "backup") : !choose_storage(c, a))
        return false;
    plan_describe(c, "Back up %s on %s to %s. No older backup is deleted.", g->label, g->node, a->storage);
    plan_change(c, "create", "backup", a->storage);
    plan_rests_on(c, "storage", a->storage);
    change_rests_on(&a->s);
    change_needs_quorum(a->s.p);
    warn_of_skipped_disks(c, g);
    if (!guest_is_vm(g) && text_is(guest_state(g->status), "running") && !can_snapshot_what_is_saved(a->s.p, g))
        plan_raise(c, TIER_RED,
                   "The storage of %s is not known to take snapshots. Without one, Proxmox suspends it for a "
                   "part of the backup.",
                   g->label);
    plan_no_undo(c, "Only manage_volume deletes the backup.");
    return check_retention(c, a) && check_room(c, a);
}

static const char *as_template(struct arena *a, const char *notes)
{
    struct buf text = {a};

    for (; *notes; notes++)
        if (*notes == '\n' || *notes == '\\')
            buf_add(&text, *notes == '\n' ? "\\n" : "\\\\");
        else if (*notes != '\r')
            buf_char(&text, *notes);
    return buf_text(&text);
}

static bool run(struct call *c, void *args)
{
    struct backup_args *a = args;
    json_t *fields = new_object(c->arena);
    struct volumes before;

    if (!list_own(a, &before))
        return false;
    /* An older backup would then pass for the new one. */
    if (before.unread)
        return fail(c->w, ERR_UNAVAILABLE, "%s" NEXT "Nothing was started. Try again.",
                    words_join(c->arena, &before.gaps, " "));
    EACH_ITEM (row, before.rows)
        set_add(c->arena, &a->earlier, get_text(row, "volid"));
    put_text(fields, "vmid", a->s.g.id);
    put_text(fields, "storage", a->storage);
    put_text(fields, "mode", "snapshot");
    put_text(fields, "compress", "zstd");
    /* The default applies the storage's retention, which deletes older backups. */
    put_bool(fields, "remove", false);
    if (a->protected)
        put_bool(fields, "protected", true);
    put_text(fields, "notes-template", a->notes && *a->notes ? as_template(c->arena, a->notes) : NULL);
    guest_put(c, &a->s.g);
    if (!change_send(a->s.p, &a->s.g, "POST",
                     arena_printf(c->arena, "/nodes/%s/vzdump", rest_encode(c->arena, a->s.g.node)), fields))
        return false;
    return get(c->result, "upid") ||
           change_unseen(c, "no backup began, as happens when %s has just left %s", a->s.g.label, a->s.g.node);
}

static bool verify(struct call *c, void *args)
{
    struct backup_args *a = args;
    struct volumes after;

    if (!list_own(a, &after))
        return false;
    EACH_ITEM (row, after.rows)
        if (!set_has(&a->earlier, get_text(row, "volid"))) {
            copy_texts(c->arena, c->result, row, WORDS("volid"));
            copy_scaled(c->result, "size_gb", row, "size", PVE_GIB);
            if (a->protected && !pve_flag(row, "protected"))
                return change_unseen(c, "the new backup is not protected");
            say(c, "%s is backed up to %s.", a->s.g.label, get_text(c->result, "volid"));
            return true;
        }
    if (after.gaps.count)
        return fail(c->w, ERR_UNAVAILABLE, "%s" NEXT "Look with get_backups.",
                    words_join(c->arena, &after.gaps, " "));
    return change_unseen(c, "%s holds no new backup of %s", a->storage, a->s.g.label);
}

static const char *syntax_notes(const char *text)
{
    return strstr(text, "{{") ? "free of {{, which Proxmox reads as a variable" : NULL;
}

const struct tool tool_create_backup = {
    .name = "create_backup",
    .summary = "Back up a Proxmox guest while it runs. Prunes nothing.",
    .example = "{\"guest\":\"web\",\"storage\":\"local\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB | TOOL_CANCELLABLE,
    PARAMS(struct backup_args, {SUBJECT_GUEST},
           {FIELD(struct backup_args, storage), .syntax = syntax_pve_storage, .help = "Where to."},
           {FIELD(struct backup_args, notes), .free_text = true, .max_bytes = 500, .syntax = syntax_notes,
            .help = "Up to 500 bytes."},
           {FIELD(struct backup_args, protected), .help = "Never pruned."}, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
