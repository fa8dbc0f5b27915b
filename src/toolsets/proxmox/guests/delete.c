/* delete_guest. */
#include "toolsets/proxmox/cluster/replication.h"
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/backup_jobs.h"

/* Proxmox frees only the volumes that bear the guest's own number. */
static bool is_others(struct arena *a, const struct guest *g, const char *volume)
{
    const char *name = strrchr(volume, '/') ? strrchr(volume, '/') : strchr(volume, ':');

    return name && text_matches(name + 1, "*-[1-9]*-disk-*") &&
           !text_matches(name + 1, arena_printf(a, "*-%s-disk-*", g->id));
}

static void plan_disks(struct call *c, const struct guest *g)
{
    EACH_MEMBER (key, value, g->config) {
        const char *disk = pve_is_disk_key(key) ? pve_text(c->arena, g->config, key) : NULL,
                   *volume = pve_property(c->arena, disk, NULL);

        if (!volume || text_is(pve_property(c->arena, disk, "media"), "cdrom"))
            continue;
        if (pve_disk_is_nodes_own(c->arena, disk) || is_others(c->arena, g, volume))
            plan_warn(c, "%s (%s) is not its own, and stays with its data.", key, volume);
        else
            put_text(plan_change(c, "delete", "disk", key), "before", disk);
    }
}

static void warn_of_jobs(struct pve *p, const struct guest *g)
{
    struct words jobs = backup_jobs_naming(p, g), copies = replication_targets(p, g);

    if (jobs.count)
        plan_warn(p->c, "It is taken out of the backup job%s %s. A job with no other guest goes too.",
                  plural(jobs.count), words_join(p->arena, &jobs, ", "));
    if (copies.count)
        plan_warn(p->c, "Its replication ends. The copies of its disks on %s stay.",
                  words_join(p->arena, &copies, ", "));
}

static bool plan(struct call *c, void *args)
{
    struct subject *s = args;
    const struct guest *g = &s->g;

    plan_describe(c, "Delete %s on %s, with its disks and snapshots.", g->label, g->node);
    change_of(s, "delete", guest_state(g->status), NULL);
    plan_disks(c, g);
    warn_of_jobs(s->p, g);
    change_rests_on(s);
    plan_rests_on(c, "config", get_text(g->config, "digest"));
    change_needs_quorum(s->p);
    if (!text_is(guest_state(g->status), "stopped"))
        plan_block(c, "%s is %s. Stop it first.", g->label, guest_state(g->status));
    if (pve_flag(g->config, "protection"))
        plan_block(c, "%s has Proxmox's own protection flag, which a person must clear.", g->label);
    if (pve_flag(get(g->status, "ha"), "managed"))
        plan_block(c, "%s is under HA, from which a person must remove it.", g->label);
    plan_no_undo(c, "Its data is gone for good. Its backups stay.");
    return true;
}

/* Without `purge`, the backup jobs that name it would fail from then on. */
static bool run(struct call *c, void *args)
{
    (void)c;
    return change_guest(args, "DELETE", "?purge=1", NULL);
}

static bool verify(struct call *c, void *args)
{
    const struct subject *s = args;

    /* Its privileges went with it, so asking for the guest itself could be refused. */
    if (!pve_get(s->p, "/cluster/nextid?vmid=%s", s->g.id))
        return s->p->status == 400 && change_unseen(c, "%s is still there", s->g.label);
    say(c, "%s is deleted.", s->g.label);
    return true;
}

const struct tool tool_delete_guest = {
    .name = "delete_guest",
    .summary = "Delete a stopped Proxmox guest with its disks and snapshots.",
    .example = "{\"guest\":\"web2\"}",
    .tier = TIER_BLACK,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct subject, {SUBJECT_GUEST}, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
