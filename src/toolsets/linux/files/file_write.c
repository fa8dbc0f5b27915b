#include "base/digest.h"
#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "gate/tool/paths.h"
#include "host/accounts.h"
#include "host/files/crontab.h"
#include "host/files/file_check.h"
#include "host/files/file_edit.h"
#include "host/files/file_risks.h"
#include "host/files/line_ends.h"
#include "host/files/modes.h"
#include "host/files/names.h"
#include "host/revert/guard.h"
#include "host/revert/guarded_file.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"

#define SIZE_LIMIT MIB
#define PUT_BACK "The old file was put back."
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct write_args {
    const struct host *host;
    const char *path, *content, *old, *new, *mode, *owner, *line_ends;
    bool parents;
    struct words folders;          /* that it makes, or that its undo removes */
    struct file_info file, wanted; /* as it is, and as it shall be */
    struct edit edit;
    const char *sum; /* of what is there now; NULL when nothing is */
    bool removes;
    bool unseen;             /* one side is a secret by its mode, so there is no diff */
    struct failure withheld; /* why the edit cannot be made, where that is told only after an approval */
    const struct lockout_risk *access;
    const char *cron_user; /* for a crontab, which `edit` then has without its header */
    struct bytes found;    /* what is there now, whole */
    bool is_checked;
    struct file_check check;
};

/* A write whose mode made the file a secret can still be undone. */
static bool undoes_private_mode(const struct call *c)
{
    return get(c->restore, "written_mode") && !(get_int(c->restore, "written_mode") & S_IROTH);
}

static bool resolve_crontab(struct call *c, struct write_args *a)
{
    const char *user = crontab_user(c->arena, a->file.path);
    struct ownership found;

    if (!user)
        return true;
    struct target *target = target_add(c, RESOURCE_USER, a->host, user);
    target->affected_only = true;
    if (c->restore)
        return true;
    if (a->mode || a->owner || a->parents)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "crontab gives a table its mode, owner and place." NEXT
                    "Leave out mode, owner and parents.");
    if (!ownership_find(c, a->host, user, NULL, &found))
        return false;
    words_addf(c->arena, &target->aliases, "%" PRId64, found.uid);
    a->cron_user = user;
    return true;
}

static bool write_resolve(struct call *c, void *args)
{
    struct write_args *a = args;

    /* Some clients send the unused ones empty. With all three empty, what is meant cannot be told. */
    if (a->old && *a->old && text_is(a->content, ""))
        a->content = NULL;
    if (a->content && *a->content && !(a->old && *a->old) && !(a->new && * a->new))
        a->old = a->new = NULL;
    if (a->line_ends && (a->old || a->new))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "line_ends does not go with old and new. A replacement keeps the file's line ends." NEXT
                    "To convert a file, give line_ends alone. Otherwise leave it out.");
    if (!c->restore && !a->line_ends && (a->content ? a->old || a->new : !a->old || !a->new || !*a->old))
        return fail(
            c->w, ERR_INVALID_ARGUMENT,
            "file_write takes either content, or both old and new." NEXT
            "Give the whole file as content, or a text that occurs once as old and its replacement as new.");
    if (!path_admit_for(c, a->host, a->path, undoes_private_mode(c) ? PATH_CHANGE_DESPITE_MODE : PATH_CHANGE,
                        &a->file))
        return false;
    /* The name may be a link from a folder that means something into one that does not. */
    const char *spelt = path_clean(c->arena, a->path), *unit = unit_configured_by(c->arena, a->file.path);
    a->access = lockout_of_file(c->arena, lockout_of_file(c->arena, a->file.path) ? a->file.path : spelt);
    /* An undo puts back what was there, also if that was broken. */
    a->is_checked = !c->restore && !a->access &&
                    (file_check_find(c->arena, a->host, a->file.path, &a->check) ||
                     file_check_find(c->arena, a->host, spelt, &a->check));
    if (!resolve_crontab(c, a))
        return false;
    if (!unit && !(unit = unit_configured_by(c->arena, spelt)))
        return true;
    target_add(c, RESOURCE_SERVICE, a->host, unit)->affected_only = true;
    return true;
}

