/* clone_guest. */
#include "toolsets/proxmox/guests/new_guest.h"
#include "toolsets/proxmox/guests/snapshots.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct clone_args {
    struct subject s;
    const char *name, *storage, *target, *pool, *snapshot;
    int64_t newid;
    bool full;
    struct guest copy;
};

static bool resolve(struct call *c, void *args)
{
    struct clone_args *a = args;
    struct pve_node node = {0};

    if (!change_resolve(c, &a->s) || (a->target && !node_find(a->s.p, a->target, &node)))
        return false;
    return new_guest_resolve(a->s.p, a->s.g.type, a->target ? node.name : a->s.g.node, a->newid, a->name,
                             a->pool, &a->copy);
}

static bool judge_source(struct call *c, struct clone_args *a)
{
    const struct guest *g = &a->s.g;
    const json_t *config = g->config;
    struct snapshots all;

    if (a->snapshot && (!snapshot_plan_existing(&a->s, a->snapshot, &all) ||
                        !(config = pve_get_object(a->s.p, "%s/snapshot/%s/config", g->path, a->snapshot))))
        return false;
    new_guest_judge_copy(a->s.p, g, config);
    if (!a->snapshot && !text_is(guest_state(g->status), "stopped") &&
        (!guest_is_vm(g) || get(config, "tpmstate0")))
        plan_block(c, "Proxmox does not copy a running %s. Stop %s first, or clone a `snapshot` of it.",
                   guest_is_vm(g) ? "VM that has a TPM" : "container", g->label);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct clone_args *a = args;
    const struct guest *g = &a->s.g;
    bool is_template = pve_flag(g->config, "template");

    if (call_has(c, "full") && !a->full && (!is_template || a->storage || a->snapshot))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A linked clone comes from a template and stays on its storage." NEXT "Leave `full` out.");
    a->full |= !is_template || a->storage || a->snapshot;
    if (a->storage && !storage_check(a->s.p, a->copy.node, a->storage, guest_disk_content(g)))
        return false;
    plan_describe(c, "Make %s on %s as a %s clone of %s%s%s, and leave it stopped.", a->copy.label,
                  a->copy.node, a->full ? "full" : "linked", g->label,
                  a->snapshot ? " as at the snapshot " : "", a->snapshot ? a->snapshot : "");
    change_rests_on(&a->s);
    plan_rests_on(c, "full", a->full ? "yes" : "no");
    if (!judge_source(c, a))
        return false;
    if (!text_is(a->copy.node, g->node))
        plan_warn(c, "Proxmox clones to another node only when the disks are on shared storage.");
    if (!is_template)
        plan_warn(c, "The copy keeps any fixed IP address of %s.", g->label);
    return new_guest_plan(a->s.p, &a->copy);
}

static bool run(struct call *c, void *args)
{
    struct clone_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "newid", a->copy.id);
    put_text(fields, guest_name_key(&a->copy), a->name);
    put_bool(fields, "full", a->full);
    put_text(fields, "storage", a->storage);
    put_text(fields, "pool", a->pool);
    put_text(fields, "snapname", a->snapshot);
    put_text(fields, "target", text_is(a->copy.node, a->s.g.node) ? NULL : a->copy.node);
    guest_put(c, &a->copy);
    put_int(c->result, "source", text_int(a->s.g.id));
    return change_send(a->s.p, &a->s.g, "POST", arena_printf(c->arena, "%s/clone", a->s.g.path), fields);
}

static bool verify(struct call *c, void *args)
{
    struct clone_args *a = args;

    (void)c;
    return new_guest_verify(a->s.p, &a->copy);
}

const struct tool tool_clone_guest = {
    .name = "clone_guest",
    .summary = "Clone a Proxmox template or guest.",
    .example = "{\"guest\":\"debian-12\",\"name\":\"web2\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_CANCELLABLE,
    PARAMS(
        struct clone_args, {SUBJECT_GUEST},
        {FIELD(struct clone_args, name), .required = true, .syntax = syntax_pve_name, .names = RESOURCE_GUEST,
         .help = "The copy's."},
        {FIELD(struct clone_args, newid), VMID_LIMITS, .help = "Default: next free."},
        {FIELD(struct clone_args, full), .help = "Not linked to the template."},
        {FIELD(struct clone_args, storage), .syntax = syntax_pve_storage, .help = "For a full copy."},
        {FIELD(struct clone_args, target), .syntax = syntax_pve_node, .names = RESOURCE_HOST, .help = "Node."},
        {FIELD(struct clone_args, snapshot), .aliases = WORDS("snapname"), .syntax = syntax_pve_snapshot,
         .help = "As at this one."},
        {POOL_FIELD(struct clone_args)}, {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
