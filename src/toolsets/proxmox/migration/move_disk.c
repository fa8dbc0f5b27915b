#include "toolsets/proxmox/migration/move_disk.h"

#include "toolsets/proxmox/guests/snapshots.h"
#include "toolsets/proxmox/storage/storages.h"

/* NULL for what cannot move. A cloud-init drive can. */
static const char *storage_of(struct arena *a, const struct guest *g, const char *key)
{
    const char *disk = pve_is_disk_key(key) && !text_starts(key, "unused") ? get_text(g->config, key) : NULL;

    return disk && text_is(pve_property(a, disk, "media"), "cdrom") && !strstr(disk, "cloudinit")
               ? NULL
               : pve_disk_storage(a, disk);
}

static bool fail_unknown(struct call *c, const struct guest *g, const char *disk)
{
    struct words disks = {0};

    EACH_MEMBER (key, value, g->config)
        if (storage_of(c->arena, g, key))
            words_addf(c->arena, &disks, "%s (on %s)", key, storage_of(c->arena, g, key));
    words_sort(&disks);
    return fail(c->w, ERR_NOT_FOUND, "%s has no disk %s that can move." NEXT "It has %s.", g->label, disk,
                disks.count ? words_join(c->arena, &disks, ", ") : "none");
}

static void warn_of_room(struct subject *s, const struct disk_move *move)
{
    struct call *c = s->p->c;
    const json_t *row = storage_row(s->p, s->g.node, move->storage);
    int64_t total = pve_int(row, "maxdisk"), room = total - MIN(MAX(pve_int(row, "disk"), 0), total), bytes;

    if (total > 0 && pve_size(pve_property(c->arena, get_text(s->g.config, move->disk), "size"), &bytes) &&
        bytes > room)
        plan_mention(c, "The disk has up to %s, and %s has %s free.", text_size(c->arena, bytes), move->storage,
                     text_size(c->arena, room));
}

bool move_disk_plan(struct subject *s, const struct disk_move *move)
{
    struct call *c = s->p->c;
    const struct guest *g = &s->g;
    const char *from = storage_of(c->arena, g, move->disk);
    struct snapshots all;

    if (!from)
        return fail_unknown(c, g, move->disk);
    if (!storage_check(s->p, g->node, move->storage, guest_disk_content(g)) || !snapshots_list(s->p, g, &all))
        return false;
    plan_describe(c, "Move the disk %s of %s on %s from %s to %s. The old copy %s.", move->disk, g->label,
                  g->node, from, move->storage,
                  move->delete_source ? "is then deleted" : "stays, as an unused disk");
    put_text(change_of(s, "modify", from, move->storage), "disk", move->disk);
    change_rests_on(s);
    plan_rests_on(c, "disk", get_text(g->config, move->disk));
    json_t *undo = change_undo(s, "migrate_guest", "plan_undo copies it back.");
    put_text(undo, "disk", move->disk);
    put_text(undo, "storage", from);
    put_bool(undo, "delete_source", move->delete_source);
    if (text_is(from, move->storage)) {
        plan_nothing_to_do(c, "The disk %s of %s is on %s already.", move->disk, g->label, from);
        return true;
    }
    change_needs_quorum(s->p);
    if (move->delete_source)
        plan_destroys(c);
    if (!text_is(guest_state(g->status), "stopped") && (!guest_is_vm(g) || text_starts(move->disk, "tpmstate")))
        plan_block(c, "Proxmox does not move that disk while %s runs. Stop it first.", g->label);
    if (json_array_size(all.rows))
        plan_warn(c, move->delete_source
                         ? "Proxmox refuses to delete the old copy if a snapshot of the guest holds it."
                         : "The guest's snapshots stay with the old copy.");
    warn_of_room(s, move);
    return true;
}

bool move_disk_run(struct subject *s, const struct disk_move *move)
{
    json_t *fields = new_object(s->p->arena);

    put_text(fields, guest_is_vm(&s->g) ? "disk" : "volume", move->disk);
    put_text(fields, "storage", move->storage);
    put_bool(fields, "delete", move->delete_source);
    put_text(fields, "digest", get_text(s->g.config, "digest"));
    put_text(s->p->c->result, "disk", move->disk);
    return change_guest(s, "POST", guest_is_vm(&s->g) ? "/move_disk" : "/move_volume", fields);
}

bool move_disk_verify(struct subject *s, const struct disk_move *move)
{
    struct call *c = s->p->c;
    const char *old = pve_property(c->arena, get_text(s->g.config, move->disk), NULL);

    if (!guest_read(s->p, &s->g))
        return false;
    if (!text_is(storage_of(c->arena, &s->g, move->disk), move->storage))
        return change_unseen(c, "the disk %s is not on %s", move->disk, move->storage);
    put_text(c->result, "volume", pve_property(c->arena, get_text(s->g.config, move->disk), NULL));
    EACH_MEMBER (key, value, s->g.config)
        if (text_starts(key, "unused") && text_is(json_string_value(value), old))
            note(c, "The old copy %s stays as %s, and takes its space until a person removes it.", old, key);
    say(c, "The disk %s of %s is on %s.", move->disk, s->g.label, move->storage);
    return true;
}
