#include "transport/files/folder.h"

#include "base/formats/path.h"
#include "base/memory.h"
#include "base/system/fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>

#define LINK_LIMIT 40

static const char *link_text(struct arena *a, const char *file)
{
    char text[PATH_MAX];
    ssize_t length = readlink(file, text, sizeof text);

    return length > 0 ? arena_strndup(a, text, (size_t)length) : NULL;
}

const char *folder_resolve(struct arena *a, const char *root, const char *path, int *ret_error)
{
    const char *done = "/";

    *ret_error = 0;
    for (int links = 0; *(path += strspn(path, "/"));) {
        size_t length = strcspn(path, "/");
        const char *next = path_clean(a, path_join(a, done, arena_strndup(a, path, length)));
        const char *link = link_text(a, path_join(a, root, next));

        path += length;
        if (link ? ++links > LINK_LIMIT : errno != EINVAL) {
            *ret_error = link ? ELOOP : errno;
            return path_clean(a, path_join(a, next, path));
        }
        if (link)
            path = path_join(a, link, path);
        done = !link ? next : *link == '/' ? "/" : done;
    }
    return done;
}

/* The file's name on this machine, or NULL with errno set. */
static const char *locate(struct arena *a, const char *root, const char *path, bool follow_last)
{
    int error;
    const char *real = folder_resolve(a, root, follow_last ? path : path_parent(a, path), &error);
    const char *file =
        path_join(a, root, follow_last ? real : path_clean(a, path_join(a, real, path_name(path))));

    errno = error;
    return error ? NULL : file;
}

int folder_stat(struct arena *a, const char *root, const char *path, bool follow_last, struct stat *ret)
{
    const char *file = locate(a, root, path, follow_last);

    *ret = (struct stat){0};
    return file && lstat(file, ret) == 0 ? 0 : -errno;
}

const char *folder_link(struct arena *a, const char *root, const char *path)
{
    const char *file = locate(a, root, path, false);

    return file ? link_text(a, file) : NULL;
}

int folder_read(struct arena *a, const char *root, const char *path, int64_t offset, size_t limit,
                struct bytes *ret)
{
    const char *file = locate(a, root, path, true);
    struct buf content = {a};
    struct stat named, opened;
    ssize_t got = 0;

    *ret = bytes_of("");
    if (!file || lstat(file, &named) < 0)
        return -errno;
    if (!S_ISREG(named.st_mode))
        return -EINVAL;
    SCOPED(fd_done) int fd = open(file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &opened) < 0)
        return -errno;
    if (opened.st_ino != named.st_ino || opened.st_dev != named.st_dev)
        return -ESTALE;
    if (offset && lseek(fd, offset, SEEK_SET) < 0)
        return -errno;
    while (content.length < limit && (got = buf_read(&content, fd)) > 0)
        continue;
    buf_truncate(&content, limit);
    *ret = buf_bytes(&content);
    return got < 0 ? -errno : 0;
}

int folder_names(struct arena *a, const char *root, const char *path, struct words *ret)
{
    const char *file = locate(a, root, path, true);

    *ret = (struct words){0};
    return file ? fs_list(a, file, ret) : -errno;
}

int folder_each(struct arena *a, const char *root, const char *path,
                void (*take)(void *context, const char *name, const struct stat *seen), void *context)
{
    NO_UNWINDING;
    const char *file = locate(a, root, path, true);
    DIR *listing = file ? opendir(file) : NULL;
    struct stat seen;

    if (!listing)
        return -errno;
    for (const struct dirent *entry; !memory_exceeded() && (entry = readdir(listing));)
        if (!text_in(entry->d_name, WORDS(".", "..")) &&
            fstatat(dirfd(listing), entry->d_name, &seen, AT_SYMLINK_NOFOLLOW) == 0)
            take(context, entry->d_name, &seen);
    closedir(listing);
    return memory_exceeded() ? -ENOMEM : 0;
}

struct words folder_glob(struct arena *a, const char *root, const char *glob)
{
    struct words parts = text_split(a, glob, "/"), matches = words_of(a, WORDS("/"));
    struct stat seen;

    EACH (part, &parts) {
        struct words deeper = {0}, names;

        EACH (match, &matches) {
            if (!strpbrk(*part, "*?[\\")) {
                if (folder_stat(a, root, path_join(a, *match, *part), false, &seen) == 0)
                    words_add(a, &deeper, path_join(a, *match, *part));
                continue;
            }
            folder_names(a, root, *match, &names);
            EACH (name, &names)
                if (fnmatch(*part, *name, FNM_PERIOD) == 0)
                    words_add(a, &deeper, path_join(a, *match, *name));
        }
        matches = deeper;
    }
    return matches;
}
