/* migrate_guest. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

struct migrate_args {
    struct subject s;
    const char *target;
    struct pve_node to;
    bool has_local_disks;
};

static bool resolve(struct call *c, void *args)
{
    struct migrate_args *a = args;

    return change_resolve(c, &a->s) && node_resolve(a->s.p, a->target, &a->to);
}

/* VMs spell the preview's keys with underscores, containers with dashes. */
static const json_t *part(struct arena *a, const json_t *preview, const char *key)
{
    return get(preview, key) ? get(preview, key) : get(preview, text_swap(a, key, "_", '-'));
}

static void weigh_obstacles(struct call *c, struct migrate_args *a, const json_t *preview)
{
    const json_t *obstacles = get(part(c->arena, preview, "not_allowed_nodes"), a->to.name);
    struct words storages = get_words(c->arena, obstacles, "unavailable_storages");
    struct words devices = get_words(c->arena, preview, "local_resources");

    if (storages.count)
        plan_block(c, "%s lacks the storage %s.", a->to.name, words_join(c->arena, &storages, ", "));
    EACH_ITEM (blocker, get(obstacles, "blocking-ha-resources"))
        plan_block(c, "An HA rule with %s keeps it off %s.",
                   get_text(blocker, "sid") ? get_text(blocker, "sid") : "another guest", a->to.name);
    if (devices.count)
        plan_block(c, "%s uses devices of %s: %s.", a->s.g.label, a->s.g.node,
                   words_join(c->arena, &devices, ", "));
    EACH_ITEM (disk, get(preview, "local_disks")) {
        const char *volid = pve_text(c->arena, disk, "volid");

        if (volid && pve_flag(disk, "cdrom") && !strstr(volid, "cloudinit"))
            plan_block(c, "The local ISO %s is attached. Eject it with update_guest and iso: none.", volid);
        else if (volid)
            plan_warn(c, "The local disk %s (%s) is copied over the network.", volid,
                      text_size(c->arena, pve_int(disk, "size")));
        a->has_local_disks = true;
    }
}

static bool add_companions(struct migrate_args *a, const json_t *preview)
{
    struct pve *p = a->s.p;
    struct words services = get_words(p->arena, preview, "dependent-ha-resources");

    EACH (service, &services) {
        const char *colon = strchr(*service, ':');
        const json_t *row = colon ? guest_row(p, text_int(colon + 1)) : NULL;
        struct guest g = row ? guest_of_row(p->arena, row)
                             : guest_at(p->arena, "qemu", a->s.g.node, colon ? colon + 1 : *service, NULL);

        if (row ? !guest_is_identifiable(p, &g) : !protection_add_unlisted(p, g.id))
            return false;
        guest_target(p, &g)->affected_only = true;
        plan_warn(p->c, "An HA rule moves %s with it.", *service);
    }
    plan_rests_on(p->c, "companions", words_join(p->arena, &services, " "));
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct migrate_args *a = args;
    const struct guest *g = &a->s.g;
    bool runs = !text_is(guest_state(g->status), "stopped");

    plan_describe(c, "Move %s from %s to %s%s.", g->label, g->node, a->to.name,
                  !runs            ? ""
                  : guest_is_vm(g) ? " while it runs"
                                   : ". It is shut down for the move and started again, which is downtime");
    change_of(&a->s, "modify", g->node, a->to.name);
    change_rests_on(&a->s);
    plan_rests_on(c, "state", guest_state(g->status));
    put_text(change_undo(&a->s, "migrate_guest", "plan_undo moves it back."), "target", g->node);
    if (text_is(g->node, a->to.name)) {
        plan_nothing_to_do(c, "%s is on %s already.", g->label, g->node);
        return true;
    }
    if (!a->to.online)
        plan_block(c, "The node %s is not online.", a->to.name);
    const json_t *preview = pve_get(a->s.p, "%s/migrate?target=%s", g->path, rest_encode(c->arena, a->to.name));
    /* Before version 9 there is none for containers. */
    if (!preview && a->s.p->status != 501)
        return false;
    work_clear_error(c->w);
    weigh_obstacles(c, a, preview);
    change_needs_quorum(a->s.p);
    return add_companions(a, preview);
}

static bool run(struct call *c, void *args)
{
    struct migrate_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "target", a->to.name);
    if (!text_is(guest_state(a->s.g.status), "stopped"))
        put_bool(fields, guest_is_vm(&a->s.g) ? "online" : "restart", true);
    if (a->has_local_disks && get(fields, "online"))
        put_bool(fields, "with-local-disks", true);
    put_text(c->result, "from", a->s.g.node);
    return change_guest(&a->s, "POST", "/migrate", fields);
}

static bool verify(struct call *c, void *args)
{
    struct migrate_args *a = args;
    const char *state = guest_state(a->s.g.status);

    if (!change_reached(a->s.p, &a->s.g, (struct goal){state, a->to.name}))
        return false;
    say(c, "%s is %s on %s.", a->s.g.label, state, a->to.name);
    return true;
}

const struct tool tool_migrate_guest = {
    .name = "migrate_guest",
    .summary = "Move a Proxmox guest to another node. A running container restarts.",
    .example = "{\"guest\":\"web\",\"target\":\"pve2\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct migrate_args, {SUBJECT_GUEST},
           {FIELD(struct migrate_args, target), .required = true, .syntax = syntax_pve_node,
            .names = RESOURCE_HOST, .help = "Node."},
           {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
