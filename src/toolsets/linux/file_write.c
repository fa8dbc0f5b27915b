#include "base/digest.h"
#include "base/path.h"
#include "base/utf8.h"
#include "gate/paths.h"
#include "gate/plan.h"
#include "redact/redact.h"
#include "toolsets/linux/file_risks.h"
#include "toolsets/linux/linux.h"
#include "transport/revert.h"

#define SIZE_LIMIT MIB

struct write_args {
    const struct host *host;
    const char *path, *content, *old, *new;
    struct file_info file;
    struct edit edit;
    const char *sum; /* of what is there now; NULL when nothing is */
    bool removes;
    const struct access_file *access;
};

static bool write_resolve(struct call *c, void *args)
{
    struct write_args *a = args;

    if (!c->restore && (a->content ? a->old || a->new : !a->old || !a->new || !*a->old))
        return fail(
            c->w, ERR_INVALID_ARGUMENT,
            "file_write takes either content, or both old and new." NEXT
            "Give the whole file as content, or a text that occurs once as old and its replacement as new.");
    if (!path_admit(c, a->host, a->path, &a->file))
        return false;
    /* The name may be a link from a folder that means something into one that does not. */
    const char *spelt = path_clean(c->arena, a->path), *unit = unit_configured_by(c->arena, a->file.path);
    a->access = access_file_at(access_file_at(a->file.path) ? a->file.path : spelt);
    if (!unit && !(unit = unit_configured_by(c->arena, spelt)))
        return true;
    struct target *target = target_add(c, RESOURCE_SERVICE, a->host, unit);
    struct words protected = config_protected(c->arena, c->config, "services");
    target->bystander = true;
    words_add(c->arena, &protected, "opsgate");
    EACH (name, &protected)
        if (text_matches(*name, unit))
            words_add(c->arena, &target->aliases, *name);
    return true;
}

static bool load_current(struct call *c, struct write_args *a)
{
    a->edit = (struct edit){a->file.path, bytes_of(""), bytes_of("")};
    if (!a->file.exists && !a->file.obstacle && !a->old)
        return true;
    if (!path_require_file(c, a->host, &a->file) ||
        !file_fetch(c->w, a->host, &a->file, (struct file_range){0, SIZE_LIMIT + 1}, &a->edit.before))
        return false;
    if (a->edit.before.length > SIZE_LIMIT || memchr(a->edit.before.data, '\0', a->edit.before.length))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s is %s." NEXT "file_write changes text files of up to 1 MiB.", a->file.path,
                    a->edit.before.length > SIZE_LIMIT ? "larger than 1 MiB" : "not text");
    a->sum = digest_sha256(c->arena, a->edit.before);
    return true;
}

static const char *with_crlf(struct arena *arena, const char *text)
{
    struct buf changed = {arena};

    for (; *text; text++) {
        if (*text == '\n' && !(changed.length && changed.data[changed.length - 1] == '\r'))
            buf_char(&changed, '\r');
        buf_char(&changed, *text);
    }
    return buf_text(&changed);
}

struct match {
    size_t count, at, length; /* in the real text */
};

/* Where an offset in the masked text lies in the real one. SIZE_MAX inside a marker. */
static size_t unmasked_offset(const struct spans *secrets, size_t masked)
{
    size_t real = masked;

    EACH (secret, secrets) {
        if (real <= secret->at)
            break;
        if (real < secret->at + strlen(REDACTED))
            return SIZE_MAX;
        real = real - strlen(REDACTED) + secret->length;
    }
    return real;
}

/* Searches the text as the caller can see it, so that a match never confirms a guess at a secret. */
static struct match find_old(struct arena *arena, struct bytes text, const char *old)
{
    struct spans secrets = redact_find(arena, text);
    struct bytes masked = redact_spans(arena, text, &secrets);
    struct match match = {0};

