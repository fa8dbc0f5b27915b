/* reboot_node. */
#include "base/clock.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/tasks.h"

struct reboot_args {
    const char *cluster, *node;
    struct pve *p;
    struct pve_node found;
    int64_t sent_ms;
};

static bool resolve(struct call *c, void *args)
{
    struct reboot_args *a = args;

    if (!(a->p = pve_open(c, a->cluster)) || !node_find(a->p, a->node, &a->found))
        return false;
    node_target(a->p, a->found.name)->bystander = false;
    return nodes_are_identifiable(a->p) && protection_add_guests(a->p, a->found.name);
}

static bool plan(struct call *c, void *args)
{
    const struct reboot_args *a = args;
    const json_t *sorted = pve_sorted(c->arena, a->p->resources, "vmid", false);
    struct words running = {0};
    size_t nodes = 0, online = 0;

    EACH_ITEM (row, sorted) {
        bool is_node = text_is(get_text(row, "type"), "node");

        nodes += is_node;
        online += is_node && text_is(get_text(row, "status"), "online");
        if (row_is_guest(row) && text_is(get_text(row, "node"), a->found.name) &&
            text_is(get_text(row, "status"), "running"))
            words_add(c->arena, &running, guest_of_row(c->arena, row).label);
    }
    plan_describe(c, "Reboot the node %s.", a->found.name);
    plan_change(c, "modify", "host", a->found.name);
    plan_rests_on(c, "running guests", words_join(c->arena, &running, ", "));
    plan_no_undo(c, "A reboot cannot be taken back.");
    if (running.count)
        plan_warn(c, "These go down with it, and only those set to start at boot come back: %s.",
                  words_join(c->arena, &running, ", "));
    if (!a->found.online)
        plan_block(c, "%s is not online.", a->found.name);
    else if (nodes > 1 && (online - 1) * 2 <= nodes)
        plan_warn(c, "Unless it has a vote from outside, the cluster loses its quorum meanwhile, and nodes "
                     "with HA guests then reset themselves.");
    return true;
}

static bool run(struct call *c, void *args)
{
    struct reboot_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "command", "reboot");
    put_text(c->result, "node", a->found.name);
    a->sent_ms = clock_steady_ms();
    return pve_send(a->p, "POST", arena_printf(c->arena, "%s/status", a->found.path), fields) != NULL;
}

static bool is_back(const struct reboot_args *a)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct pve aside = pve_aside(a->p, &w);
    const json_t *status = pve_get(&aside, "%s/status", a->found.path);

    return get(status, "uptime") && pve_int(status, "uptime") <= (clock_steady_ms() - a->sent_ms) / 1000 + 2;
}

static bool verify(struct call *c, void *args)
{
    const struct reboot_args *a = args;
    struct pace pace = {clock_steady_ms() + 4 * pve_setting_ms(a->p, "settle_timeout", SETTLE_MS)};

    progress(c, -1, "Waiting for %s to come back", a->found.name);
    say(c, "%s has rebooted and is online.", a->found.name);
    while (pace_next(c->w, &pace))
        if (is_back(a))
            return true;
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s took the request, and has not been seen back from a reboot." NEXT
                "Watch get_cluster_status.",
                a->found.name);
}

const struct tool tool_reboot_node = {
    .name = "reboot_node",
    .summary = "Reboot a Proxmox node and wait for it.",
    .example = "{\"node\":\"pve1\"}",
    .tier = TIER_BLACK,
    .traits = TOOL_JOB,
    PARAMS(struct reboot_args, {NODE_FIELD(struct reboot_args), .required = true, .help = "Its name."},
           {CLUSTER_FIELD(struct reboot_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
