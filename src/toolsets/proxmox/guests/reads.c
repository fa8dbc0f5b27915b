/* get_guest. */
#include "toolsets/proxmox/guests/reads.h"

#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/rows.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/proxmox.h"

#define TASKS_SEARCHED 50
#define LOG_LINES 15

static void put_disk(struct arena *a, json_t *to, const char *key, const char *value)
{
    const char *volume = pve_property(a, value, NULL);
    int64_t bytes;

    put_text(to, "disk", key);
    put_text(to, "volume", volume ? volume : value);
    put_text(to, "media", pve_property(a, value, "media"));
    put_text(to, "mountpoint", pve_property(a, value, "mp"));
    if (pve_size(pve_property(a, value, "size"), &bytes))
        put_amount(to, "size_gb", (double)bytes / PVE_GIB);
    if (pve_disk_is_skipped(a, key, value))
        put_bool(to, "backed_up", false);
}

static void put_config(struct call *c, const json_t *config)
{
    json_t *disks = put_array(c->result, "disks"), *shown = put_object(c->result, "config");
    struct words keys = {0};

    EACH_MEMBER (key, value, config)
        words_add(c->arena, &keys, key);
    words_sort(&keys);
    EACH (key, &keys) {
        const char *value = pve_text(c->arena, config, *key);

        if (value && pve_is_disk_key(*key))
            put_disk(c->arena, push_object(disks), *key, value);
        else if (!text_in(*key,
                          WORDS("digest", "vmgenid", "smbios1", "meta", "name", "hostname", "tags", "sshkeys")))
            put_text(shown, *key, value);
    }
}

bool guest_put_pending(struct pve *p, const struct guest *g)
{
    const json_t *rows = pve_get_list(p, "%s/pending", g->path);

    if (!rows)
        pve_note(p, "Its pending changes could not be read. %s", work_clear_error(p->w));
    EACH_ITEM (row, rows) {
        const char *key = get_text(row, "key");

        if (key && (get(row, "pending") || pve_flag(row, "delete")))
            put_text(put_object(p->c->result, "pending"), key,
                     get(row, "pending") ? pve_text(p->arena, row, "pending") : "(to be removed)");
    }
    return get(p->c->result, "pending") != NULL;
}

static void put_last_failure(struct pve *p, const struct guest *g)
{
    const json_t *rows = pve_get_list(p, "/nodes/%s/tasks?vmid=%s&limit=%d", rest_encode(p->arena, g->node),
                                      g->id, TASKS_SEARCHED),
                 *newest_first = pve_sorted(p->arena, rows, "starttime", true);
    struct words lines = {0};

    if (!rows) {
        pve_note(p, "Its tasks could not be read. %s", work_clear_error(p->w));
        return;
    }
    EACH_ITEM (row, newest_first) {
        const char *upid = get_text(row, "upid");

        if (!upid || syntax_upid(upid) || !text_is(task_verdict(task_row_exit(p->arena, row)), "failed"))
            continue;
        json_t *task = put_object(p->c->result, "last_failed_task");
        task_put_row(p->arena, task, row);
        put_int(task, "tasks_since", (int64_t)row_at);
        if (task_log(p, upid, LOG_LINES, &lines))
            put_words(task, "log", &lines);
        else
            pve_note(p, "That task's log could not be read. %s", work_clear_error(p->w));
        return;
    }
    const char *gap = json_array_size(rows) ? NULL : privilege_gap(p, "tasks", "/", "Sys.Audit");
    if (gap)
        pve_note(p, "%s", gap);
}

static bool run(struct call *c, void *args)
{
    struct subject *s = args;
    struct guest *g = &s->g;
    const json_t *status = pve_get_object(s->p, "%s/status/current", g->path);
    const json_t *config = status ? pve_get_object(s->p, "%s/config?current=1", g->path) : NULL;

    guest_put(c, g);
    if (!config)
        return false;
    struct words tags = pve_list(c->arena, config, "tags");
    put_text(c->result, "name", pve_text(c->arena, config, guest_name_key(g)));
    put_text(c->result, "status", guest_state(status));
    copy_texts(c->arena, c->result, status, WORDS("lock"));
    copy_texts(c->arena, c->result, g->row, WORDS("pool"));
    put_words(c->result, "tags", &tags);
    if (pve_flag(get(status, "ha"), "managed"))
        put_text(c->result, "ha",
                 get_text(get(status, "ha"), "state") ? pve_text(c->arena, get(status, "ha"), "state")
                                                      : "managed");
    if (pve_flag(config, "template"))
        put_bool(c->result, "template", true);
    if (guest_is_protected(s->p, g))
        put_bool(c->result, "protected", true);
    put_usage(c->result, status);
    /* A status call gives the load since that worker's last look, which is 0 at its first. */
    json_object_del(c->result, "cpu_percent");
    if (text_is(guest_state(status), "running") && text_is(get_text(g->row, "status"), "running"))
        copy_scaled(c->result, "cpu_percent", g->row, "cpu", 0.01);
    put_config(c, config);
    bool pending = guest_put_pending(s->p, g);
    put_last_failure(s->p, g);
    say(c, "%s on %s is %s%s.", g->label, g->node,
        pve_flag(config, "template") ? "a template" : guest_state(status),
        pending ? ", with changes that wait for a restart" : "");
    return true;
}

const struct tool tool_get_guest = {
    .name = "get_guest",
    .summary = "Show a Proxmox guest's state, config, disks, pending changes, lock, HA and last failed task.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_GREEN,
    PARAMS(struct subject, {SUBJECT_GUEST}, {SUBJECT_CLUSTER}),
    .resolve = subject_resolve,
    .run = run,
};
