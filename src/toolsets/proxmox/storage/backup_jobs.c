#include "toolsets/proxmox/storage/backup_jobs.h"

#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"

#define TASKS_SEARCHED 30
#define OPENING_LINES 5
#define GUESTS_SHOWN 100
/* A job starts on all nodes at once. */
#define SAME_RUN_SECONDS 600
#define JOB_BEGINS "starting new backup job: vzdump"

static const char *sorted_list(struct arena *a, const json_t *job, const char *key)
{
    struct words list = pve_list(a, job, key);

    words_sort(&list);
    return words_join(a, &list, ",");
}

static const char *selection_of(struct arena *a, const json_t *job)
{
    struct words parts = {0};

    for (const char *const *key = WORDS("vmid", "pool", "exclude", "node", "storage"); *key; key++)
        words_add(a, &parts, sorted_list(a, job, *key));
    return words_join(a, &parts, "|");
}

/* "100 101 --storage pbs --notes-template 'a b'", whose options come in any order. */
static json_t *parse_command(struct arena *a, const char *command)
{
    json_t *job = new_object(a);
    const char *key = "vmid";
    struct buf word = {a};
    bool quoted = false, is_value = false;

    for (const char *at = command;; at++) {
        if (*at == '\'') {
            quoted = !quoted;
            is_value = true;
        } else if (*at && (quoted || *at != ' ')) {
            buf_char(&word, *at);
        } else {
            const char *text = buf_text(&word), *before = get_text(job, key);

            if (!is_value && text_starts(text, "--"))
                key = text + strlen("--");
            else
                put_printf(job, key, "%s %s", before ? before : "", text);
            word = (struct buf){a};
            is_value = false;
        }
        if (!*at)
            return job;
    }
}

const char *backup_task_selection(struct pve *p, const char *upid)
{
    struct words lines = task_first_lines(p, upid, OPENING_LINES);

    EACH (line, &lines)
        if (strstr(*line, JOB_BEGINS))
            return selection_of(p->arena,
                                parse_command(p->arena, strstr(*line, JOB_BEGINS) + strlen(JOB_BEGINS)));
    return NULL;
}

static bool is_enabled(const json_t *job)
{
    return !get(job, "enabled") || pve_flag(job, "enabled");
}

static bool lists(struct arena *a, const json_t *job, const char *key, const char *vmid)
{
    struct words ids = pve_list(a, job, key);

    return words_have(&ids, vmid);
}

struct words backup_jobs_naming(struct pve *p, const struct guest *g)
{
    const json_t *jobs = pve_get_list(p, "/cluster/backup");
    struct words ids = {0};

    work_clear_error(p->w);
    EACH_ITEM (job, jobs)
        if (lists(p->arena, job, "vmid", g->id))
            words_add_all(p->arena, &ids, WORDS(pve_text(p->arena, job, "id")));
    return ids;
}

/* The VMIDs that it saves, of the guests that the token sees. */
static struct word_set guests_of(struct pve *p, const json_t *job)
{
    const char *pool = pve_text(p->arena, job, "pool"), *node = pve_text(p->arena, job, "node");
    struct words list = pve_list(p->arena, job, get(job, "vmid") ? "vmid" : "exclude");
    struct word_set named = set_of(p->arena, &list), saved = {0};

    EACH_ITEM (row, p->resources) {
        if (!row_is_guest(row) || (node && !text_is(get_text(row, "node"), node)))
            continue;
        const char *id = pve_text(p->arena, row, "vmid");
        if (pool               ? text_is(get_text(row, "pool"), pool)
            : get(job, "vmid") ? set_has(&named, id)
                               : pve_flag(job, "all") && !set_has(&named, id))
            set_add(p->arena, &saved, id);
    }
    return saved;
}

/* Adds the node's latest run of each selection to `runs`. */
static void find_runs(struct pve *p, const char *node, json_t *runs)
{
    const json_t *tasks = pve_get_list(p, "/nodes/%s/tasks?typefilter=vzdump&source=all&limit=%d",
                                       rest_encode(p->arena, node), TASKS_SEARCHED),
                 *newest_first = pve_sorted(p->arena, tasks, "starttime", true);
    struct word_set seen = {0};

    if (!tasks)
        pve_note(p, "The backups that ran on %s could not be read. %s", node, work_clear_error(p->w));
    EACH_ITEM (task, newest_first) {
        const char *upid = get_text(task, "upid");
        /* Jobs run as root, and a token's backup of the same guest is no run of one. */
        const char *selection = upid && !syntax_upid(upid) && text_is(get_text(task, "user"), "root@pam")
                                    ? backup_task_selection(p, upid)
                                    : NULL;

        if (selection && set_add(p->arena, &seen, selection))
            json_array_append(put_array(runs, selection), task);
    }
}