static bool load_current(struct call *c, struct write_args *a)
{
    a->found = bytes_of("");
    a->edit = (struct edit){a->file.path, a->found, a->found};
    if (!a->file.exists && !a->file.obstacle && (a->content || c->restore))
        return true;
    if (!path_require_file(c, a->host, &a->file) ||
        !file_fetch(c->w, a->host, &a->file, (struct file_range){0, SIZE_LIMIT + 1}, &a->edit.before))
        return false;
    /* A loss of power can leave NULs in a file that was being written. */
    if (a->edit.before.length > SIZE_LIMIT ||
        (!c->restore && memchr(a->edit.before.data, '\0', a->edit.before.length)))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s is %s." NEXT "file_write changes text files of up to 1 MiB.", a->file.path,
                    a->edit.before.length > SIZE_LIMIT ? "larger than 1 MiB" : "not text");
    a->found = a->edit.before;
    a->sum = digest_sha256(c->arena, a->found);
    if (a->cron_user)
        a->edit.before = crontab_body(a->found);
    return true;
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

/* One place in a text, and in that text as utf8_repair() gives it. */
struct place {
    const char *raw, *shown;
};

static struct place advanced_to(struct place place, const char *shown)
{
    for (; place.shown < shown; place.raw++)
        place.shown +=
            !strncmp(place.shown, REPLACEMENT_CHARACTER, 3) && strncmp(place.raw, REPLACEMENT_CHARACTER, 3) != 0
                ? 3
                : 1;
    return place;
}

/* Searches the text as the caller can see it, so that a match never confirms a guess at a secret. */
static struct match find_old(struct arena *arena, struct bytes text, const char *old)
{
    struct spans secrets = redact_find(arena, text);
    struct bytes masked = redact_spans(arena, text, &secrets);
    struct place start = {masked.data, utf8_repair(arena, masked).data};
    struct match match = {0};

    for (const char *found = start.shown; match.count < 2 && (found = strstr(found, old)); found++) {
        start = advanced_to(start, found);
        size_t from = unmasked_offset(&secrets, (size_t)(start.raw - masked.data));
        size_t to =
            unmasked_offset(&secrets, (size_t)(advanced_to(start, found + strlen(old)).raw - masked.data));

        if (from != SIZE_MAX && to != SIZE_MAX)
            match = (struct match){match.count + 1, from, to - from};
    }
    return match;
}

static bool apply_replacement(struct call *c, struct write_args *a)
{
    struct bytes text = a->edit.before;
    struct match match = find_old(c->arena, text, a->old);
    struct buf after = {c->arena};

    if (!match.count && strstr(text.data, "\r\n"))
        match = find_old(c->arena, text, with_line_ends(c->arena, a->old, true));
    if (match.count != 1)
        return fail(c->w, ERR_PRECONDITION_FAILED, "The text in `old` occurs %s in %s." NEXT "%s",
                    match.count ? "more than once" : "nowhere", a->file.path,
                    match.count ? "Add a neighbouring line to it, so that it occurs once."
                                : "Copy it exactly as file_read shows it, with its blanks.");
    const char *new = line_has_crlf(text, match.at) ? with_line_ends(c->arena, a->new, true) : a->new;
    buf_append(&after, text.data, match.at);
    buf_add(&after, new);
    buf_add(&after, text.data + match.at + match.length);
    a->edit = (struct edit){a->file.path, text, buf_bytes(&after), match.at, strlen(new)};
    return true;
}

/* An edit that renames a secret's key, or breaks its quotes, would let the next read show the value. */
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

