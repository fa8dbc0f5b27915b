#include "toolsets/proxmox/api/tasks.h"

#include "base/clock.h"

#define LOG_PAGE 500
#define FAILURE_LINES 20
#define WARNINGS_SEARCHED 5000

const char *upid_field(struct arena *a, const char *upid, size_t field)
{
    struct words fields = bytes_split(a, bytes_of(upid), ':');

    return field < fields.count ? fields.items[field] : "";
}

const char *syntax_upid(const char *text)
{
    SCOPED(arena_done) struct arena scratch = {0};

    return text_matches(text, "UPID:?*:?*:?*:?*:?*:*:?*:") && !syntax_pve_node(upid_field(&scratch, text, 1))
               ? NULL
               : "a whole task ID, from UPID: to its last colon";
}

const char *task_verdict(const char *exit_status)
{
    if (!exit_status)
        return "running";
    return text_is(exit_status, "OK")                      ? "succeeded"
           : text_matches(exit_status, "WARNINGS: [0-9]*") ? "warnings"
                                                           : "failed";
}

const char *task_row_exit(struct arena *a, const json_t *row)
{
    const char *status = pve_text(a, row, "status");

    return !pve_int(row, "endtime") ? NULL : status ? status : "unexpected status";
}

void task_put_row(struct arena *a, json_t *to, const json_t *row)
{
    const char *exit_status = task_row_exit(a, row);

    copy_texts(a, to, row, WORDS("upid", "type", "id", "node", "user"));
    copy_time(a, to, "started", row, "starttime");
    if (exit_status && pve_int(row, "starttime") > 0 && pve_int(row, "endtime") > 0)
        put_int(to, "seconds", pve_int(row, "endtime") - pve_int(row, "starttime"));
    put_text(to, "status", task_verdict(exit_status));
    put_text(to, "exitstatus", text_is(exit_status, "OK") ? NULL : exit_status);
}

static const char *task_path(struct arena *a, const char *upid)
{
    return arena_printf(a, "/nodes/%s/tasks/%s", rest_encode(a, upid_field(a, upid, 1)), rest_encode(a, upid));
}

bool task_look(struct pve *p, const char *upid, const char **ret_exit)
{
    const json_t *status = pve_get_object(p, "%s/status", task_path(p->arena, upid));
    const char *exit_status = pve_text(p->arena, status, "exitstatus");

    *ret_exit = !text_is(get_text(status, "status"), "stopped") ? NULL
                : exit_status                                   ? exit_status
                                                                : "unexpected status";
    return status != NULL;
}

const json_t *task_latest(struct pve *p, const char *node, const char *vmid, const char *glob,
                          const char *after)
{
    const json_t *rows =
        pve_get_list(p, "/nodes/%s/tasks?source=all&limit=10&vmid=%s", rest_encode(p->arena, node), vmid);
    int64_t since = after ? strtoll(upid_field(p->arena, after, 4), NULL, 16) : 0;

    work_clear_error(p->w);
    EACH_ITEM (row, rows) {
        const char *upid = get_text(row, "upid");

        /* Times are whole seconds, so the order tells what came before. */
        if (after && text_is(upid, after) && pve_int(row, "endtime"))
            break;
        if (upid && !syntax_upid(upid) && !text_is(upid, after) && pve_int(row, "starttime") >= since &&
            text_matches(upid_field(p->arena, upid, 5), glob))
            return row;
    }
    return NULL;
}

struct words task_first_lines(struct pve *p, const char *upid, int count)
{
    const json_t *rows = pve_get_list(p, "%s/log?start=0&limit=%d", task_path(p->arena, upid), count);
    struct words lines = {0};

    work_clear_error(p->w);
    EACH_ITEM (row, rows)
        words_add_all(p->arena, &lines, WORDS(pve_printed(p->arena, row, "t")));
    return lines;
}

bool task_log(struct pve *p, const char *upid, int64_t count, struct words *ret)
{
    const char *path = task_path(p->arena, upid);
    const json_t *rows = pve_get_list(p, "%s/log?start=0&limit=%d", path, LOG_PAGE);

    *ret = (struct words){0};
    if (rows && p->total > LOG_PAGE)
        rows =
            pve_get_list(p, "%s/log?start=%" PRId64 "&limit=%" PRId64, path, MAX(p->total - count, 0), count);
    EACH_ITEM (row, rows) {
        const char *line = pve_printed(p->arena, row, "t");

        if (line && row_at + (size_t)count >= json_array_size(rows) && !text_is(line, "no content"))
            words_add(p->arena, ret, line);
    }
    return rows != NULL;
}

