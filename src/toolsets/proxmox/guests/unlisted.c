#include "toolsets/proxmox/guests/unlisted.h"

#include "toolsets/proxmox/api/privileges.h"

#define LOWEST_VMID 100
#define HIGHEST_VMID 999999999

bool guest_is_unlisted(struct pve *p, int64_t vmid, bool *ret)
{
    /* Any token may ask whether a VMID is free. */
    *ret = vmid >= LOWEST_VMID && vmid <= HIGHEST_VMID && !guest_row(p, vmid) &&
           !pve_get(p, "/cluster/nextid?vmid=%" PRId64, vmid);
    if (*ret && p->status != 400)
        return false;
    if (*ret)
        work_clear_error(p->w);
    return true;
}

static const char *gap_unknown(struct pve *p)
{
    return arena_printf(p->arena, "Whether the token sees all guests is not known. %s", work_clear_error(p->w));
}

/* For a path that an access rule names. */
static const char *gap_at(struct pve *p, const char *path)
{
    bool unlisted;

    if (!guest_is_unlisted(p, text_int(text_after(path, "/vms/")), &unlisted))
        return gap_unknown(p);
    return unlisted ? arena_printf(p->arena,
                                   "The token lacks VM.Audit on %s, so Proxmox hides the guest %s from it.",
                                   path, text_after(path, "/vms/"))
                    : NULL;
}

/* The token's permissions leave out a path with NoAccess. Only the list of rules shows it. */
static const char *gap_in_rules(struct pve *p)
{
    const json_t *rules = pve_get_list(p, "/access/acl");

    if (!rules && (p->status == 404 || p->status == 501)) {
        work_clear_error(p->w);
        plan_warn(p->c, "The server does not list its access rules, so a guest under NoAccess may be missed.");
        return NULL;
    }
    EACH_ITEM (rule, rules) {
        const char *path = pve_text(p->arena, rule, "path");

        if (!path || get(p->permissions, path))
            continue;
        if (text_is(get_text(rule, "roleid"), "NoAccess") && text_matches_any(path, WORDS("/pool", "/pool/*")))
            return arena_printf(p->arena, "The token has no access to %s, so Proxmox hides the guests there.",
                                path);
        const char *gap = gap_at(p, path);
        if (gap)
            return gap;
    }
    return rules ? NULL : gap_unknown(p);
}

const char *guests_gap(struct pve *p)
{
    if (!pve_resources(p) || !permissions_look_at(p, "/vms") || !permissions_look_at(p, "/access"))
        return gap_unknown(p);
    if (!privilege_reaches_below(p->permissions, "/vms", "VM.Audit"))
        return "The token lacks VM.Audit on /vms, so Proxmox hides guests from it.";
    EACH_MEMBER (path, granted, p->permissions) {
        const char *gap = get(granted, "VM.Audit") ? NULL : gap_at(p, path);

        if (gap)
            return gap;
    }
    const char *gap = privilege_gap(p, "the access rules", "/access", "Sys.Audit");
    return gap ? gap : gap_in_rules(p);
}