static void compose_undo(struct call *c, struct write_args *a)
{
    a->removes = !get(c->restore, "hex");
    a->edit.after = hex_decode(c->arena, a->removes ? "" : get_text(c->restore, "hex"));
    bool is_old = a->removes ? !a->file.exists : a->file.exists && bytes_equal(a->edit.before, a->edit.after);
    bool is_known =
        is_old || text_is(get_text(c->restore, "written_sum"), a->sum) ||
        (a->sum && crontab_user(c->arena, a->file.path) &&
         text_is(get_text(c->restore, "written_sum"), digest_sha256(c->arena, crontab_body(a->found))));

    a->unseen = get_bool(c->restore, "unseen") ||
                (!is_known && a->file.exists && undoes_private_mode(c) && !(a->file.mode & S_IROTH));
    if (is_known)
        return;
    if (c->restores_unfinished)
        plan_warn(
            c,
            "%s holds neither its old content nor the new. The write was cut short, or something else has "
            "changed the file since. What it holds now is lost.",
            a->file.path);
    else
        plan_warn(c, "%s has changed since that plan was applied. Those later changes are lost too.",
                  a->file.path);
}

/* file_read shows a byte that is not UTF-8 as U+FFFD, so no caller can write it back. */
static void guard_other_encoding(struct call *c, const struct write_args *a)
{
    if (utf8_valid(a->edit.before))
        return;
    if (a->content || strstr(a->new, REPLACEMENT_CHARACTER))
        plan_block(
            c,
            "%s is not UTF-8: it may be Latin-1 or another encoding. This write would damage the bytes that "
            "file_read shows as U+FFFD. Use old and new, and keep that character out of new.",
            a->file.path);
    else if (utf8_count(a->new) != strlen(a->new) || strstr(a->old, REPLACEMENT_CHARACTER))
        plan_warn(c,
                  "%s is not UTF-8, and the new text is. What reads the file may take its letters for others.",
                  a->file.path);
}

static void compose_whole(struct call *c, struct write_args *a)
{
    const char *text = a->line_ends ? with_line_ends(c->arena, a->content, text_is(a->line_ends, "crlf"))
                                    : with_line_ends_of(c->arena, a->content, a->edit.before.data);

    if (!a->line_ends && !text_is(text, a->content))
        note(c, "The file keeps its line ends, and a byte order mark if it has one. To change that, give "
                "line_ends.");
    if (redact_find(c->arena, a->edit.before).count)
        plan_warn(
            c, "%s holds secrets that file_read masks. A whole write replaces them too; old and new would not.",
            a->file.path);
    a->edit.after = a->cron_user ? crontab_body(bytes_of(text)) : bytes_of(text);
    a->edit.supplied_length = a->edit.after.length;
}

/* The caller supplies no text, so the file's secrets and its encoding stay as they are. */
static bool convert_line_ends(struct call *c, struct write_args *a)
{
    bool crlf = text_is(a->line_ends, "crlf");
    const char *masked = redact(c->arena, a->edit.before).data;

    a->edit.after = bytes_of(with_line_ends(c->arena, a->edit.before.data, crlf));
    if (text_is(with_line_ends(c->arena, masked, false),
                with_line_ends(c->arena, redact(c->arena, a->edit.after).data, false)))
        return true;
    return fail(c->w, ERR_PRECONDITION_FAILED,
                "With other line ends, the secrets of %s would not be masked as they are now." NEXT
                "A person must convert it by other means.",
                a->file.path);
}

static bool compose_supplied(struct call *c, struct write_args *a)
{
    const char *supplied = a->content ? a->content : a->new;

    if (strstr(supplied, REDACTED))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "The new text holds " REDACTED ", which would be written over a real secret." NEXT
                    "Use old and new on a part of the file that leaves the masked values out.");
    guard_other_encoding(c, a);
    if (a->content)
        compose_whole(c, a);
    else if (!apply_replacement(c, a))
        return false;
    if (!a->content && unmasks_secret(c->arena, &a->edit))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "This edit would leave a secret of %s without the name or quotes that mark it as one." NEXT
                    "Leave that line as it is, or replace it whole, with its " REDACTED " in `old`.",
                    a->file.path);
    return true;
}

