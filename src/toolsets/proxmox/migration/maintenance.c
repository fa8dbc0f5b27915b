/*
 * node_maintenance: a node's running guests leave it one by one, and come back.
 *
 * Both actions may be steps of one plan, and are then planned before anything has moved. So both name the same
 * targets: the guests, and every node that may take them. Which node takes a guest is settled when it moves.
 */
#include "toolsets/proxmox/guests/unlisted.h"
#include "toolsets/proxmox/migration/drained.h"
#include "toolsets/proxmox/migration/migration.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

#define SHUTDOWN_SECONDS 300

struct passenger {
    struct migration m;
    bool by_power;       /* it is shut down or started, and does not move */
    struct words places; /* the nodes that can take it */
    const char *led_to;  /* where HA takes it, with a guest that has moved */
};

struct maintenance_args {
    const char *cluster, *action, *node, *target;
    struct words shut_down;
    struct pve *p;
    struct pve_node home;
    json_t *record;
    struct words others; /* the nodes that may take guests */
    struct {
        struct passenger *items;
        size_t count;
    } passengers;
};

static bool drains(const struct maintenance_args *a)
{
    return text_is(a->action, "drain");
}

static bool is_stopped(const struct guest *g)
{
    return text_is(guest_state(g->status), "stopped");
}

/* A container's card may be changed meanwhile, and keeps its MAC. */
static const char *identity_of(struct arena *arena, const struct guest *g)
{
    const char *identity = guest_identity(arena, g);

    return guest_is_vm(g) ? identity : pve_property(arena, identity, "hwaddr");
}

static bool find_others(struct maintenance_args *a)
{
    struct pve *p = a->p;
    const json_t *sorted = pve_sorted(p->arena, p->nodes, "node", false);
    struct pve_node target = {0};

    if (a->target && !node_resolve(p, a->target, &target))
        return false;
    EACH_ITEM (row, sorted) {
        const char *name = node_name(row);
        json_t *drained;

        if (!drained_read(p, name, &drained))
            return false;
        if (text_is(name, a->home.name) || (target.name && !text_is(name, target.name)) || drained ||
            !text_is(get_text(row, "status"), "online") || text_is(get_text(row, "hastate"), "maintenance") ||
            node_is_protected(p, name))
            continue;
        words_add(p->arena, &a->others, name);
        node_target(p, name);
    }
    return true;
}

static bool find_shut_down(struct maintenance_args *a)
{
    EACH (name, &a->shut_down) {
        struct guest g;

        if (!guest_find(a->p, *name, &g))
            return false;
        if (!text_is(g.node, a->home.name))
            return fail(a->p->w, ERR_INVALID_ARGUMENT,
                        "%s is on %s, not on %s." NEXT "Take it out of shut_down.", g.label, g.node,
                        a->home.name);
        *name = g.id;
    }
    return true;
}

/* The cluster's list lags by seconds, so each guest is asked. */
static bool find_running(struct maintenance_args *a)
{
    struct pve *p = a->p;
    const json_t *sorted = pve_sorted(p->arena, p->resources, "vmid", false);

    EACH_ITEM (row, a->home.online ? sorted : NULL) {
        if (!row_is_guest(row) || !text_is(get_text(row, "node"), a->home.name) || pve_flag(row, "template"))
            continue;
        struct guest g = guest_of_row(p->arena, row);
        if (!guest_read(p, &g))
            return false;
        if (is_stopped(&g) || (!drains(a) && guest_is_protected(p, &g)))
            continue;
        guest_target(p, &g);
        if (drains(a))
            *PUSH(p->arena, &a->passengers) = (struct passenger){{p, g}, words_have(&a->shut_down, g.id)};
    }
    return true;
}