/* The worst of the tasks that the job's last run had on the nodes. */
static void put_last_run(struct arena *a, json_t *to, const json_t *tasks)
{
    const json_t *newest_first = pve_sorted(a, tasks, "starttime", true), *worst = NULL;
    int64_t began = pve_int(json_array_get(newest_first, 0), "starttime");

    for (const char *const *verdict = WORDS("failed", "running", "warnings", "succeeded"); *verdict; verdict++)
        EACH_ITEM (task, newest_first)
            if (!worst && began - pve_int(task, "starttime") <= SAME_RUN_SECONDS &&
                text_is(task_verdict(task_row_exit(a, task)), *verdict))
                worst = task;
    if (worst)
        task_put_row(a, put_object(to, "last_run"), worst);
    else
        put_null(to, "last_run");
}

static void put_vmids(struct pve *p, json_t *to, const char *name, const json_t *job, const char *key)
{
    struct words ids = pve_list(p->arena, job, key);

    EACH (id, &ids)
        if (!vmid_is_hidden(p, text_int(*id)))
            json_array_append_new(put_array(to, name), json_integer(text_int(*id)));
}

static void put_job(struct pve *p, json_t *to, const json_t *job, const json_t *runs)
{
    copy_texts(p->arena, to, job, WORDS("id", "schedule", "storage", "mode", "node", "pool", "comment"));
    put_bool(to, "enabled", is_enabled(job));
    if (is_enabled(job))
        copy_time(p->arena, to, "next_run", job, "next-run");
    if (pve_flag(job, "all"))
        put_bool(to, "all", true);
    put_vmids(p, to, "vmids", job, "vmid");
    put_vmids(p, to, "excluded", job, "exclude");
    put(to, "retention", get(job, "prune-backups"));
    put_last_run(p->arena, to, get(runs, selection_of(p->arena, job)));
}

/* Proxmox's own list counts a job that is switched off as saving its guests. */
static bool put_unsaved(struct pve *p, const struct word_set *by_enabled, struct word_set *unsaved,
                        int64_t vmid, size_t *ret_count)
{
    const json_t *in_none = pve_get_list(p, "/cluster/backup-info/not-backed-up"),
                 *sorted = pve_sorted(p->arena, p->resources, "vmid", false);

    if (!in_none)
        return false;
    json_t *rows = put_array(p->c->result, "not_backed_up");
    EACH_ITEM (row, in_none)
        if (pve_text(p->arena, row, "vmid"))
            set_add(p->arena, unsaved, pve_text(p->arena, row, "vmid"));
    EACH_ITEM (row, sorted) {
        const char *id = row_is_guest(row) ? pve_text(p->arena, row, "vmid") : NULL;

        if (id && set_has(unsaved, id) && !set_has(by_enabled, id) && !pve_flag(row, "template") &&
            !guest_is_hidden(p, row) && (!vmid || text_int(id) == vmid) && ++*ret_count <= GUESTS_SHOWN) {
            json_t *to = push_object(rows);

            copy_int(to, "vmid", row, "vmid");
            copy_texts(p->arena, to, row, WORDS("name", "type"));
        }
    }
    if (*ret_count > GUESTS_SHOWN)
        pve_note(p, "`not_backed_up` has only the first %d.", GUESTS_SHOWN);
    return true;
}

bool backup_jobs_list(struct pve *p, int64_t vmid, int64_t offset)
{
    const json_t *jobs = pve_resources(p) ? pve_get_list(p, "/cluster/backup") : NULL;
    json_t *runs = new_object(p->arena), *rows = new_array(p->arena);
    struct word_set by_enabled = {0}, by_disabled = {0};
    size_t unsaved = 0, failing = 0;

    if (!jobs)
        return false;
    EACH_ITEM (node, json_array_size(jobs) ? p->nodes : NULL)
        if (!node_is_offline(p, node_name(node)) && !node_is_hidden(p, node_name(node)))
            find_runs(p, node_name(node), runs);
    nodes_note_offline(p, NULL, "how its backups went is not known");
    EACH_ITEM (job, jobs) {
        struct word_set saved = guests_of(p, job);

        EACH (id, &saved.words)
            set_add(p->arena, is_enabled(job) ? &by_enabled : &by_disabled, *id);
        if (node_is_hidden(p, get_text(job, "node")) ||
            (vmid && !set_has(&saved, arena_printf(p->arena, "%" PRId64, vmid))))
            continue;
        json_t *row = push_object(rows);
        put_job(p, row, job, runs);
        failing += text_is(get_text(get(row, "last_run"), "status"), "failed");
        if (!get(get(row, "last_run"), "status"))
            pve_note(p, "A `last_run` of null means that none is among each node's last %d backups.",
                     TASKS_SEARCHED);
    }
    if (!put_unsaved(p, &by_enabled, &by_disabled, vmid, &unsaved))
        return false;
    const char *gap = privilege_gap(p, "guests", "/vms", "VM.Audit");
    if (gap)
        pve_note(p, "%s", gap);
    say(p->c, "%zu backup job%s, of which %zu failed last time. Guests in no enabled job: %zu.",
        json_array_size(rows), plural(json_array_size(rows)), failing, unsaved);
    result_page(p->c, "jobs", rows, offset, 0);
    return true;
}