static bool compose(struct call *c, struct write_args *a)
{
    if (c->restore) {
        compose_undo(c, a);
        return true;
    }
    if (!(a->content || a->old ? compose_supplied(c, a) : convert_line_ends(c, a)))
        return false;
    file_check_text(c, a->file.path, a->edit.before, a->edit.after);
    if (a->edit.after.length > SIZE_LIMIT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s would grow beyond 1 MiB." NEXT "file_write changes text files of up to 1 MiB.",
                    a->file.path);
    /* cron passes over a last line that does not end. */
    if (a->cron_user && a->edit.after.length && !text_ends(a->edit.after.data, "\n"))
        a->edit.after = bytes_of(arena_printf(c->arena, "%s\n", a->edit.after.data));
    return true;
}

static bool edits_hidden_content(struct call *c, const struct write_args *a)
{
    return path_content_is_hidden(c) && !a->content && !c->restore;
}

/* Whether `old` occurs in a file that the caller may not read would let it guess the content, unasked. */
static bool withhold_failure(struct call *c, struct write_args *a)
{
    if (!edits_hidden_content(c, a))
        return false;
    a->withheld = c->w->failure;
    work_clear_error(c->w);
    a->edit = (struct edit){a->file.path, a->edit.before, a->edit.before};
    return true;
}

static void choose_mode(const struct call *c, struct write_args *a)
{
    a->wanted = a->file;
    if (!a->file.exists) {
        a->wanted.mode = S_IFREG | (a->cron_user ? 0600 : 0644);
        a->wanted.uid = get(c->restore, "uid") ? get_int(c->restore, "uid") : -1;
        a->wanted.gid = get_int(c->restore, "gid");
    }
    if (a->mode)
        a->wanted.mode = S_IFREG | (mode_t)strtoul(a->mode, NULL, 8);
    /* An undo leaves alone a mode that its write did not set. */
    if (get(c->restore, "mode") && (!a->file.exists || get(c->restore, "written_mode")))
        a->wanted.mode = (mode_t)get_int(c->restore, "mode");
}

static bool changes_owner(const struct write_args *a)
{
    return a->wanted.uid >= 0 &&
           (!a->file.exists || a->wanted.uid != a->file.uid || a->wanted.gid != a->file.gid);
}

/* A new file gets its owner's own group, as if that user had written it. */
static bool choose_owner(struct call *c, struct write_args *a)
{
    struct ownership asked;

    if (get_bool(c->restore, "written_owner") && get(c->restore, "uid")) {
        a->wanted.uid = get_int(c->restore, "uid");
        a->wanted.gid = get_int(c->restore, "gid");
    }
    if (!a->owner)
        return true;
    if (!ownership_find(c, a->host, a->owner, NULL, &asked))
        return false;
    if (!a->file.exists && (asked.uid < 0 || MAX(asked.gid, asked.login_gid) < 0))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A new file needs both a user and a group." NEXT "Give owner as user:group.");
    a->wanted.uid = asked.uid < 0 ? a->file.uid : asked.uid;
    a->wanted.gid = asked.gid >= 0 ? asked.gid : a->file.exists ? a->file.gid : asked.login_gid;
    if (changes_owner(a) && !a->mode)
        a->wanted.mode &= ~(mode_t)(S_ISUID | S_ISGID);
    return true;
}

static bool choose_folders(struct call *c, struct write_args *a)
{
    a->folders = get_words(c->arena, a->removes ? c->restore : NULL, "folders");
    if (a->parents && !a->file.exists && !a->file.folder_exists &&
        !folders_missing(c->w, a->host, path_parent(c->arena, a->file.path), &a->folders))
        return false;
    EACH (folder, &a->folders)
        plan_change(c, a->removes ? "delete" : "create", "directory", *folder);
    return true;
}

/* Of a secret that is there for all to read already, an edit of another line says nothing. */
static bool exposes_secret(struct arena *arena, const struct write_args *a)
{
    struct spans secrets = redact_find(arena, a->edit.after);
    size_t from = a->edit.supplied_at, to = from + a->edit.supplied_length;

    EACH (secret, &secrets)
        if (!(a->file.mode & S_IROTH) || (secret->at < to && secret->at + secret->length > from))
            return a->wanted.mode & S_IROTH;
    return false;
}

