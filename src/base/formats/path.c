#include "base/formats/path.h"

#include <fnmatch.h>

const char *path_clean(struct arena *a, const char *path)
{
    struct words parts = text_split(a, path, "/");
    struct buf clean = {a};

    EACH (part, &parts)
        if (!text_in(*part, WORDS(".", "..")))
            buf_printf(&clean, "/%s", *part);
        else if ((*part)[1] && clean.length)
            buf_truncate(&clean, (size_t)(path_name(clean.data) - 1 - clean.data));
    return clean.length ? clean.data : "/";
}

const char *path_join(struct arena *a, const char *folder, const char *name)
{
    return arena_printf(a, "%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name + strspn(name, "/"));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_parent(struct arena *a, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);

    return length > 1 ? arena_strndup(a, path, length - 1) : length ? "/" : ".";
}

bool path_within(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);

    return rest && (!*rest || *rest == '/' || text_ends(folder, "/"));
}

bool path_covered(const char *path, const char *pattern)
{
    return path_within(path, pattern) || fnmatch(pattern, path, FNM_LEADING_DIR) == 0;
}

const char *path_covered_by(const char *path, const char *const patterns[])
{
    for (; patterns && *patterns; patterns++)
        if (path_covered(path, *patterns))
            return *patterns;
    return NULL;
}

const char *path_as_glob(struct arena *a, const char *path)
{
    struct buf glob = {a};

    for (; *path; path++) {
        if (strchr("*?[]\\", *path))
            buf_char(&glob, '\\');
        buf_char(&glob, *path);
    }
    return buf_text(&glob);
}
