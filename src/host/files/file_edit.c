#include "host/files/file_edit.h"

#include "base/digest.h"
#include "gate/tool/paths.h"

#define SIZE_LIMIT (8 * MIB)

static bool fetch(struct work *w, struct file_edit *edit)
{
    struct file_info *file = &edit->file;
    struct bytes content;

    if (file->obstacle || (file->exists && !S_ISREG(file->mode)))
        return fail(w, ERR_PRECONDITION_FAILED, "%s on %s cannot be read: %s." NEXT "Check its owner and mode.",
                    file->path, edit->host->name, file->obstacle ? file->obstacle : "it is not a file");
    if (!file->exists) {
        file->mode = S_IFREG | 0644;
        file->uid = -1;
        return true;
    }
    if (!file_fetch(w, edit->host, file, (struct file_range){0, SIZE_LIMIT + 1}, &content))
        return false;
    if (content.length > SIZE_LIMIT || strlen(content.data) != content.length)
        return fail(w, ERR_PRECONDITION_FAILED,
                    "%s on %s is not text of up to 8 MiB." NEXT "Save it as UTF-8, or split it.", file->path,
                    edit->host->name);
    edit->before = edit->after = edit->meanwhile = content.data;
    return true;
}

bool file_edit_load(struct work *w, const struct host *host, const char *path, struct file_edit *ret)
{
    *ret = (struct file_edit){host, path};
    return file_inspect(w, host, path, &ret->file) && fetch(w, ret);
}

bool file_edit_admit(struct call *c, const struct host *host, const char *path, struct file_edit *ret)
{
    *ret = (struct file_edit){host, path};
    return path_admit(c, host, path, &ret->file) && fetch(c->w, ret) &&
           in_place_admit(c, host, &ret->file, &ret->sharing);
}

bool file_swap(struct work *w, const struct host *host, const struct file_info *file, const struct bytes *from,
               const struct bytes *to)
{
    const char *sum = from ? digest_sha256(w->arena, *from) : NULL;

    return to ? file_replace(w, host, file, sum, *to) : file_remove(w, host, file, sum);
}

static bool swap(struct work *w, const struct file_edit *edit, const char *from, const char *to)
{
    struct bytes old = bytes_of(from ? from : ""), new = bytes_of(to ? to : "");

    return text_is(from, to) || file_swap(w, edit->host, &edit->file, from ? &old : NULL, to ? &new : NULL);
}

bool file_edit_save(struct work *w, const struct file_edit *edit)
{
    return swap(w, edit, edit->before, edit->after);
}

bool file_edit_put_back(struct work *w, const struct file_edit *edit)
{
    struct work aside = work_for_cleanup(w);

    return swap(&aside, edit, edit->after, edit->before);
}

bool file_edit_write(struct work *w, const struct file_edit *edit, const char *from, const char *to)
{
    const char *keeps_copy = from && !text_starts(from, WRITTEN_BY) ? "yes" : "";
    struct file_edit now;

    return text_is(from, to) ||
           (host_must(w, edit->host,
                      &(struct command){WORDS(edit->path, keeps_copy), file_prepare_sh, .changes = true},
                      NULL) &&
            file_edit_load(w, edit->host, edit->path, &now) && swap(w, &now, from, to));
}

static json_t *add_change(struct call *c, const struct file_edit *edit, const char *path, bool with_diff)
{
    json_t *change = plan_change(c,
                                 !edit->before  ? "create"
                                 : !edit->after ? "delete"
                                                : "modify",
                                 "file", path);

    if (with_diff)
        plan_diff(c, change,
                  &(struct edit){path, bytes_of(edit->before ? edit->before : ""),
                                 bytes_of(edit->after ? edit->after : "")});
    return change;
}

void file_edit_plan(struct call *c, const struct file_edit *edit)
{
    if (text_is(edit->before, edit->after))
        return;
    in_place_plan(c, &edit->file, &edit->sharing);
    add_change(c, edit, edit->file.path, true);
}

bool file_edit_plan_with_undo(struct call *c, const struct file_edit *edit)
{
    struct file_info admitted;

    if (text_is(edit->before, edit->after))
        return true;
    json_t *saved = put_object(put_object(plan_save(c), "files"), edit->path);
    put_text(saved, "text", edit->before);
    put_text(saved, "written", edit->after);
    plan_rests_on(c, edit->path, edit->before ? digest_sha256(c->arena, bytes_of(edit->before)) : NULL);
    bool may_show = path_admit(c, edit->host, edit->path, &admitted);
    json_t *change = add_change(c, edit, edit->path, may_show);
    /* Hardened hosts keep sshd_config from other readers. That hides the diff, and is no reason to refuse. */
    if (may_show || c->w->failure.code != ERR_PERMISSION_DENIED)
        return may_show;
    put_text(change, "diff_withheld", work_clear_error(c->w));
    target_add(c, RESOURCE_PATH, edit->host, edit->path);
    return true;
}

bool file_edit_take_undo(const json_t *restore, struct file_edit *edit)
{
    const json_t *saved = get(get(restore, "files"), edit->path);

    edit->after = saved ? get_text(saved, "text") : edit->before;
    return !saved || text_is(edit->before, get_text(saved, "written"));
}

const char *with_line_added(struct arena *a, const char *text, const char *line)
{
    text = text ? text : "";
    /* A last line that ends in a backslash would swallow the new one. */
    const char *ended = *text && !text_ends(text, "\n") ? arena_printf(a, "%s\n", text) : text;
    const char *gap = text_ends(ended, "\\\n") || text_ends(ended, "\\\r\n") ? "\n" : "";

    return arena_printf(a, "%s%s%s\n", ended, gap, line);
}
