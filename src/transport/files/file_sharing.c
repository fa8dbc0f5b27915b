#include "transport/files/file_sharing.h"

#include "base/formats/mountinfo.h"
#include "base/formats/path.h"
#include "base/lookup.h"

#define OTHER_NAMESPACES "\n\n"

/* `path`, which lies within `from`, as it is called when `from` is `to`. */
static const char *rebased(struct arena *a, const char *path, const char *from, const char *to)
{
    return path[strlen(from)] ? path_join(a, to, path + strlen(from)) : to;
}

static void find_mounts(struct arena *a, const char *path, const char *printed, struct file_sharing *ret)
{
    const char *others = strstr(printed, OTHER_NAMESPACES);
    struct mountinfo ours =
                         mountinfo_parse(a, arena_strndup(a, printed, others ? (size_t)(others - printed) : 0)),
                     all = mountinfo_parse(a, printed);
    int64_t home_id = text_int(text_after(printed, "mnt_id:"));
    const struct mountinfo_line *home = NULL;
    struct word_set points = {0};

    EACH (mount, &ours)
        if (mount->id == home_id && path_within(path, mount->point))
            home = mount;
    if (!home)
        return;
    const char *inner = rebased(a, path, home->point, home->root);
    ret->read_only = home->read_only;
    EACH (mount, &all)
        if (text_is(mount->device, home->device) && text_is(mount->root, inner))
            set_add(a, &points, mount->point);
    ret->mounted_at = points.words;
    words_sort(&ret->mounted_at);
    EACH (mount, &ours)
        if (mount != home && text_is(mount->device, home->device) && path_within(inner, mount->root))
            words_add(a, &ret->other_paths, rebased(a, inner, mount->root, mount->point));
    words_sort(&ret->other_paths);
}

/* How the name ends in a mount table, which writes blanks and backslashes in octal. */
static const char *plain_ending(struct arena *a, const char *name)
{
    for (const char *escaped; (escaped = strpbrk(name, " \t\n\\"));)
        name = escaped + 1;
    return arena_printf(a, "%s /", name);
}

bool file_sharing_look(struct work *w, const struct host *host, const struct file_info *file,
                       struct file_sharing *ret)
{
    struct output said;

    *ret = (struct file_sharing){0};
    if (!host->root) {
        if (!host_must(w, host,
                       &(struct command){WORDS(file->path, plain_ending(w->arena, path_name(file->path))),
                                         file_mounts_sh, .name = "Reading the mount tables"},
                       &said))
            return false;
        find_mounts(w->arena, file->path, said.out.data, ret);
    }
    ret->in_place = file->links > 1 || ret->mounted_at.count;
    return true;
}

bool file_links_among(struct work *w, const struct host *host, const struct file_info *file,
                      const struct words *places, struct words *ret)
{
    struct arena *a = w->arena;
    struct words argv = words_of(a, WORDS(file->path));
    struct output said;

    *ret = (struct words){0};
    if (file->links < 2 || !places->count || host->root)
        return true;
    EACH (place, places) {
        size_t plain = strcspn(*place, "*?[");

        words_add(a, &argv,
                  path_clean(a, (*place)[plain] ? path_parent(a, arena_strndup(a, *place, plain)) : *place));
    }
    if (!host_must(w, host,
                   &(struct command){words_argv(a, &argv), file_links_sh, .name = "The search for hard links"},
                   &said))
        return false;
    *ret = bytes_split(a, said.out, '\0');
    words_sort(ret);
    return true;
}
