#include "host/files/names.h"

#include "base/formats/path.h"
#include "transport/files/many_files.h"

#define COPY_MS INT64_C(3600000)

bool name_change(struct work *w, const struct host *host, const char *action, const char *path, const char *id,
                 const char *const more[])
{
    struct words argv =
        words_of(w->arena, WORDS(action, path_parent(w->arena, path), path_name(path), id ? id : ""));
    struct output said;

    words_add_all(w->arena, &argv, more);
    if (!host_run(w, host,
                  &(struct command){words_argv(w->arena, &argv), name_change_sh, .changes = true,
                                    .timeout_ms = text_in(action, WORDS("copy", "move")) ? COPY_MS : 0},
                  &said))
        return false;
    if (said.status == FILE_MOVED_STATUS)
        return file_fail_moved(w, host, &(struct file_info){path});
    return said.status == 0 || host_fail(w, host, action, &said);
}

bool folders_missing(struct work *w, const struct host *host, const char *folder, struct words *ret)
{
    struct words all = {0};
    json_t *seen;

    *ret = (struct words){0};
    for (; folder[1]; folder = path_parent(w->arena, folder))
        words_add(w->arena, &all, folder);
    if (!files_stat(&(struct file_view){w, host}, &all, &seen))
        return false;
    for (size_t i = all.count; i-- > 0;) {
        const json_t *one = get(seen, all.items[i]);

        if (one && !S_ISDIR(get_int(one, "mode")))
            return fail(w, ERR_PRECONDITION_FAILED,
                        "%s on %s is not a folder." NEXT "Move it away, or choose another path.", all.items[i],
                        host->name);
        if (!one)
            words_add(w->arena, ret, all.items[i]);
    }
    return true;
}

bool folders_make(struct work *w, const struct host *host, const struct words *folders)
{
    return ALL(folder, folders, name_change(w, host, "mkdir", *folder, NULL, WORDS("", "")));
}

bool folders_unmake(struct call *c, const struct host *host, const struct words *folders)
{
    struct words deepest_first = {0};
    struct output said;

    if (!folders->count)
        return true;
    for (size_t i = folders->count; i-- > 0;)
        words_add(c->arena, &deepest_first, folders->items[i]);
    if (!host_must(c->w, host,
                   &(struct command){words_argv(c->arena, &deepest_first), folders_remove_sh, .changes = true},
                   &said))
        return false;
    if (said.out.length)
        note(c, "These folders hold something else by now, and stay: %s.",
             text_swap(c->arena, text_trim(c->arena, said.out.data), "\n", ' '));
    return true;
}
