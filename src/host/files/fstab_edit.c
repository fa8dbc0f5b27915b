#include "host/files/fstab_edit.h"

struct mount_table fstab_entries(struct arena *a, const struct file_edit *fstab)
{
    return parse_mounts(a, fstab->before);
}

struct mount_table fstab_entries_at(struct arena *a, const struct file_edit *fstab, const char *path)
{
    struct mount_table all = fstab_entries(a, fstab), found = {0};

    EACH (entry, &all)
        if (text_is(entry->path, path))
            *PUSH(a, &found) = *entry;
    return found;
}

const char *fstab_line_of(struct arena *a, const struct file_edit *fstab, const struct mount_table *entries)
{
    return entries->count
               ? text_trim(a, arena_strndup(a, fstab->before + entries->items->at, entries->items->length))
               : NULL;
}

static const char *replaced(struct arena *a, const char *text, const struct mount_table *entries,
                            const char *line)
{
    struct buf kept = {a};
    size_t done = 0;

    if (!entries->count)
        return line ? with_line_added(a, text, line) : text;
    EACH (entry, entries) {
        buf_append(&kept, text + done, entry->at - done);
        if (line && entry == entries->items)
            buf_printf(&kept, "%s\n", line);
        done = entry->at + entry->length;
    }
    buf_add(&kept, text + done);
    return buf_text(&kept);
}

void fstab_plan(struct call *c, struct file_edit *fstab, const struct mount_table *entries, const char *line)
{
    const char *old = fstab_line_of(c->arena, fstab, entries), *written = get_text(c->restore, "fstab_written");

    if (written && text_is(written, fstab->before))
        fstab->after = get_text(c->restore, "fstab");
    else if (!text_is(old, line))
        fstab->after = replaced(c->arena, fstab->before, entries, line);
    file_edit_plan(c, fstab);
    plan_rests_on(c, "fstab", old);
    put_text(plan_save(c), "line", old);
    put_text(plan_save(c), "fstab", fstab->before);
    put_text(plan_save(c), "fstab_written", fstab->after);
}
