#include "host/files/in_place.h"

#include "gate/tool/protection.h"

#define MOUNTS_SHOWN 5

bool in_place_admit(struct call *c, const struct host *host, const struct file_info *file,
                    struct file_sharing *ret)
{
    struct words names;

    *ret = (struct file_sharing){0};
    if (!file->exists)
        return true;
    if (!file_sharing_look(c->w, host, file, ret))
        return false;
    if (!ret->in_place)
        return true;
    /* No filesystem tells where a file's other links are, so they are sought only where they would matter. */
    struct words protected = protected_paths_with_own(c);
    if (!file_links_among(c->w, host, file, &protected, &names))
        return false;
    words_extend(c->arena, &names, &ret->other_paths);
    EACH (name, &names)
        if (!text_is(*name, file->path))
            target_add(c, RESOURCE_PATH, host, *name)->affected_only = true;
    return true;
}

void in_place_plan(struct call *c, const struct file_info *file, const struct file_sharing *sharing)
{
    struct words shown = {sharing->mounted_at.items, MIN(sharing->mounted_at.count, MOUNTS_SHOWN)};

    if (sharing->read_only)
        plan_block(c,
                   "%s is on a read-only mount. Change the file that is mounted there, or mount it writable.",
                   file->path);
    if (file->links > 1)
        plan_warn(c,
                  "%s has %" PRId64 " hard links. It is written in place, so all of them get the new content.",
                  file->path, file->links);
    if (shown.count)
        plan_warn(
            c,
            "%s is bind-mounted at %s%s, on the host or in a container. It is written in place, so the new "
            "content shows at both ends of the mount.",
            file->path, words_join(c->arena, &shown, ", "),
            shown.count < sharing->mounted_at.count ? " and more" : "");
}