static void warn_of_mode(struct call *c, const struct write_args *a)
{
    const char *mode = file_mode_text(c->arena, a->wanted.mode);

    if (!edits_hidden_content(c, a) && exposes_secret(c->arena, a))
        plan_warn(c, "%s would hold a secret and be world-readable (mode %s).%s", a->file.path, mode,
                  c->restore ? ""
                             : " Give a mode such as 0600, or 0640 if a service reads it through its group.");
    mode_warn(c, a->file.mode, a->wanted.mode);
    if ((a->owner || a->mode) &&
        file_hands_out_root(c->arena, a->file.path, a->wanted.mode, MAX(a->wanted.uid, 0), a->wanted.gid))
        plan_warn(c, "%s " HANDS_OUT_ROOT, a->file.path);
}

static void add_warnings(struct call *c, struct write_args *a)
{
    const char *path = a->file.path;

    if (!a->file.exists && !a->file.folder_exists && !a->folders.count)
        plan_block(c, "The folder %s does not exist on %s. %s", path_parent(c->arena, path), a->host->name,
                   a->cron_user ? "cron is not installed, or keeps its tables elsewhere."
                                : "parents: true makes it.");
    if (path_covered_by(path, WORDS("/proc", "/sys", "/dev")))
        plan_block(c,
                   "%s is an interface of the kernel, not a file. Set it through a file under /etc, such as "
                   "one in sysctl.d.",
                   path);
    if (!a->removes)
        warn_of_mode(c, a);
    if (file_caution(path))
        plan_warn(c, "%s", file_caution(path));
    if (a->access)
        guarded_file_warn(c, a->host, a->access);
}

static void add_undo(struct call *c, const struct write_args *a)
{
    put_text(plan_undo(c, "file_write",
                       a->file.exists ? "plan_undo puts the old bytes back." : "plan_undo removes the file."),
             "path", a->file.path);
    json_t *saved = plan_save(c);
    put_text(saved, "written_sum", a->removes ? NULL : digest_sha256(c->arena, a->edit.after));
    if (a->wanted.mode != a->file.mode)
        put_int(saved, "written_mode", a->wanted.mode);
    if (a->unseen)
        put_bool(saved, "unseen", true);
    if (changes_owner(a))
        put_bool(saved, "written_owner", true);
    if (!a->removes && a->folders.count)
        put_words(saved, "folders", &a->folders);
    if (!a->file.exists)
        return;
    put_text(saved, "hex", hex_encode(c->arena, a->found));
    put_int(saved, "mode", a->file.mode);
    put_int(saved, "uid", a->file.uid);
    put_int(saved, "gid", a->file.gid);
}

static void add_change(struct call *c, const struct write_args *a)
{
    const char *action = a->removes ? "delete" : a->file.exists ? "modify" : "create";
    json_t *change = plan_change(c, action, "file", a->file.path);
    struct edit edit = a->edit;

    if (a->wanted.mode != a->file.mode && !a->removes) {
        put_text(change, "mode_before", a->file.exists ? file_mode_text(c->arena, a->file.mode) : NULL);
        put_text(change, "mode", file_mode_text(c->arena, a->wanted.mode));
    }
    if (changes_owner(a) && !a->removes && (a->owner || a->file.exists)) {
        put_text(change, "owner_before",
                 a->file.exists ? arena_printf(c->arena, "%s:%s", a->file.owner, a->file.group) : NULL);
        put_text(change, "owner",
                 a->owner ? a->owner
                          : arena_printf(c->arena, "%" PRId64 ":%" PRId64, a->wanted.uid, a->wanted.gid));
    }
    put_text(change, "checked_by",
             a->cron_user    ? "crontab"
             : a->is_checked ? file_check_name(c->arena, &a->check)
                             : NULL);
    if (memchr(edit.before.data, '\0', edit.before.length))
        edit.before = utf8_repair(c->arena, edit.before);
    if (a->unseen)
        plan_warn(c, "No diff is shown, since what the file held while only its owner or group could read it "
                     "is a secret.");
    else
        plan_diff(c, change, &edit);
}

