/* reboot_node, and what the cluster has to say when a node is named through host_reboot. */
#include "toolsets/proxmox/nodes/reboot.h"

#include "base/clock.h"
#include "host/boot.h"
#include "host/reboot.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/cluster/ceph.h"
#include "toolsets/proxmox/guests/unlisted.h"
#include "toolsets/proxmox/nodes/hosts.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "transport/shell/identity.h"

struct reboot_args {
    const char *cluster, *node;
    struct pve *p;
    struct pve_node found;
    const struct host *host; /* NULL when SSH does not reach it */
    bool is_this_machine;
    struct boot_mark mark;
};

static bool add_targets(struct pve *p, const char *node)
{
    node_take_turn(p, node);
    return nodes_are_identifiable(p) && protection_add_guests(p, node);
}

static void check_guests(struct pve *p, const char *node)
{
    const char *gap = guests_gap(p);
    struct words running = node_running_guests(p, node);

    reboot_block_for_guests(p->c, node, &running);
    if (gap)
        plan_block(p->c, "Whether guests run on %s cannot be told. %s", node, gap);
}

/* Only corosync itself counts a QDevice. */
static bool ask_corosync(struct call *c, const struct host *host, struct votes *ret)
{
    struct survey *s = survey_new(c->w, host);

    votes_want(s);
    bool told = survey_take(s, 0) && votes_seen(c->arena, s, ret);
    work_clear_error(c->w);
    return told;
}

static int64_t votes_of(const json_t *configured, const char *node)
{
    EACH_ITEM (row, configured)
        if (text_is(get_text(row, "node"), node) && get(row, "quorum_votes"))
            return MIN(MAX(pve_int(row, "quorum_votes"), 0), INT32_MAX);
    return 1;
}

static struct votes count_votes(struct pve *p, const json_t *members, const char *node)
{
    const json_t *configured = pve_get_list(p, "/cluster/config/nodes");
    struct votes votes = {0};
    int64_t all = 0;

    if (!configured)
        plan_warn(p->c, "Each node is taken to have one vote. %s", work_clear_error(p->w));
    EACH_ITEM (row, members) {
        const char *name = get_text(row, "name");
        int64_t its = text_is(get_text(row, "type"), "node") ? votes_of(configured, name) : 0;

        all += its;
        votes.present += pve_flag(row, "online") ? its : 0;
        votes.own += pve_flag(row, "online") && text_is(name, node) ? its : 0;
    }
    /* A cluster that is quorate with less has a vote from outside, and none to spare. */
    votes.needed = pve_is_quorate(members) ? MIN(all / 2 + 1, votes.present) : all / 2 + 1;
    return votes;
}

static void check_quorum(struct pve *p, const char *node, const struct host *host)
{
    const json_t *members = pve_members(p);
    size_t nodes = 0;
    struct votes votes;

    if (!members) {
        plan_block(p->c, "Whether the cluster keeps its quorum cannot be told. %s", work_clear_error(p->w));
        return;
    }
    EACH_ITEM (row, members)
        nodes += text_is(get_text(row, "type"), "node");
    if (nodes < 2)
        return;
    if (!host || !ask_corosync(p->c, host, &votes)) {
        votes = count_votes(p, members, node);
        if (votes.present - votes.own < votes.needed)
            plan_warn(p->c, "A QDevice's vote is counted only where opsgate reaches the node over SSH.");
    }
    reboot_block_for_quorum(p->c, node, votes);
}

bool reboot_widen(struct call *c, const struct host *host)
{
    EACH_MEMBER (cluster, settings, get(c->config->settings, "proxmox")) {
        struct pve *p = pve_open(c, cluster);

        if (!p || !pve_resources(p)) {
            /* Any other host has been asked itself whether it is a node. */
            if (words_have(&host->groups, cluster))
                return false;
            work_clear_error(c->w);
            continue;
        }
        const char *node = node_of_host(p, host);
        if (!node)
            continue;
        if (!add_targets(p, node))
            return false;
        check_guests(p, node);
        check_quorum(p, node, host);
        ceph_judge_reboot(p, node);
    }
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct reboot_args *a = args;

    return (a->p = pve_open(c, a->cluster)) && node_find(a->p, a->node, &a->found) &&
           add_targets(a->p, a->found.name);
}