static bool find_absent(struct maintenance_args *a)
{
    struct pve *p = a->p;

    EACH_MEMBER (id, entry, a->record) {
        const json_t *row = guest_row(p, text_int(id));
        struct guest g = row ? guest_of_row(p->arena, row) : (struct guest){0};

        if (row && !guest_read(p, &g))
            return false;
        if (!row || !text_is(identity_of(p->arena, &g), get_text(entry, "identity"))) {
            plan_warn(p->c, "The guest %s that left is gone, hidden or replaced, and is passed over.", id);
            continue;
        }
        bool is_home = text_is(g.node, a->home.name);
        if (is_home && !(get_bool(entry, "shut_down") && is_stopped(&g)))
            continue;
        guest_target(p, &g);
        *PUSH(p->arena, &a->passengers) = (struct passenger){{p, g}, is_home};
    }
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct maintenance_args *a = args;

    if (!drains(a) && (a->target || a->shut_down.count))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A return goes by what the drain did." NEXT "Leave target and shut_down out.");
    if (!(a->p = pve_open(c, a->cluster)) || !node_find(a->p, a->node, &a->home) ||
        !protection_is_visible(a->p) || !drained_read(a->p, a->home.name, &a->record))
        return false;
    node_take_turn(a->p, a->home.name);
    return find_others(a) && find_shut_down(a) && (drains(a) || !a->record ? find_running(a) : find_absent(a));
}

/* From each node to its free memory, in bytes. One that tells none counts as full. */
static json_t *free_memory(struct pve *p)
{
    json_t *room = new_object(p->arena);

    EACH_ITEM (row, p->nodes)
        put_int(room, node_name(row), MAX(pve_int(row, "maxmem"), 0) - MAX(pve_int(row, "mem"), 0));
    return room;
}

/* The node with the most room, which then has that much less. */
static const char *take_place(const struct passenger *one, json_t *room)
{
    const char *best = one->places.items[0];
    int64_t needed = pve_int(one->m.g.status, guest_is_vm(&one->m.g) ? "maxmem" : "mem");

    EACH (place, &one->places)
        best = get_int(room, *place) > get_int(room, best) ? *place : best;
    put_int(room, best, MAX(get_int(room, best), -INT64_MAX / 2) - MIN(MAX(needed, 0), INT64_MAX / 2));
    return best;
}

static bool find_places(struct call *c, struct maintenance_args *a, struct passenger *one,
                        const struct words *nodes)
{
    struct words why = {0};

    if (!migration_preview(&one->m, nodes->items[0])) {
        plan_block(c, "%s cannot move now. %s", one->m.g.label, work_clear_error(c->w));
        return true;
    }
    EACH (node, nodes) {
        struct words obstacles = migration_obstacles(&one->m, *node);

        if (!obstacles.count)
            words_add(c->arena, &one->places, *node);
        EACH (obstacle, &obstacles)
            words_add_once(c->arena, &why, *obstacle);
    }
    if (!one->places.count)
        plan_block(c, "%s cannot move. %s%s", one->m.g.label, words_join(c->arena, &why, " "),
                   drains(a) ? " Name it in shut_down to have it stopped until the return." : "");
    return migration_plan(&one->m);
}

static bool plan_passenger(struct call *c, struct maintenance_args *a, struct passenger *one)
{
    const struct guest *g = &one->m.g;
    const struct words *nodes = drains(a) ? &a->others : &(struct words){&a->home.name, 1};
    json_t *change = plan_change(c, "modify", "guest", g->id);

    if (!one->by_power && !nodes->count)
        plan_block(c, "No other node can take %s: it must be online, and neither drained nor protected.",
                   g->label);
    else if (!one->by_power && !find_places(c, a, one, nodes))
        return false;
    const char *after = !one->by_power ? words_join(c->arena, &one->places, " or ")
                        : drains(a)    ? "stopped"
                                       : "running";
    put_text(change, "name", g->name);
    put_text(change, "before", one->by_power ? guest_state(g->status) : g->node);
    put_text(change, "after", after);
    plan_rests_on(
        c, g->label,
        arena_printf(c->arena, "%s to %s", identity_of(c->arena, g) ? identity_of(c->arena, g) : "", after));
    if (one->by_power && drains(a))
        plan_warn(c, "%s is shut down, and stays off until the return%s.", g->label,
                  pve_flag(g->config, "onboot") ? " or its node's next boot" : "");
    else if (!one->by_power && !guest_is_vm(g) && !is_stopped(g))
        plan_warn(c, "%s is shut down for each move and started again, which is downtime.", g->label);
    return true;
}

