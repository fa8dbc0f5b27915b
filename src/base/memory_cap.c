#include "base/memory_cap.h"

#include "base/formats/path.h"
#include "base/system/fs.h"

#include <sys/resource.h>

/* The least limit of the group and of those above it. A container sees only its own, at the top. */
static int64_t cgroup_limit(struct arena *a, const char *mount, const char *group, const char *file)
{
    int64_t least = INT64_MAX, limit;
    struct bytes text;

    for (;; group = path_parent(a, group)) {
        if (fs_read(a, arena_printf(a, "%s%s/%s", mount, group, file), KIB, &text) == 0 &&
            text_to_int(text_trim(a, text.data), &limit) && limit > 0)
            least = MIN(least, limit);
        if (!group[1])
            return least;
    }
}

static int64_t cgroups_limit(const char *root)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct arena *a = &scratch;
    struct bytes text;

    fs_read(a, arena_printf(a, "%s/proc/self/cgroup", root), 64 * KIB, &text);
    const char *old = strstr(text.data, ":memory:/"), *line = old ? old : strstr(text.data, "0::/");
    if (!line)
        return INT64_MAX;
    const char *group = strchr(line, '/');
    return cgroup_limit(a, arena_printf(a, "%s/sys/fs/cgroup%s", root, old ? "/memory" : ""),
                        arena_strndup(a, group, strcspn(group, "\n")),
                        old ? "memory.limit_in_bytes" : "memory.max");
}

static int64_t ulimit_on(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur : INT64_MAX;
}

struct memory_cap memory_cap_find(const char *root)
{
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), allowed = cgroups_limit(root);
    int64_t whole = ulimit_on(RLIMIT_AS), data = ulimit_on(RLIMIT_DATA);
    int64_t resident = MIN(installed, allowed), addresses = MIN(whole, data);

    return (struct memory_cap){MIN(resident, addresses), addresses < INT64_MAX};
}
