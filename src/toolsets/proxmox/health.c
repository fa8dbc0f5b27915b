/* A cluster's health. It is told for `local` as a whole, and for a host that is a node as far as it concerns
 * that. */
#include "host/health.h"

#include "base/clock.h"
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/snapshots.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

#define NAMES_SHOWN 15
#define TASKS_IN_CLUSTER_LIST 25
#define TASKS_LIMIT 5000
#define SNAPSHOT_GUESTS_LIMIT 500

struct exam {
    struct health_run *k;
    struct pve *p;
    const char *node; /* NULL for all */
    const char *topic;
};

struct topic {
    const char *name;
    bool (*check)(struct exam *e);
};

/* `item` tells the findings of one topic apart, and may be NULL. */
static void report(struct exam *e, const char *item, struct finding f)
{
    struct arena *a = e->k->arena;

    f.check_id = arena_printf(a, "proxmox_%s:%s%s%s", e->topic, e->p->name, item ? ":" : "", item ? item : "");
    f.name = arena_printf(a, "%s %s%s%s", e->p->name, text_swap(a, e->topic, "_", ' '), item ? " " : "",
                          item ? item : "");
    health_report(e->k, f);
}

/* One finding for a list of culprits. With none, and a part unseen, it is not known to be healthy. */
static bool report_list(struct exam *e, const struct words *found, const struct words *gaps, const char *fine,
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
    report(e, NULL, f);
    return true;
}

static const char *call_for(struct exam *e, const char *tool, const char *key, const char *value)
{
    return call_line(e->k->c, tool, WORDS("cluster", e->p->name, key, value));
}

static bool concerns(struct exam *e, const json_t *row)
{
    const char *node = get_text(row, "node");

    return node && (!e->node || text_is(node, e->node)) && !node_is_hidden(e->p, node);
}

static bool check_quorum(struct exam *e)
{
    if (!pve_members(e->p))
        return false;
    bool quorate = pve_is_quorate(e->p->members);
    report(
        e, NULL,
        (struct finding){.status = quorate ? HEALTH_OK : HEALTH_CRIT,
                         .actual = quorate ? "quorate" : "no quorum",
                         .expected = "quorate",
                         .impact = "No guest can start or change, and nodes with HA guests reset themselves.",
                         .recommended_action = "Bring the missing nodes or the cluster's network back.",
                         .fix_hint = call_for(e, "get_cluster_status", NULL, NULL)});
    return true;
}

/* Proxmox lists every node to any token. */
static struct words node_gaps(struct exam *e)
{
    return words_of(e->k->arena, WORDS(json_array_size(e->p->nodes) ? NULL : "Proxmox lists no node."));
}

static bool check_nodes(struct exam *e)
{
    struct words down = {0}, gaps = node_gaps(e);

    EACH_ITEM (row, e->p->nodes)
        if (!text_is(get_text(row, "status"), "online") && !node_is_hidden(e->p, node_name(row)))
            words_add(e->k->arena, &down, node_name(row));
    words_sort(&down);
    return report_list(
        e, &down, &gaps, "all online",
        (struct finding){.status = HEALTH_CRIT,
                         .actual = "not online",
                         .expected = "all online",
                         .impact = "Their guests are down or out of sight.",
                         .recommended_action = "Check their power and network.",
                         .fix_hint = down.count ? call_for(e, "wake_node", "node", down.items[0]) : NULL});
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
           report_list(
               e, &full, &gaps, "all available, with room",
               (struct finding){.status = worst,
                                .actual = "full or not available",
                                .expected = "available, and at most 85% full",
                                .impact = "Guests on a full storage freeze, and backups fail.",
                                .recommended_action = "Remove old snapshots, ISOs or backups, or add space.",
                                .fix_hint = call_for(e, "get_storage", NULL, NULL)});
}

/* The cluster's list has only each node's latest tasks, so a node that has filled its share is asked itself. */
static void add_earlier_tasks(struct exam *e, const char *node, json_t *tasks, struct words *gaps)
{
    struct arena *a = e->k->arena;
    size_t listed = 0;

    EACH_ITEM (row, tasks)
        listed += text_is(get_text(row, "node"), node);
    if (listed < TASKS_IN_CLUSTER_LIST)
        return;
    /* `since` goes by a task's start, and one that ended today may have begun the day before. */
    json_t *more = pve_get_list(e->p, "/nodes/%s/tasks?limit=%d&since=%" PRId64, rest_encode(a, node),
                                TASKS_LIMIT, (clock_now_ms() - 2 * DAY_MS) / 1000);
    if (!more || json_array_size(more) >= TASKS_LIMIT)
        words_addf(a, gaps, "The tasks of %s were not all read. %s", node,
                   more ? "There are over 5,000." : work_clear_error(e->p->w));
    json_array_extend(tasks, more);
}

