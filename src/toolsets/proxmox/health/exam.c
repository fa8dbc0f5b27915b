#include "toolsets/proxmox/health/exam.h"

#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/protection.h"

#define NAMES_SHOWN 15

void exam_report(struct exam *e, struct finding f)
{
    struct arena *a = e->k->arena;

    f.check_id = arena_printf(a, "proxmox_%s:%s", e->topic, e->p->name);
    f.name = arena_printf(a, "%s %s", e->p->name, e->topic);
    health_report(e->k, f);
}

bool exam_report_list(struct exam *e, const struct words *found, const struct words *gaps, const char *fine,
                      struct finding f)
{
    struct arena *a = e->k->arena;
    struct words shown = {found->items, MIN(found->count, NAMES_SHOWN)};

    if (!found->count && gaps->count)
        return fail(e->p->w, ERR_UNAVAILABLE,
                    "%s" NEXT "Remove that cause; `opsgate doctor` shows the token's privileges.",
                    words_join(a, gaps, " "));
    f.evidence = arena_printf(a, "%s%s%s%s", words_join(a, &shown, "; "),
                              found->count > shown.count ? "; and more." : ".", gaps->count ? " " : "",
                              words_join(a, gaps, " "));
    f.actual = found->count ? arena_printf(a, "%zu %s", found->count, f.actual) : fine;
    f.status = found->count ? f.status : HEALTH_OK;
    exam_report(e, f);
    return true;
}

const char *exam_call(struct exam *e, const char *tool, const char *key, const char *value)
{
    return call_line(e->k->c, tool, WORDS("cluster", e->p->name, key, value));
}

bool exam_concerns(struct exam *e, const json_t *row)
{
    const char *node = get_text(row, "node");

    return node && (!e->node || text_is(node, e->node)) && !node_is_hidden(e->p, node);
}

struct words exam_node_gaps(struct exam *e)
{
    return words_of(e->k->arena, WORDS(json_array_size(e->p->nodes) ? NULL : "Proxmox lists no node."));
}

json_t *exam_guests(struct exam *e, struct words *gaps)
{
    json_t *guests = new_array(e->k->arena);

    words_add_all(e->k->arena, gaps, WORDS(privilege_gap(e->p, "guests", "/vms", "VM.Audit")));
    EACH_ITEM (row, e->p->resources)
        if (row_is_guest(row) && exam_concerns(e, row) && !pve_flag(row, "template") &&
            !guest_is_hidden(e->p, row))
            json_array_append(guests, row);
    return pve_sorted(e->k->arena, guests, "vmid", false);
}

const json_t *exam_ask_node(struct exam *e, const char *node, const char *path, const char *what,
                            struct words *gaps)
{
    struct arena *a = e->k->arena;
    const json_t *rows =
        node_is_offline(e->p, node) ? NULL : pve_get_list(e->p, "/nodes/%s/%s", rest_encode(a, node), path);

    if (!rows)
        words_addf(a, gaps, "The %s of %s were not read. %s", what, node,
                   e->p->w->failure.code ? work_clear_error(e->p->w) : "It is offline.");
    return rows;
}

/* Without `in_sight`, the failure that stands is the reason for every topic. */
static void examine(struct exam *e, const struct topic topics[], bool in_sight)
{
    struct work *w = e->p->w;

    for (; topics->name; topics++) {
        e->topic = topics->name;
        if (!in_sight || !topics->check(e))
            exam_report(e, (struct finding){.actual = "not checked",
                                            .evidence = w->failure.message,
                                            .recommended_action = w->failure.hint});
        if (in_sight)
            work_clear_error(w);
    }
}

bool exam_run(struct health_run *k, const struct topic topics[])
{
    bool is_local = !k->host->ssh;

    EACH_MEMBER (cluster, settings, get(k->c->config->settings, "proxmox")) {
        if (!is_local && !words_have(&k->host->groups, cluster) && !node_settings(settings, k->host->name))
            continue;
        struct exam e = {k, pve_open(k->c, cluster)};
        if (!e.p)
            return false;
        bool in_sight = pve_resources(e.p) && protection_allows_reads(e.p);
        if (in_sight && !is_local)
            e.node = node_of_host(e.p, k->host);
        examine(&e, topics, in_sight);
        work_clear_error(k->c->w);
    }
    return true;
}

bool exam_applies(const struct call *c, const struct host *host)
{
    (void)c;
    return !host->root;
}
