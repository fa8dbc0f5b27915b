#include "toolsets/roles/outcome.h"

#include "base/formats/utf8.h"
#include "redact/known_secrets.h"
#include "redact/redact.h"
#include "transport/shell/ssh.h"

#define TEXT_LIMIT 1200
#define ROWS_LIMIT 100
#define PATHS_LIMIT 20

const char *outcome_text(struct call *c, const struct request *r, const char *text)
{
    struct arena *a = c->arena;
    /* Masked before it is cut or joined, while a secret is still whole and on its own line. */
    struct words words = text_split(
        a, redact(a, bytes_of(known_secrets_mask(a, text ? text : "", &r->secrets))).data, " \t\r\n");
    struct bytes line = bytes_of(words_join(a, &words, " "));

    if (line.length <= TEXT_LIMIT)
        return line.data;
    return arena_printf(a, "%.*s [cut] %s", (int)utf8_fit(line, TEXT_LIMIT / 2), line.data,
                        line.data + utf8_fit(line, line.length - TEXT_LIMIT / 2));
}

const json_t *outcome_last(const struct ansible_report *report, const char *status)
{
    const json_t *last = NULL;

    EACH_ITEM (result, report->results)
        if (text_is(get_text(result, "status"), status))
            last = result;
    return last;
}

static bool fail_stopped(struct call *c, const struct request *r, const struct ansible_play *play,
                         const struct ansible_report *report)
{
    const char *how = report->end == ANSIBLE_CANCELLED ? "was cancelled"
                      : report->end == ANSIBLE_CALLED_OFF
                          ? "lost touch with the host and was stopped"
                          : arena_printf(c->arena, "was stopped after %" PRId64 " s (roles.timeout)",
                                         play->timeout_ms / 1000);
    const char *processes =
        report->survivors ? arena_printf(c->arena, "A task may still be running there. %s", report->survivors)
                          : "All its processes have ended.";

    if (play->check || !report->last_task)
        return fail(c->w, report->end == ANSIBLE_TIMED_OUT ? ERR_TIMEOUT : ERR_FAILED,
                    "%s of %s on %s %s%s. %s" NEXT "Ask again if it is still wanted.",
                    play->check ? "The check" : "The run", r->role->name, r->host->name, how,
                    play->check ? "" : " before its first task", processes);
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "The run of %s on %s %s at the task `%s`, so the role is possibly partly applied. %s" NEXT
                "Nothing was rolled back. Look at the host, or run the role again to finish it.",
                r->role->name, r->host->name, how, outcome_text(c, r, report->last_task), processes);
}

static bool fail_broken(struct call *c, const struct request *r, const char *cause, bool midway)
{
    if (midway)
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The run of %s on %s broke off, so the role is possibly partly applied. %s" NEXT
                    "Look at the host before running it again.",
                    r->role->name, r->host->name, cause);
    return fail(c->w, ERR_FAILED,
                "Ansible could not run %s on %s. %s" NEXT
                "The admin must correct the role, or install the collections that it needs.",
                r->role->name, r->host->name, cause);
}

bool outcome_is_whole(struct call *c, const struct request *r, const struct ansible_play *play,
                      const struct ansible_report *report)
{
    const json_t *lost = report->status ? outcome_last(report, "unreachable") : NULL;
    bool midway = report->last_task && !play->check;

    if (report->end != ANSIBLE_EXITED)
        return fail_stopped(c, r, play, report);
    if (lost && !midway && r->host->ssh)
        return ssh_fail(c->w, r->host, outcome_text(c, r, get_text(lost, "message")));
    if (lost)
        return fail_broken(c, r, outcome_text(c, r, get_text(lost, "message")), midway);
    if (report->complete && (report->status == 0 || (report->status == 2 && report->failed)))
        return true;
    return fail_broken(c, r,
                       arena_printf(c->arena, "ansible-playbook ended with status %d: %s", report->status,
                                    outcome_text(c, r, report->errors)),
                       midway);
}

static void add_row(struct call *c, const struct request *r, const char *key, const json_t *result)
{
    json_t *rows = put_array(c->result, key);
    struct words paths = {0};

    if (json_array_size(rows) >= ROWS_LIMIT) {
        put_bool(c->result, "truncated", true);
        return;
    }
    json_t *row = push_object(rows);
    put_text(row, "task", outcome_text(c, r, get_text(result, "task")));
    EACH_ITEM (edit, get(result, "edits"))
        if (get_text(edit, "path") && paths.count < PATHS_LIMIT)
            words_add_once(c->arena, &paths, outcome_text(c, r, get_text(edit, "path")));
    if (paths.count)
        put_words(row, "paths", &paths);
    if (get_text(result, "message"))
        put_text(row, "message", outcome_text(c, r, get_text(result, "message")));
}

