#include "transport/files/files.h"

#include "base/formats/path.h"
#include "transport/files/folder.h"

static void note_folder(struct file_info *file, const char *folder, mode_t mode)
{
    if (!(mode & S_IXOTH) && !file->closed_folder)
        file->closed_folder = folder;
}

static void take_stat_line(struct arena *a, const char *line, bool resolved, struct file_info *file)
{
    struct words fields = text_split(a, line, " ");
    const char *names = strchr(line, '/'), *name = names ? strstr(names, " /") : NULL;

    if (fields.count < 8 || !name++)
        return;
    mode_t mode = (mode_t)strtoul(line, NULL, 16);
    if (!resolved || !text_is(name, file->path)) {
        note_folder(file, name, mode);
        file->folder_exists |= resolved && S_ISDIR(mode) && text_is(name, path_parent(a, file->path));
        return;
    }
    file->exists = true;
    file->mode = mode;
    file->uid = text_int(fields.items[1]);
    file->gid = text_int(fields.items[2]);
    file->size = text_int(fields.items[3]);
    file->links = text_int(fields.items[4]);
    file->modified = text_int(fields.items[5]);
    file->owner = arena_strndup(a, fields.items[6], strcspn(fields.items[6], "/"));
    file->group = arena_strndup(a, names + 1, (size_t)(name - names - 2));
}

static bool inspect_by_shell(struct work *w, const struct host *host, const char *path, struct file_info *ret)
{
    struct output said;

    if (!host_must(w, host, &(struct command){WORDS(path), file_inspect_sh}, &said))
        return false;
    struct words parts = bytes_split(w->arena, said.out, '\0');
    if (parts.count < 2 || *parts.items[0] != '/' || strchr(parts.items[0], '\n'))
        return fail(w, ERR_FAILED,
                    "%s on %s does not resolve to a plain path." NEXT "Name the file itself, not a link to it.",
                    path, host->name);
    bool resolved = !*parts.items[1];
    struct words lines = text_split(w->arena, parts.count > 2 ? parts.items[2] : "", "\n");
    ret->path = path_clean(w->arena, path_join(w->arena, parts.items[0], parts.items[1]));
    ret->folder_exists = resolved && text_is(path_parent(w->arena, ret->path), "/");
    EACH (line, &lines)
        take_stat_line(w->arena, *line, resolved, ret);
    const char *complaint = strrchr(arena_strndup(w->arena, said.err.data, strcspn(said.err.data, "\n")), ':');
    if (!ret->exists && complaint && !strstr(complaint, "No such file"))
        ret->obstacle = text_trim(w->arena, complaint + 1);
    return true;
}

static void inspect_in_folder(struct arena *a, const char *root, const char *path, struct file_info *ret)
{
    struct stat seen;
    int error;

    ret->path = folder_resolve(a, root, path, &error);
    ret->obstacle = error && error != ENOENT ? strerror(error) : NULL;
    ret->folder_exists = folder_stat(a, root, path_parent(a, path), true, &seen) == 0 && S_ISDIR(seen.st_mode);
    for (const char *above = path_parent(a, ret->path); above[1]; above = path_parent(a, above))
        if (folder_stat(a, root, above, true, &seen) == 0)
            note_folder(ret, above, seen.st_mode);
    if (error || folder_stat(a, root, ret->path, true, &seen) < 0)
        return;
    ret->exists = true;
    ret->mode = seen.st_mode;
    ret->uid = seen.st_uid;
    ret->gid = seen.st_gid;
    ret->size = seen.st_size;
    ret->links = (int64_t)seen.st_nlink;
    ret->modified = seen.st_mtime;
    ret->owner = arena_printf(a, "%u", seen.st_uid);
    ret->group = arena_printf(a, "%u", seen.st_gid);
}

bool file_inspect(struct work *w, const struct host *host, const char *path, struct file_info *ret)
{
    *ret = (struct file_info){0};
    if (!host->root)
        return inspect_by_shell(w, host, path, ret);
    inspect_in_folder(w->arena, host->root, path, ret);
    return true;
}

static bool resolve_others(struct work *w, const struct host *host, const char *path,
                           const struct words *others, struct words *ret)
{
    struct words argv = words_of(w->arena, WORDS(path));
    struct output said;
    int error;

    *ret = (struct words){0};
    if (host->root) {
        EACH (other, others)
            words_add(w->arena, ret, folder_resolve(w->arena, host->root, *other, &error));
        return true;
    }
    words_extend(w->arena, &argv, others);
    if (!host_must(w, host, &(struct command){words_argv(w->arena, &argv), file_same_sh}, &said))
        return false;
    *ret = bytes_split(w->arena, said.out, '\0');
    return ret->count == others->count ||
           fail(w, ERR_FAILED,
                "%s did not resolve the protected paths." NEXT "Check that its shell is a POSIX one.",
                host->name);
}

bool file_same_as(struct work *w, const struct host *host, const char *path, const struct words *others,
                  bool or_below, const char **ret)
{
    struct words resolved = {0};

    *ret = NULL;
    if (others->count && !resolve_others(w, host, path, others, &resolved))
        return false;
    for (size_t i = 0; i < resolved.count && !*ret; i++) {
        const char *said = resolved.items[i],
                   *real = path_clean(w->arena, text_swap(w->arena, said, "\n", '/'));

        if (text_is(said, "=") ||
            (*said == '/' && (path_covered(path, real) || (or_below && path_within(real, path)))))
            *ret = others->items[i];
    }
    return true;
}

bool file_fail_moved(struct work *w, const struct host *host, const struct file_info *file)
{
    return fail(w, ERR_CONFLICT,
                "%s on %s changed while opsgate was working on it, so it was left alone." NEXT "Try again.",
                file->path, host->name);
}

bool file_fetch(struct work *w, const struct host *host, const struct file_info *file, struct file_range range,
                struct bytes *ret)
{
    struct arena *a = w->arena;
    struct output said;

    if (host->root && !range.unzip) {
        int status = folder_read(a, host->root, file->path, range.offset, range.limit, ret);

        if (range.consumer.take)
            range.consumer.take(range.consumer.context, *ret, true);
        return status == 0 ||
               fail(w, ERR_FAILED, "Cannot read %s on %s: %s." NEXT "Check the file's owner and mode.",
                    file->path, host->name, strerror(-status));
    }
    if (!host_run(w, host,
                  &(struct command){WORDS(file->path, arena_printf(a, "%x", file->mode),
                                          arena_printf(a, "%" PRId64, range.offset + 1),
                                          arena_printf(a, "%zu", range.limit), range.unzip ? "unzip" : ""),
                                    file_fetch_sh, .limit = range.limit + 1, .timeout_ms = 60000,
                                    .consumer = range.consumer},
                  &said))
        return false;
    *ret = said.out;
    if (said.status == FILE_MOVED_STATUS)
        return file_fail_moved(w, host, file);
    return (said.status == 0 &&
            (!said.err.length || said.out.length == range.limit || strstr(said.err.data, "Broken pipe"))) ||
           host_fail(w, host, arena_printf(a, "Reading %s", file->path), &said);
}

const char *file_mode_text(struct arena *a, mode_t mode)
{
    return arena_printf(a, "%04o", mode & 07777);
}

const char *file_type_name(mode_t mode)
{
    return S_ISREG(mode)                    ? "file"
           : S_ISDIR(mode)                  ? "directory"
           : S_ISLNK(mode)                  ? "link"
           : S_ISBLK(mode) || S_ISCHR(mode) ? "device"
           : S_ISSOCK(mode)                 ? "socket"
                                            : "pipe";
}
