/* unlock_guest. The API lets only root@pam clear a lock, so it is done on the node. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/nodes/hosts.h"
#include "toolsets/proxmox/proxmox.h"
#include "transport/shell/host.h"

struct unlock_args {
    struct subject s;
    const struct host *node;
};

static const char *lock_of(const struct subject *s)
{
    const char *lock = pve_text(s->p->arena, s->g.status, "lock");

    return lock ? lock : pve_text(s->p->arena, s->g.config, "lock");
}

/* A backup of several guests names none, a clone is filed under its source, and a migration under where it
 * began.
 */
static bool may_hold(struct arena *a, const json_t *task, const struct guest *g, const char *lock)
{
    const char *type = get_text(task, "type"), *id = pve_text(a, task, "id");

    if (!type || task_row_exit(a, task) || text_in(type, WORDS("vncproxy", "termproxy", "spiceproxy")))
        return false;
    if (text_is(id, g->id))
        return true;
    if (text_is(lock, "backup"))
        return text_is(type, "vzdump") && !id && text_is(get_text(task, "node"), g->node);
    return text_in(lock, WORDS("clone", "create")) && text_ends(type, "clone");
}

static bool block_for_tasks(struct call *c, struct subject *s, const char *lock)
{
    const char *gap = privilege_gap(s->p, "tasks", "/", "Sys.Audit");
    const json_t *here = pve_get_list(s->p, "/nodes/%s/tasks?source=active&limit=1000",
                                      rest_encode(c->arena, s->g.node)),
                 *anywhere = here ? pve_get_list(s->p, "/cluster/tasks") : NULL;
    json_t *tasks = new_array(c->arena);
    struct words holders = {0};

    if (!anywhere)
        return false;
    if (gap)
        plan_block(c, "Whether a task holds the lock cannot be told. %s", gap);
    json_array_extend(tasks, (json_t *)here);
    json_array_extend(tasks, (json_t *)anywhere);
    EACH_ITEM (task, tasks)
        if (may_hold(c->arena, task, &s->g, lock))
            words_add_once(c->arena, &holders, get_text(task, get_text(task, "upid") ? "upid" : "type"));
    EACH (upid, &holders)
        plan_block(c, "The task %s still runs, and may hold the lock. Wait for it with get_task.", *upid);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct unlock_args *a = args;
    const struct guest *g = &a->s.g;
    const char *lock = lock_of(&a->s);

    plan_no_undo(c, "opsgate sets no locks.");
    if (!lock) {
        plan_nothing_to_do(c, "%s on %s is not locked.", g->label, g->node);
        return true;
    }
    plan_describe(c, "Clear the lock (%s) of %s, with `%s unlock` on %s.", lock, g->label,
                  guest_is_vm(g) ? "qm" : "pct", g->node);
    change_of(&a->s, "modify", arena_printf(c->arena, "locked (%s)", lock), "unlocked");
    change_rests_on_identity(&a->s);
    plan_rests_on(c, "lock", lock);
    if (text_is(lock, "suspended"))
        plan_block(c, "%s is hibernated, and this lock guards its saved memory. start_vm wakes it.", g->label);
    else if (!text_is(lock, "backup"))
        plan_warn(c, "The %s that set it did not finish, and what it left half done stays so.", lock);
    change_needs_quorum(a->s.p);
    return node_plan_login(a->s.p, g->node, &a->node) && block_for_tasks(c, &a->s, lock);
}

static bool run(struct call *c, void *args)
{
    const struct unlock_args *a = args;
    const struct guest *g = &a->s.g;

    guest_put(c, g);
    return host_must(c->w, a->node,
                     &(struct command){WORDS(guest_is_vm(g) ? "qm" : "pct", "unlock", g->id), .changes = true},
                     NULL);
}

static bool verify(struct call *c, void *args)
{
    struct subject *s = args;

    if (!guest_read(s->p, &s->g))
        return false;
    if (lock_of(s))
        return change_unseen(c, "%s is still locked (%s)", s->g.label, lock_of(s));
    say(c, "%s on %s is unlocked.", s->g.label, s->g.node);
    return true;
}

const struct tool tool_unlock_guest = {
    .name = "unlock_guest",
    .summary = "Clear a Proxmox guest's lock that no task holds.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_RED,
    PARAMS(struct unlock_args, {SUBJECT_GUEST}, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
