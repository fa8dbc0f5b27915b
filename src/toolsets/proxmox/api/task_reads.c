/* get_recent_tasks and get_task. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/guests.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

struct task_args {
    const char *cluster, *upid;
    int64_t limit, offset, wait_seconds, log_lines;
    bool failed;
    struct pve *p;
};

static bool tasks_resolve(struct call *c, void *args)
{
    struct task_args *a = args;

    return (a->p = pve_open(c, a->cluster)) && protection_allows_reads(a->p);
}

static bool recent_run(struct call *c, void *args)
{
    const struct task_args *a = args;
    const json_t *all = pve_get_list(a->p, "/cluster/tasks"),
                 *sorted = pve_sorted(c->arena, all, "starttime", true);
    json_t *rows = new_array(c->arena);

    if (!all)
        return false;
    EACH_ITEM (row, sorted)
        if ((!a->failed || text_is(task_verdict(task_row_exit(c->arena, row)), "failed")) &&
            !node_is_hidden(a->p, get_text(row, "node")) && !vmid_is_hidden(a->p, pve_int(row, "id")))
            task_put_row(c->arena, push_object(rows), row);
    say_listed(c, json_array_size(rows), "recent task",
               json_array_size(all) ? NULL : privilege_gap(a->p, "tasks", "/", "Sys.Audit"));
    result_page(c, "tasks", rows, a->offset, a->limit);
    return true;
}

const struct tool tool_get_recent_tasks = {
    .name = "get_recent_tasks",
    .summary = "List a Proxmox cluster's latest tasks and how they ended.",
    .example = "{\"limit\":10}",
    .tier = TIER_GREEN,
    PARAMS(struct task_args, {FIELD(struct task_args, limit), .preset = "50", .min = 1, .help = "Rows."},
           {FIELD(struct task_args, failed), .help = "Only failures."}, {OFFSET_FIELD(struct task_args)},
           {CLUSTER_FIELD(struct task_args)}),
    .resolve = tasks_resolve,
    .run = recent_run,
};

static bool task_resolve(struct call *c, void *args)
{
    struct task_args *a = args;
    const char *id = upid_field(c->arena, a->upid, 6);

    if (!tasks_resolve(c, a))
        return false;
    const json_t *row = guest_row(a->p, text_int(id));
    if (row) {
        struct guest g = guest_of_row(c->arena, row);

        guest_target(a->p, &g);
    } else if (isdigit((unsigned char)*id)) {
        target_add(c, RESOURCE_GUEST, NULL, id);
    }
    return node_target(a->p, upid_field(c->arena, a->upid, 1)) != NULL;
}

static bool task_run(struct call *c, void *args)
{
    const struct task_args *a = args;
    struct wait wait = PVE_WAIT(a->wait_seconds * 1000);
    const char *exit_status = NULL;
    struct words lines = {0};

    while (!exit_status && wait_next(c->w, &wait))
        if (!task_look(a->p, a->upid, &exit_status))
            return false;
    if (work_stopped(c->w))
        return work_fail_stopped(c->w);
    if (a->log_lines && !task_log(a->p, a->upid, a->log_lines, &lines))
        note(c, "The log could not be read. %s", work_clear_error(c->w));
    put_text(c->result, "upid", a->upid);
    put_text(c->result, "status", task_verdict(exit_status));
    put_text(c->result, "exitstatus", exit_status);
    say(c, "The task %s on %s %s%s.", upid_field(c->arena, a->upid, 5), upid_field(c->arena, a->upid, 1),
        exit_status ? "ended with: " : "is still running", exit_status ? exit_status : "");
    put_last_lines(c, "log", lines);
    return true;
}

const struct tool tool_get_task = {
    .name = "get_task",
    .summary = "Show a Proxmox task's outcome and the end of its log.",
    .example = "{\"upid\":\"UPID:pve1:0000C530:0B7D2A11:67A0F3C2:qmstart:100:ops@pve!gate:\"}",
    .tier = TIER_GREEN,
    PARAMS(struct task_args,
           {FIELD(struct task_args, upid), .required = true, .syntax = syntax_upid, .help = "Its ID."},
           {FIELD(struct task_args, wait_seconds), .max = 600, .help = "For its end; up to 600."},
           {FIELD(struct task_args, log_lines), .preset = "30", .max = 1000, .help = "Up to 1000."},
           {CLUSTER_FIELD(struct task_args)}),
    .resolve = task_resolve,
    .run = task_run,
};
