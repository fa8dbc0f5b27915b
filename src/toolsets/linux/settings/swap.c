/* A swap file or partition: whether it exists and how large, whether it is in use, and its entry in /etc/fstab.
 */
#include "base/formats/path.h"
#include "base/formats/size.h"
#include "gate/tool/paths.h"
#include "host/files/fstab_edit.h"
#include "toolsets/linux/settings/settings.h"
#include "transport/shell/survey.h"

#define USUAL_FILE "/swapfile"
#define SWAP_MS 3600000
#define ROOM_KEPT (128 * (int64_t)MIB)

struct swap_state {
    int64_t mib; /* 0 for a file that is not there */
    bool active;
};

struct swap {
    struct file_info file;
    const char *facts, *memory;
    struct words in_use; /* all of the host's */
    int64_t used_bytes;
    struct swap_state before, after;
};

static int64_t figure(const char *text)
{
    return MAX(0, MIN(text_int(text), (int64_t)1 << 40));
}

static bool look(struct call *c, const struct host *host, const char *path, struct swap *ret)
{
    struct survey *s = survey_new(c->w, host);

    *ret = (struct swap){0};
    if (!file_inspect(c->w, host, path, &ret->file))
        return false;
    survey_want_files(s, WORDS("/proc/swaps", "/proc/meminfo"));
    survey_want(s, "blkid", &(struct command){WORDS(ret->file.path), swap_look_sh});
    if (!survey_take(s, 0) || !(ret->facts = survey_text(s, "blkid")))
        return false;
    if (!text_is(text_value(c->arena, ret->facts, "uid", '='), "0"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Only root can see the swap of %s." NEXT "Log in as root, or set sudo: true for this host.",
                    host->name);
    struct words lines = text_split(c->arena, survey_file(s, "/proc/swaps"), "\n");
    ret->memory = survey_file(s, "/proc/meminfo");
    ret->before.mib = ret->file.exists ? MAX(1, ret->file.size / (int64_t)MIB) : 0;
    EACH (line, &lines) {
        struct words fields = text_split(c->arena, *line, " \t");

        if (fields.count < 4 || **line != '/')
            continue;
        words_add(c->arena, &ret->in_use, fields.items[0]);
        if (text_is(fields.items[0], ret->file.path)) {
            ret->before.active = true;
            ret->used_bytes = figure(fields.items[3]) * 1024;
        }
    }
    return true;
}

static bool remakes(const struct swap *s)
{
    return s->before.mib != s->after.mib;
}

bool swap_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;
    struct swap *s = a->swap = NEW(c->arena, struct swap);
    const char *path = a->name ? a->name : USUAL_FILE;
    bool switches = text_in(a->value, WORDS("on", "off"));
    int64_t bytes = 0;

    if (syntax_path(path) || !text_made_of(path, "/._-:+"))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is no plain path." NEXT "Give one such as " USUAL_FILE " as name.", path);
    if (!switches && !text_is(a->value, "0") && !size_parse(a->value, &bytes))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is no setting for swap." NEXT
                    "Give a size such as 2G, on, off, or 0 to delete the file.",
                    a->value);
    target_add(c, RESOURCE_PATH, a->host, path);
    if (!look(c, a->host, path, s))
        return false;
    target_add(c, S_ISBLK(s->file.mode) ? RESOURCE_DISK : RESOURCE_PATH, a->host, s->file.path);
    s->after =
        (struct swap_state){switches ? s->before.mib : bytes / (int64_t)MIB,
                            c->restore ? get_bool(c->restore, "active") : bytes || text_is(a->value, "on")};
    if (!s->file.exists && !bytes && !c->restore &&
        !(text_value(c->arena, s->facts, "listed", '=') && !s->after.active))
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no %s on %s." NEXT "Give a size to make it, or another name. In use: %s.",
                    s->file.path, a->host->name,
                    s->in_use.count ? words_join(c->arena, &s->in_use, ", ") : "none");
    return file_edit_admit(c, a->host, FSTAB, &a->file);
}