static void warn_of_memory(struct call *c, const struct maintenance_args *a)
{
    json_t *room = free_memory(a->p);
    struct words tight = {0};

    EACH (one, &a->passengers) {
        const char *place = one->places.count ? take_place(one, room) : NULL;

        if (place && get_int(room, place) < 0)
            words_add_once(c->arena, &tight, place);
    }
    if (tight.count)
        plan_mention(c, "%s may not have the free memory for these guests.",
                     words_join(c->arena, &tight, " and "));
}

static void plan_drain(struct call *c, const struct maintenance_args *a)
{
    json_t *undo = plan_undo(c, "node_maintenance", "plan_undo brings the guests back.");
    const char *gap = guests_gap(a->p);

    plan_describe(c, "Drain %s of its %zu running guest%s, one at a time, and stop at the first that fails.",
                  a->home.name, a->passengers.count, plural(a->passengers.count));
    put_text(undo, "action", "return");
    put_text(undo, "node", a->home.name);
    put_text(undo, "cluster", a->p->name);
    if (gap)
        plan_block(c, "Whether more guests run on %s cannot be told. %s", a->home.name, gap);
    else if (!a->passengers.count && a->home.online)
        plan_nothing_to_do(c, "No guest runs on %s.", a->home.name);
}

static bool plan(struct call *c, void *args)
{
    struct maintenance_args *a = args;

    if (drains(a)) {
        plan_drain(c, a);
    } else {
        plan_describe(
            c, "Bring back the guests that left %s when it was drained, and start those that were shut down.",
            a->home.name);
        plan_no_undo(c, "The action drain moves them away again.");
    }
    if (!drains(a) && !a->record) {
        plan_nothing_to_do(c, "%s is not drained.", a->home.name);
        return true;
    }
    if (!a->home.online)
        plan_block(c, "The node %s is not online.", a->home.name);
    if (a->passengers.count)
        change_needs_quorum(a->p);
    else if (!drains(a))
        plan_change(c, "modify", "host", a->home.name);
    EACH (one, &a->passengers)
        if (!plan_passenger(c, a, one))
            return false;
    warn_of_memory(c, a);
    return true;
}

/* The moves before it may have taken hours. */
static bool look_again(struct pve *p, struct guest *g)
{
    struct pve now = pve_aside(p, p->w);
    struct guest before = *g;

    if (!guest_find(&now, before.id, g) || !guest_read(&now, g))
        return false;
    return text_is(identity_of(p->arena, g), identity_of(p->arena, &before)) ||
           fail(p->w, ERR_CONFLICT, "%s is another guest by now." NEXT "Ask again.", g->label);
}

static bool switch_power(struct maintenance_args *a, struct guest *g)
{
    json_t *fields = new_object(a->p->arena);

    if (is_stopped(g) == drains(a))
        return true;
    if (drains(a))
        put_int(fields, "timeout", SHUTDOWN_SECONDS);
    return change_send(a->p, g, "POST",
                       arena_printf(a->p->arena, "%s/status/%s", g->path, drains(a) ? "shutdown" : "start"),
                       fields) &&
           change_reached(a->p, g, (struct goal){drains(a) ? "stopped" : "running"});
}

static bool move(struct maintenance_args *a, struct passenger *one, json_t *room)
{
    if (text_is(one->m.g.node, a->home.name) != drains(a))
        return true;
    if (one->led_to)
        return migration_verify(&one->m, one->led_to);
    const char *to = take_place(one, room);
    struct words companions = migration_companions(&one->m);
    EACH (other, &a->passengers)
        if (words_have(&companions, other->m.g.id))
            other->led_to = to;
    return migration_send(&one->m, to) && migration_verify(&one->m, to);
}

static bool carry(struct call *c, struct maintenance_args *a, struct passenger *one, json_t *room)
{
    struct guest *g = &one->m.g;
    const char *from = g->node;

    if (!look_again(a->p, g) || !(one->by_power ? switch_power(a, g) : move(a, one, room)))
        return false;
    json_t *row = push_object(put_array(c->result, "guests"));
    put_int(row, "vmid", text_int(g->id));
    put_text(row, "name", g->name);
    put_text(row, "from", one->by_power ? NULL : from);
    put_text(row, "node", g->node);
    put_text(row, "status", get(c->result, "status") ? get_text(c->result, "status") : guest_state(g->status));
    for (const char *const *key = WORDS("vmid", "name", "type", "status", "upid", "exitstatus"); *key; key++)
        json_object_del(c->result, *key);
    return true;
}