static bool write_plan(struct call *c, void *args)
{
    struct write_args *a = args;
    const struct file_info *file = &a->file;
    struct file_sharing sharing;

    if (!load_current(c, a) || !(compose(c, a) || withhold_failure(c, a)))
        return false;
    choose_mode(c, a);
    if (!choose_owner(c, a))
        return false;
    add_change(c, a);
    if (!choose_folders(c, a))
        return false;
    add_undo(c, a);
    plan_describe(c, "%s %s on %s.",
                  a->removes      ? "Remove"
                  : !file->exists ? "Create"
                  : c->restore    ? "Restore"
                                  : "Change",
                  file->path, a->host->name);
    plan_rests_on(c, "content", a->sum);
    const struct file_info *owned = file->exists ? file : &a->wanted;
    plan_rests_on(c, "owner and mode",
                  arena_printf(c->arena, "%" PRId64 ":%" PRId64 " %o", owned->uid, owned->gid, owned->mode));
    add_warnings(c, a);
    /* "No change" would confirm a guess at the file's secrets, so a file with any takes the long way. */
    bool telling = !c->restore && (path_content_is_hidden(c) || (redact_find(c->arena, a->edit.before).count &&
                                                                 !text_is(a->old, a->new ? a->new : "")));
    bool same = file->mode == a->wanted.mode && !changes_owner(a) && bytes_equal(a->edit.before, a->edit.after);
    if (a->removes ? !file->exists : same && !telling) {
        plan_nothing_to_do(c,
                           c->restore ? "%s on %s is as it was before that plan, so there is nothing to undo."
                                      : "%s on %s is as asked already.",
                           file->path, a->host->name);
    } else if (!a->removes) {
        if (!in_place_admit(c, a->host, file, &sharing))
            return false;
        in_place_plan(c, file, &sharing);
    }
    return true;
}

static bool passes_check(struct call *c, struct write_args *a)
{
    if (a->is_checked)
        return file_check_after(c, &a->check);
    return a->removes || !a->access || guarded_file_check(c, a->host, a->access, a->file.path);
}

static bool put_in_place(struct call *c, const struct write_args *a)
{
    const struct bytes *before = a->sum ? &a->edit.before : NULL;

    if (a->removes)
        return file_swap(c->w, a->host, &a->wanted, before, NULL) && folders_unmake(c, a->host, &a->folders);
    return folders_make(c->w, a->host, &a->folders) &&
           file_swap(c->w, a->host, &a->wanted, before, &a->edit.after);
}

static bool write_guarded(struct call *c, struct write_args *a)
{
    struct guard guard = {a->host, words_of(c->arena, WORDS(a->file.path)), .reverted = PUT_BACK};

    if (!guard_arm(c->w, &guard))
        return false;
    bool written = put_in_place(c, a);
    /* The file is not ours then, and may be somebody's newer one. */
    if (!written && c->w->failure.code != ERR_OUTCOME_UNKNOWN) {
        guard_drop(c->w, &guard);
        return false;
    }
    return guard_settle(
        c, &guard,
        written && passes_check(c, a) &&
            (a->access->takes_effect_at_once || guard_keep_unproven(c->w, &guard, a->access->part)),
        a->host);
}

static bool write_run(struct call *c, void *args)
{
    struct write_args *a = args;
    struct work aside = work_for_cleanup(c->w);

    if (a->withheld.code)
        return work_adopt(c->w, &a->withheld);
    if (a->cron_user)
        return crontab_install(c->w, a->host, &a->file, a->sum, a->edit.after);
    if (a->access && a->host->ssh)
        return write_guarded(c, a);
    if ((a->is_checked && !file_check_before(c, &a->check, a->file.exists)) || !put_in_place(c, a))
        return false;
    if (passes_check(c, a))
        return true;
    struct failure cause = c->w->failure;
    if (file_swap(&aside, a->host, &a->file, &a->edit.after, a->sum ? &a->edit.before : NULL)) {
        work_clear_error(c->w);
        folders_unmake(c, a->host, &a->folders);
        return fail(c->w, ERR_FAILED, "%s %s" NEXT "%s", a->sum ? PUT_BACK : "The new file was removed again.",
                    cause.message, cause.hint);
    }
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "The new file may still be in place. %s" NEXT "Read the file now, before its service does.",
                cause.message);
}

