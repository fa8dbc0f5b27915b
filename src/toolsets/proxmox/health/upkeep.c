/* What wants attention in time: failed tasks, backups, snapshots and worn disks. */
#include "base/clock.h"
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/snapshots.h"
#include "toolsets/proxmox/health/exam.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/backup_jobs.h"
#include "toolsets/proxmox/storage/storages.h"

#define TASKS_IN_CLUSTER_LIST 25
#define TASKS_LIMIT 5000
#define SNAPSHOT_GUESTS_LIMIT 500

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

/* A backup of several guests has no id, so only its log tells one job from another. */
static const char *job_of(struct exam *e, const json_t *task, const char *what)
{
    const char *upid = get_text(task, "upid");

    if (!text_is(get_text(task, "type"), "vzdump") || pve_text(e->k->arena, task, "id") || !upid ||
        syntax_upid(upid))
        return what;
    const char *job = backup_task_selection(e->p, upid);
    return job ? arena_printf(e->k->arena, "%s %s", what, job) : upid;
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
        if (exam_concerns(e, node))
            add_earlier_tasks(e, node_name(node), all, &gaps);
    const json_t *newest_first = pve_sorted(a, all, "starttime", true);
    EACH_ITEM (row, newest_first) {
        const char *exit_status = task_row_exit(a, row), *type = pve_text(a, row, "type"),
                   *id = pve_text(a, row, "id");

        if (!exit_status || !type || !exam_concerns(e, row) || vmid_is_hidden(e->p, pve_int(row, "id")) ||
            pve_int(row, "endtime") < (clock_now_ms() - DAY_MS) / 1000 ||
            text_in(type, WORDS("vncproxy", "vncshell", "termproxy")))
            continue;
        const char *what =
            arena_printf(a, "%s%s%s on %s", type, id ? " " : "", id ? id : "", get_text(row, "node"));
        if (set_add(a, &seen, job_of(e, row, what)) && text_is(task_verdict(exit_status), "failed")) {
            words_addf(a, &failed, "%s: %.200s", what, exit_status);
            upid = upid ? upid : get_text(row, "upid");
        }
    }
    return exam_report_list(e, &failed, &gaps, "none in the last day",
                            (struct finding){.status = HEALTH_WARN,
                                             .actual = "failed in the last day",
                                             .expected = "none",
                                             .impact = "What they were to do is not done.",
                                             .recommended_action = "Read their logs.",
                                             .fix_hint = upid ? exam_call(e, "get_task", "upid", upid) : NULL});
}

static bool check_backups(struct exam *e)
{
    struct arena *a = e->k->arena;
    int64_t age_ms = pve_setting_ms(e->p, "backup_max_age", 8 * DAY_MS),
            since = (clock_now_ms() - age_ms) / 1000;
    struct lookup newest = {0}, damaged = {0};
    struct words bare = {0};
    struct volumes backups;

    if (!volumes_list(e->p, &(struct volume_query){.content = "backup"}, &backups))
        return false;
    bool all_seen = !backups.gaps.count;
    const json_t *guests = exam_guests(e, &backups.gaps);
    EACH_ITEM (row, backups.rows)
        lookup_add(a, backup_is_damaged(row) ? &damaged : &newest, pve_text(a, row, "vmid"), row);
    EACH_ITEM (row, guests) {
        struct guest g = guest_of_row(a, row);
        int64_t made = pve_int(lookup_find(&newest, g.id), "ctime");

        if (made < since)
            words_addf(a, &bare, "%s: %s%s", g.label,
                       made > 0 ? arena_printf(a, "%s old", pve_age(a, made)) : "none",
                       pve_int(lookup_find(&damaged, g.id), "ctime") > made
                           ? ", but for one that failed its verification"
                           : "");
    }
    /* A backup that cannot be seen may still be there. */
    return exam_report_list(
        e, all_seen ? &bare : &(struct words){0}, &backups.gaps, "every guest has a recent one",
        (struct finding){.status = HEALTH_WARN,
                         .actual = "without a recent backup",
                         .expected = arena_printf(a, "one from the last %s", pve_age(a, since)),
                         .impact = "Their newer data exists once.",
                         .recommended_action = "Add them to a backup job, or use create_backup.",
                         .fix_hint = exam_call(e, "get_backups", NULL, NULL)});
}

static bool check_snapshots(struct exam *e)
{
    struct arena *a = e->k->arena;
    int64_t since = (clock_now_ms() - pve_setting_ms(e->p, "snapshot_max_age", 30 * DAY_MS)) / 1000;
    struct words old = {0}, gaps = {0}, silent = {0};
    const json_t *guests = exam_guests(e, &gaps);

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
    return exam_report_list(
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
    struct words worn = {0}, gaps = exam_node_gaps(e);
    enum health worst = HEALTH_WARN;

    EACH_ITEM (row, e->p->nodes) {
        const char *node = node_name(row);

        if (!exam_concerns(e, row))
            continue;
        const json_t *disks = exam_ask_node(e, node, "disks/list", "disks", &gaps);
        EACH_ITEM (disk, disks) {
            const char *health = pve_text(a, disk, "health"), *path = pve_text(a, disk, "devpath");
            bool failing = health && !text_in(health, WORDS("PASSED", "OK", "UNKNOWN", "SMART Disabled"));
            double left = 100;

            if (text_is(health, "SMART Disabled"))
                words_addf(a, &gaps, "SMART is switched off for %s on %s.", path ? path : "a disk", node);
            if (!failing && (!pve_number(get(disk, "wearout"), &left) || left > 20))
                continue;
            words_addf(a, &worn, "%s on %s: %s", path ? path : "a disk", node,
                       failing ? health : arena_printf(a, "%.0f%% of its life left", left));
            worst = failing || left <= 5 ? HEALTH_CRIT : worst;
        }
    }
    return exam_report_list(
        e, &worn, &gaps, "none reports wear or failure",
        (struct finding){.status = worst,
                         .actual = "worn or failing",
                         .expected = "healthy, with over 20% of their life left",
                         .impact = "They may fail soon.",
                         .recommended_action = "Replace them; get_disks has their serial numbers."});
}

static bool judge_upkeep(struct health_run *k)
{
    return exam_run(k, (const struct topic[]){{"tasks", check_tasks},
                                              {"backups", check_backups},
                                              {"snapshots", check_snapshots},
                                              {"disks", check_disks},
                                              {0}});
}

const struct health_family health_proxmox_upkeep = {"proxmox_upkeep", "proxmox", PROFILE_STANDARD,
                                                    .judge = judge_upkeep, .applies = exam_applies};