/* A failure is over once the same task has succeeded for the same guest. */
static bool check_tasks(struct exam *e)
{
    struct arena *a = e->k->arena;
    json_t *all = pve_get_list(e->p, "/cluster/tasks");
    struct word_set seen = {0};
    struct words failed = {0};
    const char *upid = NULL;

    if (!all)
        return false;
    struct words gaps = words_of(a, WORDS(privilege_gap(e->p, "tasks", "/", "Sys.Audit")));
    EACH_ITEM (node, e->p->nodes)
        if (concerns(e, node))
            add_earlier_tasks(e, node_name(node), all, &gaps);
    const json_t *newest_first = pve_sorted(a, all, "starttime", true);
    EACH_ITEM (row, newest_first) {
        const char *exit_status = task_row_exit(a, row), *type = pve_text(a, row, "type"),
                   *id = pve_text(a, row, "id");

        if (!exit_status || !type || !concerns(e, row) || vmid_is_hidden(e->p, pve_int(row, "id")) ||
            pve_int(row, "endtime") < (clock_now_ms() - DAY_MS) / 1000 ||
            text_in(type, WORDS("vncproxy", "vncshell", "termproxy")))
            continue;
        const char *what =
            arena_printf(a, "%s%s%s on %s", type, id ? " " : "", id ? id : "", get_text(row, "node"));
        if (set_add(a, &seen, what) && text_is(task_verdict(exit_status), "failed")) {
            words_addf(a, &failed, "%s: %.200s", what, exit_status);
            upid = upid ? upid : get_text(row, "upid");
        }
    }
    return report_list(e, &failed, &gaps, "none in the last day",
                       (struct finding){.status = HEALTH_WARN,
                                        .actual = "failed in the last day",
                                        .expected = "none",
                                        .impact = "What they were to do is not done.",
                                        .recommended_action = "Read their logs.",
                                        .fix_hint = upid ? call_for(e, "get_task", "upid", upid) : NULL});
}

static json_t *guests_of(struct exam *e, struct words *gaps)
{
    json_t *guests = new_array(e->k->arena);

    words_add_all(e->k->arena, gaps, WORDS(privilege_gap(e->p, "guests", "/vms", "VM.Audit")));
    EACH_ITEM (row, e->p->resources)
        if (row_is_guest(row) && concerns(e, row) && !pve_flag(row, "template") && !guest_is_hidden(e->p, row))
            json_array_append(guests, row);
    return pve_sorted(e->k->arena, guests, "vmid", false);
}

static bool check_backups(struct exam *e)
{
    struct arena *a = e->k->arena;
    int64_t age_ms = pve_setting_ms(e->p, "backup_max_age", 8 * DAY_MS),
            since = (clock_now_ms() - age_ms) / 1000;
    struct lookup newest = {0};
    struct words bare = {0};
    struct volumes backups;

    if (!volumes_list(e->p, &(struct volume_query){.content = "backup"}, &backups))
        return false;
    bool all_seen = !backups.gaps.count;
    const json_t *guests = guests_of(e, &backups.gaps);
    EACH_ITEM (row, backups.rows)
        lookup_add(a, &newest, pve_text(a, row, "vmid"), row);
    EACH_ITEM (row, guests) {
        struct guest g = guest_of_row(a, row);
        int64_t made = pve_int(lookup_find(&newest, g.id), "ctime");

        if (made < since)
            words_addf(a, &bare, "%s: %s", g.label,
                       made > 0 ? arena_printf(a, "%s old", pve_age(a, made)) : "none");
    }
    /* A backup that cannot be seen may still be there. */
    return report_list(e, all_seen ? &bare : &(struct words){0}, &backups.gaps, "every guest has a recent one",
                       (struct finding){.status = HEALTH_WARN,
                                        .actual = "without a recent backup",
                                        .expected = arena_printf(a, "one from the last %s", pve_age(a, since)),
                                        .impact = "Their newer data exists once.",
                                        .recommended_action = "Add them to a backup job, or use create_backup.",
                                        .fix_hint = call_for(e, "get_backups", NULL, NULL)});
}

