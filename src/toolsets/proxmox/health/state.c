/* What is broken now. Ceph, HA and replication are told of only where the cluster has them. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/cluster/ceph.h"
#include "toolsets/proxmox/cluster/ha.h"
#include "toolsets/proxmox/cluster/replication.h"
#include "toolsets/proxmox/health/exam.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

static bool check_quorum(struct exam *e)
{
    if (!pve_members(e->p))
        return false;
    bool quorate = pve_is_quorate(e->p->members);
    exam_report(e, (struct finding){
                       .status = quorate ? HEALTH_OK : HEALTH_CRIT,
                       .actual = quorate ? "quorate" : "no quorum",
                       .expected = "quorate",
                       .impact = "No guest can start or change, and nodes with HA guests reset themselves.",
                       .recommended_action = "Bring the missing nodes or the cluster's network back.",
                       .fix_hint = exam_call(e, "get_cluster_status", NULL, NULL)});
    return true;
}

static bool check_nodes(struct exam *e)
{
    struct words down = {0}, gaps = exam_node_gaps(e);

    EACH_ITEM (row, e->p->nodes)
        if (!text_is(get_text(row, "status"), "online") && !node_is_hidden(e->p, node_name(row)))
            words_add(e->k->arena, &down, node_name(row));
    words_sort(&down);
    return exam_report_list(
        e, &down, &gaps, "all online",
        (struct finding){.status = HEALTH_CRIT,
                         .actual = "not online",
                         .expected = "all online",
                         .impact = "Their guests are down or out of sight.",
                         .recommended_action = "Check their power and network.",
                         .fix_hint = down.count ? exam_call(e, "wake_node", "node", down.items[0]) : NULL});
}

static bool check_storage(struct exam *e)
{
    struct arena *a = e->k->arena;
    const json_t *storages = storages_find(e->p, &(struct volume_query){e->node});
    struct words full = {0},
                 gaps = words_of(a, WORDS(privilege_gap(e->p, "storages", "/storage", "Datastore.Audit")));
    enum health worst = HEALTH_WARN;

    EACH_ITEM (row, storages) {
        const char *node = get_text(row, "node"),
                   *name = arena_printf(a, "%s on %s", get_text(row, "storage"), node);
        double taken, size = 0;
        bool measured = pve_number(get(row, "disk"), &taken) && pve_number(get(row, "maxdisk"), &size);
        double used = size > 0 ? 100 * taken / size : 0;

        EACH_ITEM (other, get(row, "unavailable_on"))
            words_addf(a, &full, "%s on %s is not available", get_text(row, "storage"),
                       json_string_value(other));
        if (node_is_offline(e->p, node))
            words_add_once(a, &gaps, arena_printf(a, "%s is offline.", node));
        else if (!text_is(get_text(row, "status"), "available"))
            words_addf(a, &full, "%s is not available", name);
        else if (!measured)
            words_addf(a, &gaps, "%s tells no size.", name);
        else if (health_above(used, 85, 95) != HEALTH_OK) {
            words_addf(a, &full, "%s is %.0f%% full", name, used);
            worst = MAX(worst, health_above(used, 85, 95));
        }
    }
    return storages &&
           exam_report_list(
               e, &full, &gaps, "all available, with room",
               (struct finding){.status = worst,
                                .actual = "full or not available",
                                .expected = "available, and at most 85% full",
                                .impact = "Guests on a full storage freeze, and backups fail.",
                                .recommended_action = "Remove old snapshots, ISOs or backups, or add space.",
                                .fix_hint = exam_call(e, "get_storage", NULL, NULL)});
}

static bool check_guests(struct exam *e)
{
    struct arena *a = e->k->arena;
    struct words frozen = {0}, gaps = exam_node_gaps(e);
    const json_t *guests = exam_guests(e, &gaps);
    const char *first = NULL;

    EACH_ITEM (row, guests) {
        struct guest g = guest_of_row(a, row);

        if (node_is_offline(e->p, g.node)) {
            words_add_once(a, &gaps, arena_printf(a, "%s is offline.", g.node));
        } else if (text_in(get_text(row, "status"), WORDS("io-error", GUEST_CRASHED))) {
            words_addf(a, &frozen, "%s: %s", g.label, get_text(row, "status"));
            first = first ? first : g.id;
        }
    }
    return exam_report_list(
        e, &frozen, &gaps, "none is frozen",
        (struct finding){.status = HEALTH_CRIT,
                         .actual = "frozen",
                         .expected = "none",
                         .impact = "They serve nothing.",
                         .recommended_action =
                             "After an io-error, mend or free the storage, and resume with start_vm. "
                             "Any other needs its power cut.",
                         .fix_hint = first ? exam_call(e, "get_guest", "guest", first) : NULL});
}

static bool check_pools(struct exam *e)
{
    struct arena *a = e->k->arena;
    struct words unwell = {0}, gaps = exam_node_gaps(e);
    enum health worst = HEALTH_WARN;
    const char *first = NULL;

    EACH_ITEM (row, e->p->nodes) {
        const json_t *pools =
            exam_concerns(e, row) ? exam_ask_node(e, node_name(row), "disks/zfs", "ZFS pools", &gaps) : NULL;

        EACH_ITEM (pool, pools) {
            const char *name = pve_text(a, pool, "name"), *health = pve_text(a, pool, "health");

            if (!name || !health) {
                words_addf(a, &gaps, "A pool of %s tells no state.", node_name(row));
            } else if (!text_is(health, "ONLINE")) {
                words_addf(a, &unwell, "%s on %s is %s", name, node_name(row), health);
                worst = text_is(health, "DEGRADED") ? worst : HEALTH_CRIT;
                first = first ? first : node_name(row);
            }
        }
    }
    return exam_report_list(
        e, &unwell, &gaps, "no pool is degraded",
        (struct finding){.status = worst,
                         .actual = "degraded or down",
                         .expected = "every pool ONLINE",
                         .impact = "One more failed drive may lose the pool.",
                         .recommended_action = "Replace the failed drive; raid_list on the node names it.",
                         .fix_hint = first ? exam_call(e, "get_disks", "node", first) : NULL});
}

static bool check_ceph(struct exam *e)
{
    struct ceph ceph;

    if (!ceph_read(e->p, &ceph))
        return false;
    if (ceph.status)
        exam_report(e, (struct finding){.status = ceph.health,
                                        .actual = ceph.verdict,
                                        .expected = "HEALTH_OK",
                                        .evidence = words_join(e->k->arena, &ceph.checks, "; "),
                                        .impact = "Guests on Ceph may be slow, less safe or frozen.",
                                        .recommended_action = "See `ceph health detail` on a node.",
                                        .fix_hint = exam_call(e, "get_cluster_status", NULL, NULL)});
    return true;
}

static bool check_ha(struct exam *e)
{
    struct ha ha = ha_read(e->p, e->node);

    return !ha.guests ||
           exam_report_list(e, &ha.faults, &ha.gaps, "at work",
                            (struct finding){.status = HEALTH_CRIT,
                                             .actual = "in trouble",
                                             .expected = "no guest in error, and every daemon at work",
                                             .impact = "HA does not restart or move those guests.",
                                             .recommended_action =
                                                 "Remove the cause. To clear an error, a person disables "
                                                 "the guest in HA and starts it again.",
                                             .fix_hint = exam_call(e, "get_recent_tasks", NULL, NULL)});
}

static bool check_replication(struct exam *e)
{
    struct replication all = replication_read(e->p, e->node);

    return (!all.jobs && !all.gaps.count) ||
           exam_report_list(
               e, &all.faults, &all.gaps, "every job works",
               (struct finding){.status = HEALTH_WARN,
                                .actual = "failing or overdue",
                                .expected = "every job works",
                                .impact = "A guest that is recovered from its copy loses what came since.",
                                .recommended_action = "Remove the cause; the job then tries again by itself."});
}

static bool judge_state(struct health_run *k)
{
    return exam_run(k, (const struct topic[]){{"quorum", check_quorum},
                                              {"nodes", check_nodes},
                                              {"storage", check_storage},
                                              {"guests", check_guests},
                                              {"zfs", check_pools},
                                              {"ceph", check_ceph},
                                              {"ha", check_ha},
                                              {"replication", check_replication},
                                              {0}});
}

const struct health_family health_proxmox_state = {"proxmox_state", "proxmox", PROFILE_QUICK,
                                                   .judge = judge_state, .applies = exam_applies};