/* The API tells no boot id. */
static void find_way_in(struct call *c, struct reboot_args *a)
{
    struct identity identity = {0};

    a->host = config_host(c->config, a->found.name);
    if ((!a->host && !nodes_find_host(c, a->found.name, &a->host)) ||
        (a->host && (a->host->root || !host_identify(c->w, a->host, &identity))))
        a->host = NULL;
    work_clear_error(c->w);
    a->is_this_machine = a->host ? identity.is_this_machine : node_has_own_hostname(c->arena, a->found.name);
}

/* Changes over SSH know the node as a host, and take that lock. */
static bool check_host(struct call *c, const struct host *host)
{
    struct survey *s = survey_new(c->w, host);

    target_add(c, RESOURCE_HOST, host, host->name);
    installs_want(s);
    if (!survey_take(s, 0))
        return false;
    reboot_block_for_installs(c, host->name, s);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct reboot_args *a = args;

    plan_describe(c, "Reboot the node %s.", a->found.name);
    plan_change(c, "modify", "host", a->found.name);
    plan_no_undo(c, "A reboot cannot be taken back.");
    if (!a->found.online) {
        plan_block(c, "%s is not online.", a->found.name);
        return true;
    }
    find_way_in(c, a);
    if (a->is_this_machine)
        reboot_warn_of_own_machine(c, a->found.name);
    else if (!a->host)
        plan_warn(c, "SSH does not reach %s, so its uptime will be the proof, and not its boot id.",
                  a->found.name);
    check_guests(a->p, a->found.name);
    check_quorum(a->p, a->found.name, a->host);
    ceph_judge_reboot(a->p, a->found.name);
    return !a->host || check_host(c, a->host);
}

static bool run(struct call *c, void *args)
{
    struct reboot_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "command", "reboot");
    put_text(c->result, "node", a->found.name);
    a->mark = a->host ? boot_mark(c->arena, a->host) : (struct boot_mark){NULL, clock_steady_ms()};
    put_text(c->result, "boot_id_before", a->mark.id);
    /* The reboot may take the reply with it. */
    if (!pve_send(a->p, "POST", arena_printf(c->arena, "%s/status", a->found.path), fields) &&
        (c->w->failure.code != ERR_OUTCOME_UNKNOWN || !work_clear_error(c->w)))
        return false;
    return !a->is_this_machine || reboot_fail_unverifiable(c, a->found.name);
}

static bool is_back(const struct reboot_args *a)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct pve aside = pve_aside(a->p, &w);

    struct pve_node node;

    /* It answers a little before the cluster counts it in, and only then can guests move to it. */
    return pve_booted_since(pve_get_object(&aside, "%s/status", a->found.path), a->mark.made_ms) &&
           node_find(&aside, a->found.name, &node) && node.online;
}

static bool verify(struct call *c, void *args)
{
    const struct reboot_args *a = args;
    int64_t wait_ms = 4 * pve_setting_ms(a->p, "settle_timeout", SETTLE_MS);

    progress(c, -1, "Waiting for %s to come back", a->found.name);
    if (a->mark.id && !boot_await_new(c->w, a->host, &a->mark, wait_ms))
        return false;
    for (struct wait wait = PVE_WAIT(wait_ms); wait_next(c->w, &wait);)
        if (is_back(a)) {
            put_text(c->result, "verified_by", a->mark.id ? "boot_id" : "uptime");
            say(c, "%s has rebooted and is online.", a->found.name);
            return true;
        }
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
    .traits = TOOL_JOB | TOOL_ONE_AT_A_TIME,
    PARAMS(struct reboot_args, {NODE_FIELD(struct reboot_args), .required = true, .help = "Its name."},
           {CLUSTER_FIELD(struct reboot_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