static bool check_snapshots(struct exam *e)
{
    struct arena *a = e->k->arena;
    int64_t since = (clock_now_ms() - pve_setting_ms(e->p, "snapshot_max_age", 30 * DAY_MS)) / 1000;
    struct words old = {0}, gaps = {0}, silent = {0};
    const json_t *guests = guests_of(e, &gaps);

    if (json_array_size(guests) > SNAPSHOT_GUESTS_LIMIT)
        words_add(a, &gaps, "Only the first 500 guests were looked at; check each node as a host.");
    EACH_ITEM (row, guests) {
        struct guest g = guest_of_row(a, row);
        struct snapshots all = {0};

        if (row_at >= SNAPSHOT_GUESTS_LIMIT || words_have(&silent, g.node))
            continue;
        if (node_is_offline(e->p, g.node) || !snapshots_list(e->p, &g, &all)) {
            words_addf(a, &gaps, "The guests of %s were not all read. %s", g.node,
                       e->p->w->failure.code ? work_clear_error(e->p->w) : "It is offline.");
            words_add(a, &silent, g.node);
        }
        EACH_ITEM (snapshot, all.rows)
            if (pve_int(snapshot, "snaptime") > 0 && pve_int(snapshot, "snaptime") < since)
                words_addf(a, &old, "%s of %s: %s old", get_text(snapshot, "name"), g.label,
                           pve_age(a, pve_int(snapshot, "snaptime")));
    }
    return report_list(
        e, &old, &gaps, "none is old",
        (struct finding){.status = HEALTH_WARN,
                         .actual = "old",
                         .expected = arena_printf(a, "none over %s", pve_age(a, since)),
                         .impact = "They hold space, and slow some storages.",
                         .recommended_action = "Delete those that are no longer needed with delete_snapshot."});
}

static bool check_disks(struct exam *e)
{
    struct arena *a = e->k->arena;
    struct words worn = {0}, gaps = node_gaps(e);
    enum health worst = HEALTH_WARN;

    EACH_ITEM (row, e->p->nodes) {
        const char *node = node_name(row);

        if (!concerns(e, row))
            continue;
        const json_t *disks = node_is_offline(e->p, node)
                                  ? NULL
                                  : pve_get_list(e->p, "/nodes/%s/disks/list", rest_encode(a, node));
        if (!disks)
            words_addf(a, &gaps, "The disks of %s were not read. %s", node,
                       e->p->w->failure.code ? work_clear_error(e->p->w) : "It is offline.");
        EACH_ITEM (disk, disks) {
            const char *health = pve_text(a, disk, "health"), *path = pve_text(a, disk, "devpath");
            bool failing = health && !text_in(health, WORDS("PASSED", "OK", "UNKNOWN"));
            double left = 100;

            if (!failing && (!pve_number(get(disk, "wearout"), &left) || left > 20))
                continue;
            words_addf(a, &worn, "%s on %s: %s", path ? path : "a disk", node,
                       failing ? health : arena_printf(a, "%.0f%% of its life left", left));
            worst = failing || left <= 5 ? HEALTH_CRIT : worst;
        }
    }
    return report_list(
        e, &worn, &gaps, "none reports wear or failure",
        (struct finding){.status = worst,
                         .actual = "worn or failing",
                         .expected = "healthy, with over 20% of their life left",
                         .impact = "They may fail soon.",
                         .recommended_action = "Replace them; get_disks has their serial numbers."});
}

/* Without `in_sight`, the failure that stands is the reason for every topic. */
static void examine(struct exam *e, const struct topic topics[], bool in_sight)
{
    struct work *w = e->p->w;

    for (; topics->name; topics++) {
        e->topic = topics->name;
        if (!in_sight || !topics->check(e))
            report(e, NULL,
                   (struct finding){.actual = "not checked",
                                    .evidence = w->failure.message,
                                    .recommended_action = w->failure.hint});
        if (in_sight)
            work_clear_error(w);
    }
}

static bool judge(struct health_run *k, const struct topic topics[])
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

static bool applies(const struct call *c, const struct host *host)
{
    (void)c;
    return !host->root;
}

static bool judge_state(struct health_run *k)
{
    return judge(k, (const struct topic[]){
                        {"quorum", check_quorum}, {"nodes", check_nodes}, {"storage", check_storage}, {0}});
}

static bool judge_upkeep(struct health_run *k)
{
    return judge(k, (const struct topic[]){{"tasks", check_tasks},
                                           {"backups", check_backups},
                                           {"snapshots", check_snapshots},
                                           {"disks", check_disks},
                                           {0}});
}

const struct health_family health_proxmox_state = {"proxmox_state", "proxmox", PROFILE_QUICK,
                                                   .judge = judge_state, .applies = applies};
const struct health_family health_proxmox_upkeep = {"proxmox_upkeep", "proxmox", PROFILE_STANDARD,
                                                    .judge = judge_upkeep, .applies = applies};