static const char *state_text(struct arena *a, const struct swap *s, struct swap_state state)
{
    const char *use = state.active ? "in use" : "not in use";

    return !state.mib              ? "absent"
           : S_ISBLK(s->file.mode) ? use
                                   : arena_printf(a, "%s, %s", text_size(a, state.mib * (int64_t)MIB), use);
}

static void weigh_new_file(struct call *c, const struct swap *s)
{
    const char *path = s->file.path, *filesystem = text_value(c->arena, s->facts, "filesystem", '=');
    int64_t room = figure(text_value(c->arena, s->facts, "blocks", '=')) *
                   MIN(figure(text_value(c->arena, s->facts, "block_size", '=')), (int64_t)MIB),
            more = (s->after.mib - s->before.mib) * (int64_t)MIB;

    if (path_covered_by(path, SYSTEM_FOLDERS))
        plan_block(c, "%s belongs to the system.", path_parent(c->arena, path));
    else if (!filesystem)
        plan_block(c, "There is no folder %s.", path_parent(c->arena, path));
    else if (!text_in(filesystem, WORDS("ext2/ext3", "xfs", "btrfs")))
        plan_block(c, "A swap file needs ext4, XFS or btrfs, and this is %s.", filesystem);
    else if (more > 0 && more + ROOM_KEPT > room)
        plan_block(c, "Its filesystem has %s free, and 128 MiB must be left.", text_size(c->arena, room));
    else if (more > 0)
        plan_mention(c, "This takes %s of the %s that are free there.", text_size(c->arena, more),
                     text_size(c->arena, room));
}

static void weigh(struct call *c, const struct swap *s)
{
    const char *path = s->file.path;
    int64_t available = figure(s->memory ? text_value(c->arena, s->memory, "MemAvailable", ':') : NULL) * 1024;

    if (s->file.exists && !text_is(text_value(c->arena, s->facts, "TYPE", '='), "swap"))
        plan_block(c, "%s exists and holds no swap, so it is left alone.", path);
    else if (s->file.exists && !S_ISREG(s->file.mode) && remakes(s))
        plan_block(c, "%s is a device, which keeps its size. Give on or off.", path);
    else if (remakes(s) && s->after.mib)
        weigh_new_file(c, s);
    else if (s->after.active && !s->before.active && S_ISREG(s->file.mode) &&
             (s->file.uid || (s->file.mode & 077)))
        plan_block(
            c, "Others could read memory from %s. Make it root's, with the mode 0600, with file_manage first.",
            path);
    if (s->after.active && !path_refusal(c->arena, c->config, path))
        plan_warn(c,
                  "%s lies under files.readable, and will hold what programs have in memory. List it under "
                  "files.secret.",
                  path);
    if (s->before.active && (remakes(s) || !s->after.active) && s->used_bytes > available / 10 * 9)
        plan_block(c,
                   "It holds %s, and only %s of memory is free to take that back. Add another swap file first.",
                   text_size(c->arena, s->used_bytes), text_size(c->arena, available));
}

static struct mount_table own_entries(struct arena *arena, const struct swap *s, const struct file_edit *fstab)
{
    struct mount_table all = fstab_entries(arena, fstab), own = {0};
    struct words facts = text_split(arena, s->facts, "\n");

    EACH (entry, &all)
        if (text_is(entry->type, "swap") && words_have(&facts, arena_printf(arena, "listed=%s", entry->source)))
            *PUSH(arena, &own) = *entry;
    return own;
}

