#include "toolsets/cloud/secure/managed.h"

#include "base/digest.h"
#include "host/files/file_edit.h"
#include "gate/tool/paths.h"
#include "host/sshd/config.h"

static const char prepare_script[] =
    "umask 022; mkdir -p \"${1%/*}\" || exit\n"
    "[ -z \"$2\" ] || [ -e \"$1.before-opsgate\" ] || cp -p \"$1\" \"$1.before-opsgate\"\n";

bool managed_load(struct work *w, const struct host *host, const char *path, struct managed_file *ret)
{
    struct file_edit text;

    if (!file_edit_load(w, host, path, &text))
        return false;
    *ret = (struct managed_file){path, text.before, text.before, text.before};
    return true;
}

bool managed_restore(const json_t *restore, struct managed_file *file)
{
    const json_t *saved = get(get(restore, "files"), file->path);

    file->after = saved ? get_text(saved, "text") : file->before;
    return !saved || text_is(file->before, get_text(saved, "written"));
}

bool managed_plan(struct call *c, const struct host *host, const struct managed_file *file)
{
    struct file_info info;

    if (text_is(file->before, file->after))
        return true;
    json_t *saved = put_object(put_object(plan_save(c), "files"), file->path);
    json_t *change = plan_change(c,
                                 !file->before  ? "create"
                                 : !file->after ? "delete"
                                                : "modify",
                                 "file", file->path);
    put_text(saved, "text", file->before);
    put_text(saved, "written", file->after);
    plan_rests_on(c, file->path, file->before ? digest_sha256(c->arena, bytes_of(file->before)) : NULL);
    if (path_admit(c, host, file->path, &info)) {
        plan_diff(c, change,
                  &(struct edit){file->path, bytes_of(file->before ? file->before : ""),
                                 bytes_of(file->after ? file->after : "")});
        return true;
    }
    /* Hardened hosts keep sshd_config from other readers. That hides the diff, and is no reason to refuse. */
    if (c->w->failure.code != ERR_PERMISSION_DENIED)
        return false;
    put_text(change, "diff_withheld", work_clear_error(c->w));
    target_add(c, RESOURCE_PATH, host, file->path);
    return true;
}

bool managed_write(struct work *w, const struct host *host, const char *path, const char *from, const char *to)
{
    const char *keeps_copy = from && !text_starts(from, WRITTEN_BY) ? "yes" : "";
    struct file_edit text;

    if (text_is(from, to))
        return true;
    if (!host_must(w, host, &(struct command){WORDS(path, keeps_copy), prepare_script, .changes = true},
                   NULL) ||
        !file_edit_load(w, host, path, &text))
        return false;
    text.before = from;
    text.after = to;
    return file_edit_save(w, &text);
}
