#include "toolsets/proxmox/cluster/ceph.h"

#include "gate/tool/plan.h"

/* Muting one of these hides it, and mends nothing. */
#define SHORT_OF_COPIES \
    "OSD_*DOWN", "MON_DOWN", "PG_DEGRADED*", "PG_AVAILABILITY", "PG_DAMAGED", "OBJECT_UNFOUND"

static bool is_absent(const struct pve *p)
{
    return p->status == 501 || (p->status == 500 && text_matches_any(p->said, WORDS("*binary not installed*",
                                                                                    "*not initialized*")));
}

static void read_checks(struct arena *a, struct ceph *ceph)
{
    EACH_MEMBER (code, check, get(get(ceph->status, "health"), "checks")) {
        const char *said = pve_text(a, get(check, "summary"), "message"),
                   *line = arena_printf(a, "%s%s%s", pve_clean(a, code), said ? ": " : "", said ? said : "");

        if (!pve_flag(check, "muted"))
            words_add(a, &ceph->checks, line);
        if (text_matches_any(code, WORDS(SHORT_OF_COPIES)) ||
            text_is(get_text(check, "severity"), "HEALTH_ERR"))
            words_add(a, &ceph->shortfalls, line);
    }
    words_sort(&ceph->checks);
    words_sort(&ceph->shortfalls);
}

/* Ceph's verdict trails the states of its placement groups. */
static void read_groups(struct arena *a, struct ceph *ceph)
{
    EACH_ITEM (row, get(get(ceph->status, "pgmap"), "pgs_by_state")) {
        const char *state = pve_text(a, row, "state_name");

        if (state &&
            (!text_starts(state, "active") || text_matches_any(state, WORDS("*degraded*", "*undersized*"))))
            words_addf(a, &ceph->shortfalls, "%" PRId64 " placement groups are %s", pve_int(row, "count"),
                       state);
    }
}

bool ceph_read(struct pve *p, struct ceph *ret)
{
    *ret = (struct ceph){pve_get_object(p, "/cluster/ceph/status")};
    if (!ret->status)
        return is_absent(p) && work_clear_error(p->w);
    ret->verdict = get_text(get(ret->status, "health"), "status");
    if (!(ret->health = health_of_ceph(ret->verdict)))
        return fail(p->w, ERR_FAILED, "Ceph's status has no verdict." NEXT "Run `ceph status` on a node.");
    read_checks(p->arena, ret);
    read_groups(p->arena, ret);
    if (ret->health == HEALTH_CRIT && !ret->shortfalls.count)
        words_add(p->arena, &ret->shortfalls, ret->verdict);
    return true;
}

static void judge_monitors(struct pve *p, const json_t *status, const char *node)
{
    struct words present = get_words(p->arena, status, "quorum_names");
    size_t all = json_array_size(get(get(status, "monmap"), "mons"));

    if (json_array_size(p->nodes) > 1 && words_have(&present, node) && 2 * (present.count - 1) <= all)
        plan_block(p->c, "Without %s, Ceph has %zu of its %zu monitors, and would stop. Add a monitor first.",
                   node, present.count - 1, all);
}

/* Only a node with Ceph's monitor program answers for it. */
static void warn_of_unseen(struct pve *p)
{
    EACH_ITEM (row, p->resources)
        if (text_in(get_text(row, "plugintype"), WORDS("rbd", "cephfs"))) {
            plan_warn(p->c, "The storage %s is on a Ceph whose state the API does not tell.",
                      get_text(row, "storage"));
            return;
        }
}

void ceph_judge_reboot(struct pve *p, const char *node)
{
    struct ceph ceph;

    if (!ceph_read(p, &ceph)) {
        plan_block(p->c, "Whether Ceph can do without %s cannot be told. %s", node, work_clear_error(p->w));
        return;
    }
    if (!ceph.status)
        warn_of_unseen(p);
    if (ceph.shortfalls.count)
        plan_block(p->c, "Ceph cannot do without a node now: %s. Wait until it has recovered.",
                   words_join(p->arena, &ceph.shortfalls, "; "));
    else if (ceph.checks.count)
        plan_mention(p->c, "Ceph warns: %s.", words_join(p->arena, &ceph.checks, "; "));
    judge_monitors(p, ceph.status, node);
}
