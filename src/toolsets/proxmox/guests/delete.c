/* delete_guest. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/proxmox.h"

static bool plan(struct call *c, void *args)
{
    struct subject *s = args;
    const struct guest *g = &s->g;

    plan_describe(c, "Delete %s on %s, with its disks and snapshots.", g->label, g->node);
    change_of(s, "delete", guest_state(g->status), NULL);
    EACH_MEMBER (key, value, g->config)
        if (pve_is_disk_key(key) && !pve_property(c->arena, json_string_value(value), "media"))
            put_text(plan_change(c, "delete", "disk", key), "before", pve_text(c->arena, g->config, key));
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

static bool run(struct call *c, void *args)
{
    (void)c;
    return change_guest(args, "DELETE", "", NULL);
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
