/* get_cluster_status. */
#include "toolsets/proxmox/api/rows.h"
#include "toolsets/proxmox/cluster/ceph.h"
#include "toolsets/proxmox/cluster/ha.h"
#include "toolsets/proxmox/cluster/replication.h"
#include "toolsets/proxmox/migration/drained.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

struct status_args {
    const char *cluster;
    struct pve *p;
    struct words troubles; /* for the message */
};

static bool resolve(struct call *c, void *args)
{
    struct status_args *a = args;

    return (a->p = pve_open(c, a->cluster)) && protection_allows_reads(a->p);
}

static bool put_member(struct pve *p, json_t *to, const json_t *member)
{
    const char *name = get_text(member, "name");
    json_t *drained = NULL;

    put_text(to, "node", name);
    put_bool(to, "online", pve_flag(member, "online"));
    copy_texts(p->arena, to, member, WORDS("ip"));
    put_usage(to, node_row(p, name));
    if (name && !drained_read(p, name, &drained))
        return false;
    if (drained)
        put_bool(to, "drained", true);
    return true;
}

/* Returns whether it could do without a node. */
static bool put_ceph(struct call *c, struct status_args *a)
{
    struct ceph ceph;

    if (!ceph_read(a->p, &ceph)) {
        note(c, "Ceph's state could not be read. %s", work_clear_error(c->w));
        return false;
    }
    if (!ceph.status)
        return true;
    json_t *to = put_object(c->result, "ceph");
    put_text(to, "health", ceph.verdict);
    put_words(to, "checks", &ceph.checks);
    copy_int(to, "osds", get(ceph.status, "osdmap"), "num_osds");
    copy_int(to, "osds_up", get(ceph.status, "osdmap"), "num_up_osds");
    copy_share(to, "used_percent", get(ceph.status, "pgmap"), "bytes_used", "bytes_total");
    if (ceph.health != HEALTH_OK)
        words_addf(c->arena, &a->troubles, " Ceph is in %s.", ceph.verdict);
    return !ceph.shortfalls.count;
}

/* Returns whether it has nothing left to do. */
static bool put_ha(struct call *c, struct status_args *a)
{
    struct ha ha = ha_read(a->p, NULL);

    EACH (gap, &ha.gaps)
        note(c, "%s", *gap);
    if (!ha.guests)
        return true;
    put_int(put_object(c->result, "ha"), "guests", (int64_t)ha.guests);
    put_words(put_object(c->result, "ha"), "problems", &ha.faults);
    if (ha.faults.count)
        words_add(c->arena, &a->troubles, " HA has problems.");
    return !ha.faults.count && !ha.gaps.count && !ha.busy;
}

static void put_replication(struct call *c, struct status_args *a)
{
    struct replication all = replication_read(a->p, NULL);

    EACH (gap, &all.gaps)
        note(c, "%s", *gap);
    if (!all.jobs)
        return;
    put_int(put_object(c->result, "replication"), "jobs", (int64_t)all.jobs);
    put_words(put_object(c->result, "replication"), "problems", &all.faults);
    if (all.faults.count)
        words_add(c->arena, &a->troubles, " Replication has problems.");
}

static bool run(struct call *c, void *args)
{
    struct status_args *a = args;
    struct pve *p = a->p;
    const json_t *members = pve_members(p), *sorted = pve_sorted(c->arena, members, "name", false);
    size_t total = 0, online = 0;
    bool clustered = false, settled = pve_is_quorate(members);

    if (!members || !pve_resources(p))
        return false;
    put_text(c->result, "cluster", p->name);
    put_bool(c->result, "quorate", pve_is_quorate(members));
    EACH_ITEM (member, sorted) {
        if (text_is(get_text(member, "type"), "cluster")) {
            clustered = true;
            copy_texts(c->arena, c->result, member, WORDS("name"));
        } else if (text_is(get_text(member, "type"), "node") && !node_is_hidden(p, get_text(member, "name"))) {
            total++;
            online += pve_flag(member, "online");
            if (!put_member(p, push_object(put_array(c->result, "nodes")), member))
                return false;
        }
    }
    put_bool(c->result, "standalone", !clustered);
    settled &= put_ceph(c, a);
    settled &= put_ha(c, a);
    put_replication(c, a);
    put_bool(c->result, "settled", settled && online == total);
    say(c, "%s: %zu of %zu node%s online, %s.%s", p->name, online, total, plural(total),
        !clustered                ? "standalone"
        : pve_is_quorate(members) ? "with quorum"
                                  : "WITHOUT quorum: changes fail and figures may be stale",
        words_join(c->arena, &a->troubles, ""));
    return true;
}

const struct tool tool_get_cluster_status = {
    .name = "get_cluster_status",
    .summary =
        "Show a Proxmox cluster's quorum, nodes, Ceph, HA and replication. `settled`: a node may go down.",
    .example = "{}",
    .tier = TIER_GREEN,
    PARAMS(struct status_args, {CLUSTER_FIELD(struct status_args)}),
    .resolve = resolve,
    .run = run,
};
