#include "toolsets/proxmox/api/privileges.h"

json_t *pve_permissions(struct pve *p)
{
    return p->permissions ? p->permissions : (p->permissions = pve_get(p, "/access/permissions"));
}

bool permissions_look_at(struct pve *p, const char *path)
{
    json_t *there = pve_permissions(p)
                        ? pve_get_object(p, "/access/permissions?path=%s", rest_encode(p->arena, path))
                        : NULL;

    put(p->permissions, path, get(there, path));
    return there != NULL;
}

/* A privilege's key is the grant; its value says whether the grant reaches the paths below. */
bool privilege_reaches_below(const json_t *permissions, const char *path, const char *privilege)
{
    SCOPED(arena_done) struct arena scratch = {0};
    char *above = arena_printf(&scratch, "%s/", path);

    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        const json_t *granted = get(permissions, *above ? above : "/");
        if (granted)
            return pve_flag(granted, privilege);
    }
    return false;
}

bool privilege_held(const json_t *permissions, const char *path, const char *privilege)
{
    const json_t *granted = get(permissions, path);

    return granted ? get(granted, privilege) != NULL : privilege_reaches_below(permissions, path, privilege);
}

bool privilege_held_anywhere(const json_t *permissions, const char *privilege)
{
    EACH_MEMBER (path, granted, permissions)
        if (get(granted, privilege))
            return true;
    return false;
}

const char *privilege_gap(struct pve *p, const char *things, const char *path, const char *privilege)
{
    const json_t *permissions = pve_permissions(p);

    if (!permissions)
        return arena_printf(p->arena, "Whether the token may see all %s is not known. %s", things,
                            work_clear_error(p->w));
    if (privilege_held(permissions, path, privilege))
        return NULL;
    return arena_printf(p->arena, "The token lacks %s on %s, so Proxmox hides %s from it.", privilege, path,
                        things);
}

void say_listed(struct call *c, size_t count, const char *thing, const char *gap)
{
    if (gap && !count)
        say(c, "Whether there is any %s is not known. %s", thing, gap);
    else
        say(c, "%zu %s%s%s.", count, thing, plural(count), gap ? ", and there may be more" : "");
    if (gap) {
        put_bool(c->result, "incomplete", true);
        note(c, "%s", gap);
    }
}
