#include "transport/ansible/ansible.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/memory.h"
#include "store/audit/intent.h"
#include "transport/ansible/halt.h"
#include "transport/ansible/workspace.h"

#include <poll.h>

#define RESULTS_LIMIT (32 * MIB)
#define ERRORS_LIMIT (64 * KIB)

struct listener {
    struct arena *arena;
    const struct ansible_play *play;
    const struct workspace *space;
    struct ansible_report *report;
    struct buf line, errors;
    size_t kept_bytes;
};

static void count(struct ansible_report *report, const char *status)
{
    report->ok += text_is(status, "ok");
    report->changed += text_is(status, "changed");
    report->skipped += text_is(status, "skipped");
    report->failed += text_is(status, "failed");
    report->ignored += text_is(status, "ignored");
}

static const char *lasting_path(struct listener *l, const char *path)
{
    const char *kept = workspace_kept_path(l->space, path);

    l->report->kept_files |= kept != NULL;
    return kept ? kept : arena_strdup(l->arena, path);
}

static void take_paths(struct listener *l, json_t *event)
{
    EACH_ITEM (path, get(event, "fetched"))
        if (json_is_string(path))
            words_add(l->arena, &l->report->fetched, lasting_path(l, json_string_value(path)));
    EACH_ITEM (edit, get(event, "edits"))
        if (get_text(edit, "path"))
            put_text((json_t *)edit, "path", lasting_path(l, get_text(edit, "path")));
}

static void take_result(struct listener *l, json_t *event, size_t bytes)
{
    const char *status = get_text(event, "status");
    bool plumbing = get_bool(event, "plumbing");
    bool qualifies_check =
        get_bool(event, "unchecked") || get_bool(event, "skipped_read") || get_bool(event, "really_ran");

    take_paths(l, event);
    if (!plumbing || text_is(status, "failed"))
        count(l->report, status);
    if (text_in(status, WORDS("ok", "skipped")) && (plumbing || !l->play->check || !qualifies_check))
        return;
    if ((l->kept_bytes += bytes) > RESULTS_LIMIT) {
        l->report->results_cut = true;
        json_object_del(event, "edits");
    }
    json_array_append(l->report->results, event);
}

static void keep_errors(struct listener *l, struct bytes text)
{
    buf_append(&l->errors, text.data, text.length);
    if (l->errors.length > 2 * ERRORS_LIMIT) {
        memmove(l->errors.data, l->errors.data + l->errors.length - ERRORS_LIMIT, ERRORS_LIMIT);
        buf_truncate(&l->errors, ERRORS_LIMIT);
    }
}

static void take_line(struct listener *l)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *text = text_after(buf_text(&l->line), l->space->id);
    json_t *event = text ? json_parse(&scratch, bytes_of(text), NULL) : NULL;
    const char *kind = get_text(event, "event");

    if (text && !event)
        l->report->results_cut = true;
    if (!text && l->line.length > 1)
        keep_errors(l, buf_bytes(&l->line));
    if (text_is(kind, "result"))
        take_result(l, event, l->line.length);
    l->report->complete |= text_is(kind, "end");
    if (!text_is(kind, "task"))
        return;
    if (!l->report->last_task)
        workspace_forget_variables(l->space);
    if (!get_bool(event, "plumbing"))
        l->report->last_task = arena_strdup(l->arena, get_text(event, "task"));
    if (l->play->on_task && get_text(event, "task"))
        l->play->on_task(l->play->context, get_text(event, "task"));
}

static void take_output(struct listener *l, struct bytes text)
{
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at)), *next = newline ? newline + 1 : end;

        if (l->line.length < RESULTS_LIMIT)
            buf_append(&l->line, at, (size_t)(next - at));
        if (newline) {
            take_line(l);
            buf_truncate(&l->line, 0);
        }
        at = next;
    }
}

static void drain(struct listener *l, int *fd, void (*take)(struct listener *, struct bytes))
{
    char chunk[16 * KIB];
    ssize_t got = read(*fd, chunk, sizeof chunk);

    if (got > 0)
        take(l, (struct bytes){chunk, (size_t)got});
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        fd_done(fd);
}

static enum ansible_end listen_to(struct work *w, struct listener *l, struct process *p)
{
    for (int64_t end = clock_steady_ms() + l->play->timeout_ms;;) {
        struct pollfd ready[] = {{p->output, POLLIN}, {p->errors, POLLIN}};
        bool exited = process_exits_within(p->pid, 0), open = p->output >= 0 || p->errors >= 0;

        /* A child that it left behind may hold the pipes open for good. */
        if (poll(ready, COUNT(ready), exited ? 0 : open ? 100 : 2) == 0 && exited)
            return ANSIBLE_EXITED;
        if (ready[0].revents)
            drain(l, &p->output, take_output);
        if (ready[1].revents)
            drain(l, &p->errors, keep_errors);
        if (clock_steady_ms() >= end)
            return ANSIBLE_TIMED_OUT;
        if (!exited && work_stopped(w))
            return ANSIBLE_CANCELLED;
        if (!exited && l->play->may_go_on && !l->play->may_go_on(l->play->context))
            return ANSIBLE_CALLED_OFF;
    }
}

/* What it wrote before it was stopped: a task may have begun since the last look. */
static void listen_to_rest(struct listener *l, struct process *p)
{
    for (int round = 0; round < 64 && poll(&(struct pollfd){p->output, POLLIN}, 1, 0) > 0; round++)
        drain(l, &p->output, take_output);
}

const struct host *ansible_acting_host(struct arena *a, const struct ansible_play *play)
{
    struct host *acting = NEW(a, struct host);

    *acting = *play->host;
    acting->sudo |= play->become;
    return acting;
}

bool ansible_run(struct work *w, const struct ansible_play *play, struct ansible_report *ret)
{
    NO_UNWINDING;
    struct arena *a = w->arena;
    SCOPED(workspace_done) struct workspace space = {0};
    struct listener l = {a, play, &space, ret, {a}, {a}};
    struct process p;

    *ret = (struct ansible_report){.results = new_array(a)};
    if ((!play->check && !permit_use(w, "A role")) || !workspace_make(w, play, &space))
        return false;
    int status = process_start(&(struct launch){space.argv, space.environment, .folder = space.folder}, &p);
    if (status < 0)
        return fail(w, ERR_UNAVAILABLE, "Cannot start %s: %s." NEXT "`opsgate doctor` says how to get Ansible.",
                    play->program, strerror(-status));
    fd_done(&p.input);
    if (play->host->ssh)
        workspace_log_in(&space, play->host);
    ret->end = listen_to(w, &l, &p);
    if (ret->end != ANSIBLE_EXITED) {
        ret->survivors = ansible_halt(a, p.pid, ansible_acting_host(a, play), space.id);
        listen_to_rest(&l, &p);
    }
    ret->status = process_end(&p, 1000);
    int moved = workspace_keep_files(&space);
    ret->kept_files |= moved > 0;
    ret->stranded_in = moved < 0 ? space.play_folder : NULL;
    ret->errors = text_trim(a, utf8_repair(a, buf_bytes(&l.errors)).data);
    return true;
}