/* Puts that before the present failure, whose code stays. Always false. */
static bool fail_halfway(struct call *c, const struct maintenance_args *a, const struct passenger *one)
{
    struct failure cause = c->w->failure;
    size_t done = json_array_size(get(c->result, "guests"));

    put_text(c->result, "node", a->home.name);
    put_int(c->result, "vmid", text_int(one->m.g.id));
    if (drains(a))
        suggest(c, "Brings back those that have left.", "node_maintenance",
                WORDS("action", "return", "node", a->home.name, "cluster", a->p->name));
    work_fail(c->w, cause.code, cause.rule,
              "The %s of %s stopped at %s, after %zu of %zu guests. %s" NEXT
              "%s The same call then goes on from there.",
              a->action, a->home.name, one->m.g.label, done, a->passengers.count, cause.message, cause.hint);
    return false;
}

/* Before anything moves, so that a return finds them whatever happens. */
static bool record_passengers(struct maintenance_args *a)
{
    a->record = a->record ? a->record : new_object(a->p->arena);
    EACH (one, &a->passengers) {
        json_t *entry = put_object(a->record, one->m.g.id);

        put_text(entry, "identity", identity_of(a->p->arena, &one->m.g));
        put_bool(entry, "shut_down", one->by_power);
    }
    return drained_write(a->p, a->home.name, a->record);
}

static bool run(struct call *c, void *args)
{
    struct maintenance_args *a = args;
    json_t *room = free_memory(a->p);

    if (drains(a) && !record_passengers(a))
        return false;
    const json_t *done = put_array(c->result, "guests");
    /* Downtime starts last and ends first, so that a migration that fails does not lengthen it. */
    for (int round = 0; round < 2; round++)
        EACH (one, &a->passengers) {
            if (one->by_power != (drains(a) == (round == 1)))
                continue;
            progress(c, (int)(100 * json_array_size(done) / a->passengers.count), "At %s", one->m.g.label);
            if (!carry(c, a, one, room))
                return fail_halfway(c, a, one);
        }
    put_text(c->result, "node", a->home.name);
    return drains(a) || drained_write(a->p, a->home.name, NULL);
}

/* HA may have put a guest back, or somebody has started one. */
static bool verify(struct call *c, void *args)
{
    const struct maintenance_args *a = args;
    struct pve now = pve_aside(a->p, c->w);
    struct words astray = {0};

    if (!pve_resources(&now))
        return false;
    if (drains(a))
        astray = node_running_guests(&now, a->home.name);
    else
        EACH (one, &a->passengers)
            if (!text_is(get_text(guest_row(&now, text_int(one->m.g.id)), "node"), a->home.name))
                words_add(c->arena, &astray, one->m.g.label);
    if (astray.count)
        return fail(c->w, ERR_FAILED,
                    "Each guest was moved, and yet these %s %s: %s." NEXT
                    "An HA rule may hold them. get_recent_tasks shows what moved or started them.",
                    drains(a) ? "run on" : "are not on", a->home.name, words_join(c->arena, &astray, ", "));
    if (drains(a))
        say(c, "%s is drained: no guest runs there.", a->home.name);
    else
        say(c, "%s has its guests back.", a->home.name);
    return true;
}

const struct tool tool_node_maintenance = {
    .name = "node_maintenance",
    .summary = "Move all running guests off a Proxmox node, as before a reboot, or bring them back.",
    .example = "{\"action\":\"drain\",\"node\":\"pve1\"}",
    .actions = (const struct action[]){{"drain", TIER_RED}, {"return", TIER_RED}, {0}},
    .traits = TOOL_JOB,
    PARAMS(
        struct maintenance_args,
        {FIELD(struct maintenance_args, action), .required = true, .help = "What to do."},
        {NODE_FIELD(struct maintenance_args), .required = true, .help = "Its name."},
        {FIELD(struct maintenance_args, target), .syntax = syntax_pve_node, .names = RESOURCE_HOST,
         .help = "Default: by free memory."},
        {FIELD(struct maintenance_args, shut_down), .names = RESOURCE_GUEST, .help = "Guests to stop instead."},
        {CLUSTER_FIELD(struct maintenance_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