    for (const char *found = masked.data; match.count < 2 && (found = strstr(found, old)); found++) {
        size_t from = unmasked_offset(&secrets, (size_t)(found - masked.data));
        size_t to = unmasked_offset(&secrets, (size_t)(found - masked.data) + strlen(old));

        if (from != SIZE_MAX && to != SIZE_MAX)
            match = (struct match){match.count + 1, from, to - from};
    }
    return match;
}

static bool apply_replacement(struct call *c, struct write_args *a)
{
    struct bytes text = a->edit.before;
    const char *newline = strchr(text.data, '\n');
    bool crlf = newline && newline > text.data && newline[-1] == '\r';
    const char *new = crlf ? with_crlf(c->arena, a->new) : a->new;
    struct match match = find_old(c->arena, text, a->old);
    struct buf after = {c->arena};

    if (!match.count && crlf)
        match = find_old(c->arena, text, with_crlf(c->arena, a->old));
    if (match.count != 1)
        return fail(c->w, ERR_PRECONDITION_FAILED, "The text in `old` occurs %s in %s." NEXT "%s",
                    match.count ? "more than once" : "nowhere", a->file.path,
                    match.count ? "Add a neighbouring line to it, so that it occurs once."
                                : "Copy it exactly as file_read shows it, with its blanks.");
    buf_append(&after, text.data, match.at);
    buf_add(&after, new);
    buf_add(&after, text.data + match.at + match.length);
    a->edit = (struct edit){a->file.path, text, buf_bytes(&after), match.at, strlen(new)};
    return true;
}

/* An edit that renames a secret's key, or breaks its quotes, would leave the value for the next read to show.
 */
static bool unmasks_secret(struct arena *arena, const struct edit *edit)
{
    struct spans before = redact_find(arena, edit->before), after = redact_find(arena, edit->after);
    size_t tail = edit->after.length - edit->supplied_at - edit->supplied_length, next = 0;

    EACH (secret, &before) {
        bool in_tail = secret->at >= edit->before.length - tail;
        size_t at = in_tail ? secret->at + edit->after.length - edit->before.length : secret->at;

        if (!in_tail && secret->at >= edit->supplied_at)
            continue;
        while (next < after.count && after.items[next].at + after.items[next].length < at + secret->length)
            next++;
        if (next == after.count || after.items[next].at > at)
            return true;
    }
    return false;
}

static bool compose(struct call *c, struct write_args *a)
{
    const char *supplied = a->content ? a->content : a->new;

    if (c->restore) {
        a->removes = !get(c->restore, "hex");
        a->edit.after = hex_decode(c->arena, a->removes ? "" : get_text(c->restore, "hex"));
        if (!text_is(get_text(c->restore, "written_sum"), a->sum))
            plan_warn(c, "%s has changed since that plan was applied. Those later changes are lost too.",
                      a->file.path);
        return true;
    }
    if (strstr(supplied, REDACTED))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "The new text holds " REDACTED ", which would be written over a real secret." NEXT
                    "Use old and new on a part of the file that leaves the masked values out.");
    if (a->content) {
        a->edit.after = bytes_of(a->content);
        a->edit.supplied_length = a->edit.after.length;
        return true;
    }
    if (!apply_replacement(c, a))
        return false;
    if (a->edit.after.length > SIZE_LIMIT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s would grow beyond 1 MiB." NEXT "file_write changes text files of up to 1 MiB.",
                    a->file.path);
    return !unmasks_secret(c->arena, &a->edit) ||
           fail(c->w, ERR_PRECONDITION_FAILED,
                "This edit would leave a secret of %s without the name or quotes that mark it as one." NEXT
                "Leave that line as it is, or replace it whole, with its " REDACTED " in `old`.",
                a->file.path);
}