static void put_tasks(struct call *c, const struct request *r, const struct ansible_report *report)
{
    const json_t *fatal = report->status ? outcome_last(report, "failed") : NULL;
    json_t *counts = put_object(c->result, "tasks");

    put_int(counts, "ok", report->ok);
    put_int(counts, "changed", report->changed);
    put_int(counts, "skipped", report->skipped);
    put_int(counts, "failed", report->failed);
    put_int(counts, "ignored", report->ignored);
    put_array(c->result, "changed_tasks");
    EACH_ITEM (result, report->results) {
        const char *status = get_text(result, "status");

        if (text_is(status, "changed"))
            add_row(c, r, "changed_tasks", result);
        else
            add_row(c, r, text_is(status, "ignored") || !report->status ? "tolerated_failures" : "failed_tasks",
                    result);
    }
    if (report->changed || (!fatal && report->complete))
        put_bool(c->result, "changed", report->changed > 0);
    if (report->results_cut)
        note(c, "Ansible reported more than opsgate keeps, so some paths are missing.");
}

static void put_fetched(struct call *c, const struct request *r, const struct ansible_play *play,
                        const struct ansible_report *report)
{
    struct words paths = {0};

    EACH (path, &report->fetched)
        if (paths.count < ROWS_LIMIT)
            words_add(c->arena, &paths, outcome_text(c, r, *path));
    if (paths.count)
        put_words(c->result, "fetched", &paths);
    if (report->fetched.count > paths.count)
        put_bool(c->result, "truncated", true);
    if (report->stranded_in)
        note(c, "The role's files could not be moved to %s. Take them from %s.", play->kept,
             report->stranded_in);
    else if (report->kept_files)
        note(c, "What the role wrote on opsgate's machine is kept in %s, where later runs for %s find it.",
             play->kept, r->host->name);
}

static const char *next_step(const char *message)
{
    if (strstr(message, "sudo") && strstr(message, "password"))
        return "The account needs sudo without a password.";
    if (strstr(message, "Permission denied") || strstr(message, "not writable"))
        return "The account lacks the rights. Log in as root, or set sudo: true for this host.";
    if (strstr(message, "interpreter") || strstr(message, "python: not found"))
        return "The host needs Python 3. The admin can give its path as `python` in the host's settings.";
    return "Remove that cause, then run the role again.";
}

static bool fail_task(struct call *c, const struct request *r, const struct ansible_report *report)
{
    const json_t *failure = outcome_last(report, "failed");
    const char *message = outcome_text(c, r, get_text(failure, "message"));

    return fail(c->w, ERR_FAILED, "%s failed on %s at the task `%s`: %s" NEXT "%s%s", r->role->name,
                r->host->name, outcome_text(c, r, get_text(failure, "task")), message,
                report->changed
                    ? "It is partly applied: changed_tasks stay as they are, and handlers may not have run. "
                    : "",
                next_step(message));
}

bool outcome_tell(struct call *c, const struct request *r, const struct ansible_play *play,
                  const struct ansible_report *report)
{
    int64_t ran = report->ok + report->changed + report->failed + report->ignored;

    put_text(c->result, "status", "error");
    if (report->end == ANSIBLE_EXITED)
        put_int(c->result, "rc", report->status);
    put_tasks(c, r, report);
    put_fetched(c, r, play, report);
    if (!outcome_is_whole(c, r, play, report))
        return false;
    if (report->status)
        return fail_task(c, r, report);
    if (!ran)
        return fail(
            c->w, ERR_FAILED,
            "Nothing ran: %s skipped all its tasks (%" PRId64 ") on %s." NEXT
            "It needs other variables, or is not meant for this host. get_role_documentation may say which.",
            r->role->name, report->skipped, r->host->name);
    put_text(c->result, "status", "success");
    if (report->changed)
        say(c, "Applied %s on %s: %" PRId64 " of %" PRId64 " task%s changed something.", r->role->name,
            r->host->name, report->changed, ran, plural((size_t)ran));
    else
        say(c, "Applied %s on %s: nothing needed changing.", r->role->name, r->host->name);
    return true;
}
