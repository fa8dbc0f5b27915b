/* migrate_guest. */
#include "toolsets/proxmox/migration/migration.h"
#include "toolsets/proxmox/migration/move_disk.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct migrate_args {
    struct subject s;
    const char *target, *storage, *disk;
    bool delete_source;
    struct pve_node to;
    struct disk_move move;
    struct migration m;
    struct words local_disks;
};

static bool resolve(struct call *c, void *args)
{
    struct migrate_args *a = args;

    if (a->disk ? a->target || !a->storage : !a->target || a->delete_source)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Either the guest moves to a node, or one disk to a storage." NEXT
                    "Give `target`, with `storage` if need be; or `disk` and `storage`, with delete_source if "
                    "need be.");
    a->move = (struct disk_move){a->disk, a->storage, a->delete_source};
    return change_resolve(c, &a->s) && (a->disk || node_resolve(a->s.p, a->target, &a->to));
}

static void plan_way_back(struct call *c, struct migrate_args *a)
{
    struct words storages = {0};

    EACH_MEMBER (key, value, a->storage ? a->s.g.config : NULL)
        if (migration_disk_is_local(&a->m, key)) {
            words_add(c->arena, &a->local_disks, key);
            words_add_once(c->arena, &storages, pve_disk_storage(c->arena, json_string_value(value)));
        }
    if (storages.count > 1) {
        plan_no_undo(c, "Its disks are on several storages now, and a migration back would put them on one.");
        return;
    }
    json_t *undo = change_undo(&a->s, "migrate_guest", "plan_undo moves it back.");
    put_text(undo, "target", a->s.g.node);
    put_text(undo, "storage", storages.count ? storages.items[0] : NULL);
}

static bool plan(struct call *c, void *args)
{
    struct migrate_args *a = args;
    const struct guest *g = &a->s.g;
    bool runs = !text_is(guest_state(g->status), "stopped");

    if (a->disk)
        return move_disk_plan(&a->s, &a->move);
    a->m = (struct migration){a->s.p, *g, a->storage};
    plan_describe(c, "Move %s from %s to %s%s%s.", g->label, g->node, a->to.name,
                  a->storage ? arena_printf(c->arena, ", and its local disks to %s%s", a->storage,
                                            runs && guest_is_vm(g) ? "," : "")
                             : "",
                  !runs            ? ""
                  : guest_is_vm(g) ? " while it runs"
                                   : ". It is shut down for the move and started again, which is downtime");
    change_of(&a->s, "modify", g->node, a->to.name);
    change_rests_on(&a->s);
    plan_rests_on(c, "state", guest_state(g->status));
    plan_way_back(c, a);
    if (text_is(g->node, a->to.name)) {
        plan_nothing_to_do(c, "%s is on %s already.%s", g->label, g->node,
                           a->storage ? " With `disk`, a disk moves." : "");
        return true;
    }
    if (!a->to.online)
        plan_block(c, "The node %s is not online.", a->to.name);
    else if (a->storage && !storage_check(a->s.p, a->to.name, a->storage, guest_disk_content(g)))
        return false;
    if (!migration_preview(&a->m, a->to.name))
        return false;
    struct words obstacles = migration_obstacles(&a->m, a->to.name);
    EACH (obstacle, &obstacles)
        plan_block(c, "%s", *obstacle);
    change_needs_quorum(a->s.p);
    return migration_plan(&a->m);
}

static bool run(struct call *c, void *args)
{
    struct migrate_args *a = args;

    if (a->disk)
        return move_disk_run(&a->s, &a->move);
    put_text(c->result, "from", a->s.g.node);
    return migration_send(&a->m, a->to.name);
}

static bool verify(struct call *c, void *args)
{
    struct migrate_args *a = args;

    if (a->disk)
        return move_disk_verify(&a->s, &a->move);
    if (!migration_verify(&a->m, a->to.name) || (a->local_disks.count && !guest_read(a->s.p, &a->m.g)))
        return false;
    EACH (key, &a->local_disks)
        if (!text_is(pve_disk_storage(c->arena, get_text(a->m.g.config, *key)), a->storage))
            return change_unseen(c, "the disk %s is not on %s", *key, a->storage);
    say(c, "%s is %s on %s.", a->s.g.label, guest_state(a->s.g.status), a->to.name);
    return true;
}

const struct tool tool_migrate_guest = {
    .name = "migrate_guest",
    .summary =
        "Move a Proxmox guest to another node (a running container restarts), or a disk to another storage.",
    .example = "{\"guest\":\"web\",\"target\":\"pve2\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct migrate_args, {SUBJECT_GUEST},
           {FIELD(struct migrate_args, target), .operand = true, .syntax = syntax_pve_node,
            .names = RESOURCE_HOST, .help = "Node."},
           {FIELD(struct migrate_args, storage), .syntax = syntax_pve_storage,
            .help = "For its local disks, or for disk."},
           {FIELD(struct migrate_args, disk), .help = "Only this moves, as scsi0."},
           {FIELD(struct migrate_args, delete_source), .help = "The disk's old copy."}, {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