/* A warning may go on in a block between two lines of dashes. */
static void put_warnings(struct pve *p, const struct words *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        size_t first = i;

        if (!strstr(lines->items[i], "WARN") || text_starts(lines->items[i], "TASK "))
            continue;
        if (i + 1 < lines->count && text_starts(lines->items[i + 1], "-----"))
            for (i += 2; i < lines->count && !text_starts(lines->items[i], "-----");)
                i++;
        struct words own = {lines->items + first, MIN(i + 1, lines->count) - first};
        push_text(put_array(p->c->result, "warnings"), words_join(p->arena, &own, "\n"));
    }
}

static bool judge(struct pve *p, const char *upid, const char *exit_status)
{
    const char *verdict = task_verdict(exit_status);
    bool failed = text_is(verdict, "failed");
    struct words lines = {0};

    put_text(p->c->result, "exitstatus", exit_status);
    if (!text_is(verdict, "succeeded") &&
        !task_log(p, upid, failed ? FAILURE_LINES : WARNINGS_SEARCHED, &lines))
        pve_note(p, "The task's log could not be read. %s", work_clear_error(p->w));
    if (failed) {
        put_words(p->c->result, "log", &lines);
        return fail(p->w, ERR_FAILED,
                    "The task %s on %s failed: %s." NEXT
                    "`log` has its last lines. Remove the cause before trying again.",
                    upid_field(p->arena, upid, 5), upid_field(p->arena, upid, 1), exit_status);
    }
    put_warnings(p, &lines);
    return true;
}

/* In its own arena, so that a long wait does not pile up memory. */
static bool poll_once(struct pve *p, const char *upid, const char **ret_exit, char cause[], size_t cause_bytes)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct pve aside = pve_aside(p, &w);
    bool seen = task_look(&aside, upid, ret_exit);

    *ret_exit = arena_strdup(p->arena, *ret_exit);
    snprintf(cause, cause_bytes, "%s", seen ? "" : w.failure.message);
    return seen;
}

/* A gate that loses its locks stops any work, and half a rollback or migration is worse than a whole one. */
static bool may_be_cancelled(struct arena *a, const char *upid)
{
    return text_matches_any(upid_field(a, upid, 5), WORDS("vzdump", "*clone", "*restore", "download"));
}

static void cancel(struct pve *p, const char *upid)
{
    p->w->should_stop = NULL;
    if (pve_send(p, "DELETE", task_path(p->arena, upid), NULL))
        pve_note(p, "Proxmox was asked to stop the task.");
    else
        pve_note(p, "The task could not be stopped. %s", p->w->failure.message);
    work_clear_error(p->w);
}

static bool fail_unfinished(struct pve *p, const char *upid, const char *cause)
{
    suggest(p->c, "Shows how it ends.", "get_task", WORDS("upid", upid, "cluster", p->name));
    return fail(p->w, ERR_OUTCOME_UNKNOWN,
                "The task %s %s%s" NEXT "Follow it with get_task. Do not repeat the change meanwhile.", upid,
                *cause ? "began, and its end could not be seen. " : "is still running.", cause);
}

bool task_await(struct pve *p, const char *upid)
{
    struct wait wait = PVE_WAIT(pve_setting_ms(p, "task_timeout", TASK_MS));
    int64_t seen_ms = clock_steady_ms(), patience_ms = pve_setting_ms(p, "settle_timeout", SETTLE_MS);
    const char *exit_status = NULL;
    char cause[1024] = "";

    put_text(p->c->result, "upid", upid);
    progress(p->c, -1, "Waiting for %s", upid);
    while (!exit_status && clock_steady_ms() - seen_ms <= patience_ms + wait.pause_ms) {
        bool in_time = wait_next(p->w, &wait);

        if (work_stopped(p->w) && may_be_cancelled(p->arena, upid))
            cancel(p, upid);
        else if (!in_time)
            break;
        if (poll_once(p, upid, &exit_status, cause, sizeof cause))
            seen_ms = clock_steady_ms();
    }
    /* What remains is to tell the outcome, which a late cancel must not cut short. */
    p->w->should_stop = NULL;
    return exit_status ? judge(p, upid, exit_status) : fail_unfinished(p, upid, cause);
}

void put_last_lines(struct call *c, const char *key, struct words lines)
{
    size_t room = result_room(c), first = lines.count;

    for (size_t used = 0;
         first && (used += json_length(keep(c->arena, json_text(lines.items[first - 1]))) + 1) <= room;)
        first--;
    if (first) {
        put_bool(c->result, "truncated", true);
        note(c, "The first %zu line%s did not fit.", first, plural(first));
        lines = (struct words){lines.items + first, lines.count - first};
    }
    put_words(c->result, key, &lines);
}
