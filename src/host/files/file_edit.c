#include "host/files/file_edit.h"

#include "base/digest.h"
#include "gate/tool/paths.h"

#define SIZE_LIMIT (8 * MIB)

static bool fetch(struct work *w, struct file_edit *text)
{
    struct file_info *file = &text->file;
    struct bytes content;

    if (file->obstacle || (file->exists && !S_ISREG(file->mode)))
        return fail(w, ERR_PRECONDITION_FAILED, "%s on %s cannot be read: %s." NEXT "Check its owner and mode.",
                    file->path, text->host->name, file->obstacle ? file->obstacle : "it is not a file");
    if (!file->exists) {
        file->mode = S_IFREG | 0644;
        file->uid = -1;
        return true;
    }
    if (!file_fetch(w, text->host, file, (struct file_range){0, SIZE_LIMIT + 1}, &content))
        return false;
    if (content.length > SIZE_LIMIT || strlen(content.data) != content.length)
        return fail(w, ERR_PRECONDITION_FAILED,
                    "%s on %s is not text of up to 8 MiB." NEXT "Save it as UTF-8, or split it.", file->path,
                    text->host->name);
    text->before = text->after = content.data;
    return true;
}

bool file_edit_load(struct work *w, const struct host *host, const char *path, struct file_edit *ret)
{
    *ret = (struct file_edit){host};
    return file_inspect(w, host, path, &ret->file) && fetch(w, ret);
}

bool file_edit_admit(struct call *c, const struct host *host, const char *path, struct file_edit *ret)
{
    *ret = (struct file_edit){host};
    return path_admit(c, host, path, &ret->file) && fetch(c->w, ret) &&
           in_place_admit(c, host, &ret->file, &ret->sharing);
}

static bool swap(struct work *w, const struct file_edit *text, const char *from, const char *to)
{
    const char *sum = from ? digest_sha256(w->arena, bytes_of(from)) : NULL;

    if (text_is(from, to))
        return true;
    return to ? file_replace(w, text->host, &text->file, sum, bytes_of(to))
              : file_remove(w, text->host, &text->file, sum);
}

bool file_edit_save(struct work *w, const struct file_edit *text)
{
    return swap(w, text, text->before, text->after);
}

bool file_edit_put_back(struct work *w, const struct file_edit *text)
{
    struct work aside = work_aside(w);

    return swap(&aside, text, text->after, text->before);
}

void file_edit_plan(struct call *c, const struct file_edit *text)
{
    if (text_is(text->before, text->after))
        return;
    in_place_plan(c, &text->file, &text->sharing);
    plan_diff(c, plan_change(c, text->before ? "modify" : "create", "file", text->file.path),
              &(struct edit){text->file.path, bytes_of(text->before ? text->before : ""),
                             bytes_of(text->after ? text->after : "")});
}

const char *with_line_added(struct arena *a, const char *text, const char *line)
{
    text = text ? text : "";
    /* A last line that ends in a backslash would swallow the new one. */
    const char *ended = *text && !text_ends(text, "\n") ? arena_printf(a, "%s\n", text) : text;
    const char *gap = text_ends(ended, "\\\n") || text_ends(ended, "\\\r\n") ? "\n" : "";

    return arena_printf(a, "%s%s%s\n", ended, gap, line);
}

const char *with_part_replaced(struct arena *a, const char *text, size_t at, size_t length, const char *part)
{
    return arena_printf(a, "%.*s%s%s", (int)at, text, part, text + at + length);
}