static void add_warnings(struct call *c, struct write_args *a)
{
    const char *path = a->file.path;

    if (!a->file.exists && !a->file.folder_exists)
        plan_block(c, "The folder %s does not exist on %s.", path_parent(c->arena, path), a->host->name);
    if (path_covered_by(path, WORDS("/proc", "/sys", "/dev")))
        plan_block(c,
                   "%s is an interface of the kernel, not a file. Set it through a file under /etc, such as "
                   "one in sysctl.d.",
                   path);
    if (a->file.links > 1)
        plan_warn(c, "The file has %" PRId64 " hard links. The others keep the old content.", a->file.links);
    if (file_caution(path))
        plan_warn(c, "%s", file_caution(path));
    if (!a->access)
        return;
    if (!a->host->ssh)
        plan_warn(c,
                  "This file is part of the %s set-up. No new login can prove that access to this host still "
                  "works, so a "
                  "lock-out is not reverted.",
                  a->access->what);
    else
        plan_warn(c, "This file is part of the %s set-up. It is put back unless a new SSH login gets in%s",
                  a->access->what,
                  a->access->takes_effect_at_once ? "."
                                                  : ", now and when opsgate next reloads or restarts its "
                                                    "service. A reboot before that is not guarded.");
}

static void add_undo(struct call *c, const struct write_args *a)
{
    put_text(plan_undo(c, "file_write",
                       a->file.exists ? "plan_undo puts the old bytes back." : "plan_undo removes the file."),
             "path", a->file.path);
    json_t *saved = plan_save(c);
    put_text(saved, "written_sum", a->removes ? NULL : digest_sha256(c->arena, a->edit.after));
    if (!a->file.exists)
        return;
    put_text(saved, "hex", hex_encode(c->arena, a->edit.before));
    put_int(saved, "mode", a->file.mode);
    put_int(saved, "uid", a->file.uid);
    put_int(saved, "gid", a->file.gid);
}

static bool write_plan(struct call *c, void *args)
{
    struct write_args *a = args;
    struct file_info *file = &a->file;

    if (!load_current(c, a) || !compose(c, a))
        return false;
    const char *action = a->removes ? "delete" : file->exists ? "modify" : "create";
    json_t *change = plan_change(c, action, "file", file->path);
    add_undo(c, a);
    if (!file->exists) {
        bool revives = get(c->restore, "mode");

        file->mode = revives ? (mode_t)get_int(c->restore, "mode") : S_IFREG | 0644;
        file->uid = revives ? get_int(c->restore, "uid") : -1;
        file->gid = get_int(c->restore, "gid");
        put_text(change, "mode", file_mode_text(c->arena, file->mode));
    }
    plan_describe(c, "%s %s on %s.",
                  a->removes      ? "Remove"
                  : !file->exists ? "Create"
                  : c->restore    ? "Restore"
                                  : "Change",
                  file->path, a->host->name);
    plan_diff(c, change, &a->edit);
    plan_rests_on(c, "content", a->sum);
    plan_rests_on(c, "owner and mode",
                  arena_printf(c->arena, "%" PRId64 ":%" PRId64 " %o", file->uid, file->gid, file->mode));
    add_warnings(c, a);
    /* "No change" would confirm a guess at the file's secrets, so a file with any takes the long way. */
    bool telling =
        !c->restore && redact_find(c->arena, a->edit.before).count && !text_is(a->old, a->new ? a->new : "");
    if (a->removes ? !file->exists : file->exists && bytes_equal(a->edit.before, a->edit.after) && !telling)
        plan_nothing_to_do(c, "%s on %s is as asked already.", file->path, a->host->name);
    return true;
}

static bool put_in_place(struct call *c, const struct write_args *a)
{
    return a->removes ? file_remove(c->w, a->host, &a->file, a->sum)
                      : file_replace(c->w, a->host, &a->file, a->sum, a->edit.after);
}