static bool write_verify(struct call *c, void *args)
{
    const struct write_args *a = args;
    struct bytes content = bytes_of("");
    struct file_info now;

    if (!file_inspect(c->w, a->host, a->file.path, &now) ||
        (now.exists && !file_fetch(c->w, a->host, &now, (struct file_range){0, SIZE_LIMIT + 1}, &content)))
        return false;
    if (now.exists == a->removes || !bytes_equal(a->cron_user ? crontab_body(content) : content, a->edit.after))
        return fail(c->w, ERR_FAILED,
                    "%s on %s was written, but reads back differently." NEXT
                    "Something else changes it too. Read it before trying again.",
                    a->file.path, a->host->name);
    if (now.exists && (a->mode || get(c->restore, "written_mode")) && now.mode != a->wanted.mode)
        return fail(c->w, ERR_FAILED,
                    "%s on %s was written, but has the mode %s and not %s." NEXT
                    "Its filesystem may not keep modes. plan_undo takes the write back.",
                    a->file.path, a->host->name, file_mode_text(c->arena, now.mode),
                    file_mode_text(c->arena, a->wanted.mode));
    if (now.exists && (a->owner || get_bool(c->restore, "written_owner")) &&
        (now.uid != a->wanted.uid || now.gid != a->wanted.gid))
        return fail(c->w, ERR_FAILED,
                    "%s on %s was written, but belongs to %s:%s." NEXT
                    "Its filesystem may not keep owners. plan_undo takes the write back.",
                    a->file.path, a->host->name, now.owner, now.group);
    const char *fault = a->is_checked ? file_check_report(c, &a->check) : "";
    say(c, "%s %s on %s.%s",
        a->removes     ? "Removed"
        : a->cron_user ? "Installed"
                       : "Wrote",
        a->file.path, a->host->name,
        *fault || a->removes || a->cron_user ? fault : " A service that uses it may need a reload.");
    if (!*fault)
        said_as_planned(c);
    put_text(c->result, "path", a->file.path);
    put_int(c->result, "size_bytes", (int64_t)content.length);
    put_text(c->result, "mode", now.exists ? file_mode_text(c->arena, now.mode) : NULL);
    return true;
}

#define TEXT_FIELD(field) \
    FIELD(struct write_args, field), .free_text = true, .in_diff = true, .max_bytes = SIZE_LIMIT

const struct tool tool_file_write = {
    .name = "file_write",
    .summary = "Write a text file of up to 1 MiB, whole or by one replacement.",
    .example =
        "{\"host\":\"local\",\"path\":\"/etc/app.conf\",\"old\":\"port = eighty\",\"new\":\"port = 80\"}",
    .tier = TIER_RED,
    PARAMS(struct write_args, {HOST_FIELD(struct write_args)}, {PATH_FIELD(struct write_args)},
           {TEXT_FIELD(content), .help = "The whole file."},
           {TEXT_FIELD(old), .help = "Or: exact text that occurs once."},
           {TEXT_FIELD(new), .help = "What replaces old."},
           {FIELD(struct write_args, mode), .syntax = syntax_octal_mode, .help = "Octal."},
           {FIELD(struct write_args, owner), .syntax = syntax_owner, .help = "user or user:group."},
           {FIELD(struct write_args, parents), .help = "Make missing folders."},
           {FIELD(struct write_args, line_ends), .choices = WORDS("lf", "crlf"),
            .help = "Alone, converts the file."}),
    .resolve = write_resolve,
    .plan = write_plan,
    .run = write_run,
    .verify = write_verify,
};
