#include "toolsets/proxmox/cluster/replication.h"

#include "base/clock.h"

#define OVERDUE_MS HOUR_MS

static const json_t *all_jobs(struct pve *p)
{
    return p->replication ? p->replication : (p->replication = pve_get_list(p, "/cluster/replication"));
}

struct words replication_targets(struct pve *p, const struct guest *g)
{
    const json_t *jobs = all_jobs(p);
    struct words targets = {0};

    work_clear_error(p->w);
    EACH_ITEM (job, jobs)
        if (pve_int(job, "guest") == text_int(g->id))
            words_add_all(p->arena, &targets, WORDS(pve_text(p->arena, job, "target")));
    return targets;
}

/* NULL when it works. */
static const char *fault_of(struct arena *a, const json_t *job)
{
    int64_t due = pve_int(job, "next_sync"), last = pve_int(job, "last_sync");
    const char *error = pve_printed(a, job, "error"),
               *copy =
                   last > 0 ? arena_printf(a, "its copy is %s old", pve_age(a, last)) : "it has no copy yet";

    if (pve_flag(job, "disable"))
        return NULL;
    if (pve_int(job, "fail_count") > 0)
        return arena_printf(a, "fails, and %s: %.200s", copy, error ? text_trim(a, error) : "no reason given");
    if (last > 0 && due > 0 && due < (clock_now_ms() - OVERDUE_MS) / 1000 && !get(job, "pid"))
        return arena_printf(a, "is overdue, and %s", copy);
    return NULL;
}

/* Only the node that a guest is on knows how its jobs went. */
static void read_node(struct pve *p, const char *node, struct replication *all)
{
    const json_t *jobs =
        node_is_offline(p, node) ? NULL : pve_get_list(p, "/nodes/%s/replication", rest_encode(p->arena, node));

    if (!jobs)
        words_addf(p->arena, &all->gaps, "The replication of %s was not read. %s", node,
                   p->w->failure.code ? work_clear_error(p->w) : "It is offline.");
    EACH_ITEM (job, jobs) {
        const json_t *row = guest_row(p, pve_int(job, "guest"));
        const char *fault = fault_of(p->arena, job), *target = pve_text(p->arena, job, "target");

        if (fault && row && !guest_is_hidden(p, row))
            words_addf(p->arena, &all->faults, "%s to %s %s", guest_of_row(p->arena, row).label,
                       target ? target : "another node", fault);
    }
}

struct replication replication_read(struct pve *p, const char *node)
{
    const json_t *jobs = all_jobs(p);
    struct replication all = {0};
    struct words sources = {0};

    if (!jobs)
        words_addf(p->arena, &all.gaps, "The replication jobs were not read. %s", work_clear_error(p->w));
    EACH_ITEM (job, jobs) {
        const json_t *row = guest_row(p, pve_int(job, "guest"));

        if (row && (!node || text_is(get_text(row, "node"), node)) && !guest_is_hidden(p, row)) {
            all.jobs++;
            words_add_once(p->arena, &sources, get_text(row, "node"));
        }
    }
    EACH (source, &sources)
        read_node(p, *source, &all);
    return all;
}