static const char *line_after(struct call *c, const struct setting_args *a, const struct mount_table *entries)
{
    const struct swap *s = a->swap;
    const char *uuid = S_ISBLK(s->file.mode) ? text_value(c->arena, s->facts, "UUID", '=') : NULL;

    if (c->restore || !s->after.active)
        return get_text(c->restore, "line");
    if (entries->count && !mounted_has_option(entries->items, "noauto"))
        return fstab_line_of(c->arena, &a->file, entries);
    return arena_printf(c->arena, "%s%s none swap defaults,nofail 0 0", uuid ? "UUID=" : "",
                        uuid ? uuid : s->file.path);
}

bool swap_plan(struct call *c, void *args)
{
    struct setting_args *a = args;
    const struct swap *s = a->swap;
    struct mount_table entries = own_entries(c->arena, s, &a->file);
    json_t *change = plan_change(c,
                                 !s->before.mib ? "create"
                                 : s->after.mib ? "modify"
                                                : "delete",
                                 "swap", s->file.path),
           *undo = plan_undo(c, "system_configure", "plan_undo makes the swap as it was.");
    const char *before = state_text(c->arena, s, s->before), *after = state_text(c->arena, s, s->after);

    plan_describe(c, "Make the swap %s on %s: %s.", s->file.path, a->host->name, after);
    put_text(change, "before", before);
    put_text(change, "after", after);
    plan_rests_on(c, "swap", before);
    plan_rests_on(c, "uuid", text_value(c->arena, s->facts, "UUID", '='));
    put_text(undo, "action", "swap");
    put_text(undo, "name", s->file.path);
    put_text(undo, "value",
             !remakes(s)     ? s->before.active ? "on" : "off"
             : s->before.mib ? arena_printf(c->arena, "%" PRId64 "M", s->before.mib)
                             : "0");
    put_bool(plan_save(c), "active", s->before.active);
    fstab_plan(c, &a->file, &entries, line_after(c, a, &entries));
    weigh(c, s);
    if (text_is(before, after) && !remakes(s) && text_is(a->file.before, a->file.after))
        plan_nothing_to_do(c, "The swap %s on %s is as asked already: %s.", s->file.path, a->host->name, after);
    return true;
}

static bool change(struct call *c, const struct setting_args *a, const char *const argv[], const char *script)
{
    return host_must(c->w, a->host,
                     &(struct command){argv, script, .timeout_ms = SWAP_MS, .changes = true,
                                       .name = script ? "mkswap" : *argv},
                     NULL);
}

/* /etc/fstab follows only once the kernel has taken it. */
bool swap_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const struct swap *s = a->swap;
    const char *path = s->file.path;

    if (s->before.active && (remakes(s) || !s->after.active) && !change(c, a, WORDS("swapoff", path), NULL))
        return false;
    if (remakes(s) &&
        ((s->before.mib && !change(c, a, WORDS("rm", "--", path), NULL)) ||
         (s->after.mib &&
          !change(c, a, WORDS(path, arena_printf(c->arena, "%" PRId64, s->after.mib)), swap_make_sh))))
        return false;
    if (!s->after.active || (s->before.active && !remakes(s)) || change(c, a, WORDS("swapon", path), NULL))
        return file_edit_save(c->w, &a->file);
    struct work aside = work_for_cleanup(c->w);
    if (!s->before.mib && c->w->failure.code != ERR_OUTCOME_UNKNOWN)
        host_must(&aside, a->host, &(struct command){WORDS("rm", "--", path), .changes = true}, NULL);
    return false;
}

bool swap_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const struct swap *s = a->swap;
    struct swap now;

    if (!look(c, a->host, s->file.path, &now))
        return false;
    const char *state = state_text(c->arena, &now, now.before);
    put_text(c->result, "value", state);
    say(c, "The swap %s on %s is now %s.", s->file.path, a->host->name, state);
    return (now.before.mib == s->after.mib && now.before.active == s->after.active) ||
           fail(c->w, ERR_FAILED,
                "The swap %s on %s is %s, and not as planned." NEXT "log_read shows the kernel's log.",
                s->file.path, a->host->name, state);
}
