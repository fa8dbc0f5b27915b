#include "toolsets/proxmox/migration/migration.h"

#include "toolsets/proxmox/cluster/replication.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/storage/storages.h"

static bool runs(const struct migration *m)
{
    return !text_is(guest_state(m->g.status), "stopped");
}

bool migration_preview(struct migration *m, const char *to)
{
    m->preview = pve_get(m->p, "%s/migrate?target=%s", m->g.path, rest_encode(m->p->arena, to));
    /* Before version 9 there is none for containers. */
    return m->preview || (m->p->status == 501 && work_clear_error(m->p->w));
}

/* VMs spell the preview's keys with underscores, containers with dashes. */
static const json_t *part(struct arena *a, const json_t *preview, const char *key)
{
    return get(preview, key) ? get(preview, key) : get(preview, text_swap(a, key, "_", '-'));
}

static const json_t *storage_of(const struct migration *m, const char *key)
{
    return pve_is_disk_key(key)
               ? storage_row(m->p, m->g.node, pve_disk_storage(m->p->arena, get_text(m->g.config, key)))
               : NULL;
}

bool migration_disk_is_local(const struct migration *m, const char *key)
{
    const json_t *storage = storage_of(m, key);

    return storage && !pve_flag(storage, "shared");
}

/* A container's preview says nothing of its disks. */
static void weigh_disks(const struct migration *m, const char *to, const json_t *verdict, struct words *why)
{
    struct arena *a = m->p->arena;
    struct words lacking = m->storage ? (struct words){0} : get_words(a, verdict, "unavailable_storages");

    EACH_MEMBER (key, value, m->g.config) {
        const char *disk = json_string_value(value), *name = get_text(storage_of(m, key), "storage");

        if (name && !storage_row(m->p, to, name) && !(m->storage && migration_disk_is_local(m, key)))
            words_add_once(a, &lacking, name);
        if (pve_is_disk_key(key) && pve_disk_is_nodes_own(a, disk) &&
            !text_is(pve_property(a, disk, "shared"), "1"))
            words_addf(a, why, "%s is a folder or a device of %s.", key, m->g.node);
    }
    if (lacking.count)
        words_addf(a, why, "%s lacks the storage %s.", to, words_join(a, &lacking, ", "));
    EACH_ITEM (disk, get(m->preview, "local_disks")) {
        const char *volid = pve_text(a, disk, "volid");

        if (volid && pve_flag(disk, "cdrom") && !strstr(volid, "cloudinit"))
            words_addf(a, why, "The local ISO %s is attached. Eject it with update_guest and iso: none.",
                       volid);
    }
}

/* A mapped device is listed among the local ones too, and moves with a VM that is off. */
static void weigh_devices(const struct migration *m, const char *to, const json_t *verdict, struct words *why)
{
    struct arena *a = m->p->arena;
    struct words local = get_words(a, m->preview, "local_resources"),
                 mapped = get_words(a, m->preview, "mapped-resources"),
                 unmapped = get_words(a, verdict, "unavailable-resources"), bound = {0};

    EACH (device, &local)
        if (runs(m) || !words_have(&mapped, *device))
            words_add(a, &bound, *device);
    if (bound.count)
        words_addf(a, why, "%s uses devices of %s: %s.", m->g.label, m->g.node, words_join(a, &bound, ", "));
    if (unmapped.count)
        words_addf(a, why, "%s has no mapping for %s.", to, words_join(a, &unmapped, ", "));
}

struct words migration_obstacles(const struct migration *m, const char *to)
{
    struct arena *a = m->p->arena;
    const json_t *verdict = get(part(a, m->preview, "not_allowed_nodes"), to);
    struct words why = {0}, copies = {0};

    weigh_disks(m, to, verdict, &why);
    weigh_devices(m, to, verdict, &why);
    EACH_ITEM (blocker, get(verdict, "blocking-ha-resources"))
        words_addf(a, &why, "An HA rule with %s keeps it off %s.",
                   get_text(blocker, "sid") ? get_text(blocker, "sid") : "another guest", to);
    if (m->storage && guest_has_ha(&m->g))
        words_add(a, &why, "HA carries this out, and takes no storage. Move the disks first.");
    if (guest_is_vm(&m->g) && runs(m) && !guest_has_ha(&m->g))
        copies = replication_targets(m->p, &m->g);
    if (copies.count && !words_have(&copies, to))
        words_addf(a, &why, "While it runs, it moves only to a node that it is replicated to: %s.",
                   words_join(a, &copies, ", "));
    return why;
}

struct words migration_companions(const struct migration *m)
{
    struct words ids = get_words(m->p->arena, m->preview, "dependent-ha-resources");

    EACH (id, &ids)
        *id = strchr(*id, ':') ? strchr(*id, ':') + 1 : *id;
    return ids;
}

bool migration_plan(const struct migration *m)
{
    struct pve *p = m->p;
    struct words companions = migration_companions(m);

    EACH_ITEM (disk, get(m->preview, "local_disks"))
        if (pve_text(p->arena, disk, "volid") && !pve_flag(disk, "cdrom"))
            plan_warn(p->c, "The local disk %s (%s) is copied over the network.",
                      pve_text(p->arena, disk, "volid"), text_size(p->arena, pve_int(disk, "size")));
    EACH (id, &companions) {
        const json_t *row = guest_row(p, text_int(*id));
        struct guest g = row ? guest_of_row(p->arena, row) : guest_at(p->arena, "qemu", m->g.node, *id, NULL);

        if (row ? !guest_is_identifiable(p, &g) : !protection_add_unlisted(p, g.id))
            return false;
        guest_target(p, &g)->affected_only = true;
        plan_warn(p->c, "An HA rule moves %s with %s.", g.label, m->g.label);
    }
    plan_rests_on(p->c, arena_printf(p->arena, "companions of %s", m->g.id),
                  words_join(p->arena, &companions, " "));
    return true;
}

bool migration_send(struct migration *m, const char *to)
{
    struct pve *p = m->p;
    json_t *fields = new_object(p->arena);

    put_text(fields, "target", to);
    if (runs(m))
        put_bool(fields, guest_is_vm(&m->g) ? "online" : "restart", true);
    if (json_array_size(get(m->preview, "local_disks")) && get(fields, "online"))
        put_bool(fields, "with-local-disks", true);
    put_text(fields, guest_is_vm(&m->g) ? "targetstorage" : "target-storage", m->storage);
    guest_put(p->c, &m->g);
    return change_send(p, &m->g, "POST", arena_printf(p->arena, "%s/migrate", m->g.path), fields);
}

bool migration_verify(struct migration *m, const char *to)
{
    return change_reached(m->p, &m->g, (struct goal){guest_state(m->g.status), to});
}