static bool passes_check(struct call *c, const struct write_args *a)
{
    struct output said;

    if (!a->access->check || a->removes)
        return true;
    return host_run(c->w, a->host, &(struct command){WORDS(a->file.path), a->access->check}, &said) &&
           (said.status == 0 ||
            fail(c->w, ERR_FAILED,
                 "The check of the %s set-up refuses the new content: %.1000s" NEXT "Correct it and try again.",
                 a->access->what, text_trim(c->arena, said.err.data)));
}

static bool fail_after_putting_back(struct call *c, struct failure failure, bool restored)
{
    if (restored)
        return fail(c->w, ERR_FAILED, "The old file was put back. %s" NEXT "%s", failure.message, failure.hint);
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "The new file may still be in place. %s" NEXT "Read the file now, before its service does.",
                failure.message);
}

static bool write_guarded(struct call *c, const struct write_args *a)
{
    struct revert revert;

    if (!revert_arm(c->w, a->host, &(struct revert_plan){WORDS(a->file.path)}, &revert))
        return false;
    if (!put_in_place(c, a)) {
        if (c->w->failure.code != ERR_OUTCOME_UNKNOWN)
            revert_drop(c->w, a->host, &revert);
        return false;
    }
    if (!passes_check(c, a) ||
        (!a->access->takes_effect_at_once && !revert_keep_unproven(c->w, a->host, &revert, a->access->what)))
        return fail_after_putting_back(c, c->w->failure, revert_now(c->w, a->host, &revert));
    return revert_confirm(c->w, a->host, a->host, &revert);
}

static bool write_run(struct call *c, void *args)
{
    const struct write_args *a = args;

    if (a->access && a->host->ssh)
        return write_guarded(c, a);
    if (!put_in_place(c, a))
        return false;
    if (!a->access || passes_check(c, a))
        return true;
    struct failure failure = c->w->failure;
    const char *written = digest_sha256(c->arena, a->edit.after);
    return fail_after_putting_back(c, failure,
                                   a->sum ? file_replace(c->w, a->host, &a->file, written, a->edit.before)
                                          : file_remove(c->w, a->host, &a->file, written));
}

static bool write_verify(struct call *c, void *args)
{
    const struct write_args *a = args;
    struct bytes content = bytes_of("");
    struct file_info now;

    if (!file_inspect(c->w, a->host, a->file.path, &now) ||
        (now.exists && !file_fetch(c->w, a->host, &now, (struct file_range){0, SIZE_LIMIT + 1}, &content)))
        return false;
    if (now.exists == a->removes || !bytes_equal(content, a->edit.after))
        return fail(c->w, ERR_FAILED,
                    "%s on %s was written, but reads back differently." NEXT
                    "Something else changes it too. Read it before trying again.",
                    a->file.path, a->host->name);
    say(c, "%s %s on %s.%s", a->removes ? "Removed" : "Wrote", a->file.path, a->host->name,
        a->removes ? "" : " A service that uses it may need a reload.");
    put_text(c->result, "path", a->file.path);
    put_int(c->result, "size_bytes", (int64_t)content.length);
    return true;
}

#define TEXT_FIELD(field) \
    FIELD(struct write_args, field), .free_text = true, .in_diff = true, .max_bytes = SIZE_LIMIT

const struct tool tool_file_write = {
    .name = "file_write",
    .summary = "Write a text file of up to 1 MiB, whole or by one replacement. Atomic, keeps owner and mode, "
               "can be undone. Needs approval.",
    .example =
        "{\"host\":\"local\",\"path\":\"/etc/app.conf\",\"old\":\"port = eighty\",\"new\":\"port = 80\"}",
    .tier = TIER_RED,
    PARAMS(struct write_args, {HOST_FIELD(struct write_args)}, {PATH_FIELD(struct write_args)},
           {TEXT_FIELD(content), .help = "The whole file."},
           {TEXT_FIELD(old), .help = "Or: exact text that occurs once."},
           {TEXT_FIELD(new), .help = "What replaces old."}),
    .resolve = write_resolve,
    .plan = write_plan,
    .run = write_run,
    .verify = write_verify,
};
