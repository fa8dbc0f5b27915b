#include "toolsets/proxmox/protection.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/guests/unlisted.h"
#include "toolsets/proxmox/nodes/reboot.h"

#define EVERY_GUEST "*"

static const char *protected_name(struct pve *p)
{
    struct words entries = protected_entries(p->c, RESOURCE_GUEST);

    EACH (entry, &entries)
        if (!text_is_digits(*entry))
            return *entry;
    return NULL;
}

/* Whether it takes more than a guest's VMID to tell that it is protected. */
static bool protects_by_label(struct pve *p)
{
    return protected_name(p) || protection_has_labels(p->c, RESOURCE_GUEST);
}

bool guest_is_identifiable(struct pve *p, const struct guest *g)
{
    return g->name || !protected_name(p) ||
           protection_refuse_unseen(
               p->c, arena_printf(p->arena, "it is the protected guest %s", protected_name(p)),
               arena_printf(p->arena, "The cluster shows no name for %s.", g->label),
               "A new guest gets its name within seconds. Else its node, or pvestatd there, is down.");
}

void protection_add_long_names(struct pve *p, const char *node, struct words *aliases)
{
    struct words entries = protected_entries(p->c, RESOURCE_HOST);

    EACH (entry, &entries)
        if (text_starts(text_lower(p->arena, *entry),
                        text_lower(p->arena, arena_printf(p->arena, "%s.", node))))
            words_add(p->arena, aliases, *entry);
}

static bool stands_for_address(const struct config *config, const char *entry)
{
    EACH (host, &config->hosts)
        if (host->ssh && host_is_meant(host, entry) && isdigit((unsigned char)*host_machine(host)))
            return true;
    return text_matches(entry, "[0-9]*.*") || strchr(entry, ':');
}

bool nodes_are_identifiable(struct pve *p)
{
    struct words entries = protected_entries(p->c, RESOURCE_HOST);

    EACH (entry, &entries)
        if (stands_for_address(p->c->config, *entry) && !pve_members(p))
            return protection_refuse_unseen(p->c,
                                            arena_printf(p->arena, "a node is the protected host %s", *entry),
                                            p->w->failure.message, p->w->failure.hint);
    return true;
}

static bool sees_pool(struct pve *p, const char *pool)
{
    return privilege_held(p->permissions, arena_printf(p->arena, "/pool/%s", pool), "Pool.Audit") ||
           protection_refuse_unseen(p->c, "a guest is in a protected pool",
                                    arena_printf(p->arena, "The token lacks Pool.Audit on /pool/%s.", pool),
                                    "The admin grants it; the role PVEAuditor has it.");
}

bool protection_is_visible(struct pve *p)
{
    struct words pools = protected_pools(p->c);

    if (pools.count && !pve_permissions(p))
        return false;
    EACH (pool, &pools)
        if (!sees_pool(p, *pool))
            return false;
    /* A pool within a protected one may have an access rule of its own. */
    EACH_MEMBER (path, granted, pools.count ? p->permissions : NULL) {
        const char *pool = text_after(path, "/pool/");

        if (pool &&
            target_is_protected(p->c, &(struct target){RESOURCE_GUEST, NULL, "", .pools = {&pool, 1}}) &&
            !sees_pool(p, pool))
            return false;
    }
    return nodes_are_identifiable(p);
}

bool protection_allows_reads(struct pve *p)
{
    return !protection_hides_reads(p->c) || (pve_resources(p) && protection_is_visible(p));
}

static bool deny_unseen(struct pve *p, const char *why)
{
    return protection_refuse_unseen(
        p->c, "this reaches a protected guest", why,
        "The admin lets the token see every guest, as PVEAuditor does. `protected` keeps a guest safe.");
}

static bool require_listed_or_absent(struct pve *p, const char *id)
{
    bool unlisted;

    if (!guest_is_unlisted(p, text_int(id), &unlisted))
        return deny_unseen(p, work_clear_error(p->w));
    return !unlisted ||
           deny_unseen(p, arena_printf(p->arena, "Proxmox hides the guest %s from the token.", id));
}

/* A guest that is not listed could be on any node. */
static bool sees_protected_guests(struct pve *p)
{
    struct words entries = protected_entries(p->c, RESOURCE_GUEST);

    EACH (entry, &entries)
        if (text_is_digits(*entry) && !require_listed_or_absent(p, *entry))
            return false;
    const char *gap = protects_by_label(p) ? guests_gap(p) : NULL;
    return !gap || deny_unseen(p, gap);
}

bool protection_add_unlisted(struct pve *p, const char *id)
{
    return target_add_candidate(p->c, (struct target){RESOURCE_GUEST, NULL, id}) ||
           (!protects_by_label(p) && !protection_covers_any(p->c, RESOURCE_HOST)) ||
           require_listed_or_absent(p, id);
}

bool protection_add_guests(struct pve *p, const char *node)
{
    if (!protection_covers_any(p->c, RESOURCE_GUEST))
        return true;
    if (!pve_resources(p) || !protection_is_visible(p) || !sees_protected_guests(p))
        return false;
    EACH_ITEM (row, p->resources) {
        if (!row_is_guest(row) || (node && !text_is(get_text(row, "node"), node)))
            continue;
        struct guest g = guest_of_row(p->arena, row);
        if (guest_is_protected(p, &g))
            guest_target(p, &g)->affected_only = true;
        else if (!guest_is_identifiable(p, &g))
            return false;
    }
    return true;
}

/* The first number in a name, which has one. */
static const char *vmid_in(struct arena *a, const char *name)
{
    return arena_printf(a, "%" PRId64, text_int(strpbrk(name, "123456789")));
}

static bool holds_configs(struct arena *a, const char *folder)
{
    return text_matches_any(folder, WORDS("/etc/pve", "/etc/pve/nodes", "/etc/pve/local",
                                          "/etc/pve*/qemu-server", "/etc/pve*/lxc")) ||
           text_is(path_parent(a, folder), "/etc/pve/nodes");
}

static const char *guest_of_path(struct arena *a, const char *path, bool takes_down)
{
    struct words parts = text_split(a, path, "/");

    if (takes_down && holds_configs(a, path))
        return EVERY_GUEST;
    if (text_matches_any(path, WORDS("/etc/pve/*/[1-9]*.conf", "/etc/pve/firewall/[1-9]*.fw")))
        return arena_printf(a, "%" PRId64, text_int(path_name(path)));
    EACH (part, &parts)
        if (text_matches_any(*part, WORDS("vm-[1-9]*-disk-*", "subvol-[1-9]*-disk-*", "base*-[1-9]*-disk-*")))
            return vmid_in(a, *part);
    return NULL;
}

/* The VMID that a target stands for, EVERY_GUEST, or NULL. */
static const char *guest_behind(struct arena *a, const struct target *target)
{
    const char *name = target->name;

    if (target->kind == RESOURCE_GUEST)
        return text_is(name, EVERY_GUEST) || text_is_digits(name) ? name : NULL;
    if (target->kind == RESOURCE_PATH)
        return guest_of_path(a, name, target->takes_down);
    if (target->kind != RESOURCE_SERVICE)
        return NULL;
    if (text_in(name, WORDS("pve-guests.service", "qemu.slice")))
        return EVERY_GUEST;
    return text_matches_any(name, WORDS("pve-container*@[1-9]*", "lxc@[1-9]*", "[1-9]*.scope"))
               ? vmid_in(a, name)
               : NULL;
}

static bool widen_in(struct pve *p, const struct target *target, const char *id)
{
    if (text_is(id, EVERY_GUEST)) {
        const char *node = node_of_host(p, target->host);

        /* A unit reaches only its own node's guests; a command may reach the whole cluster's. */
        if (target->kind == RESOURCE_SERVICE)
            return !node || protection_add_guests(p, node);
        EACH_ITEM (row, p->nodes)
            node_target(p, node_name(row));
        return protection_add_guests(p, NULL);
    }
    const json_t *row = guest_row(p, text_int(id));
    if (!row)
        return protection_add_unlisted(p, id);
    struct guest g = guest_of_row(p->arena, row);
    guest_target(p, &g)->affected_only = true;
    return protection_is_visible(p) && guest_is_identifiable(p, &g);
}

/* A host that is known as a node of one cluster speaks only of that one's guests. */
static bool may_belong(const struct config *config, const struct host *host, const char *cluster)
{
    EACH_MEMBER (other, settings, get(config->settings, "proxmox"))
        if (words_have(&host->groups, other))
            return words_have(&host->groups, cluster);
    return true;
}

bool protection_widen(struct call *c, const struct target *target)
{
    if (target->kind == RESOURCE_HOST && target->takes_down)
        return reboot_widen(c, target->host);
    const char *id = protection_covers_any(c, RESOURCE_GUEST) || protection_covers_any(c, RESOURCE_HOST)
                         ? guest_behind(c->arena, target)
                         : NULL;
    if (!id)
        return true;
    EACH_MEMBER (cluster, settings, get(c->config->settings, "proxmox")) {
        if (!may_belong(c->config, target->host, cluster))
            continue;
        struct pve *p = pve_open(c, cluster);
        if (!p || !pve_resources(p))
            return fail(c->w, ERR_UNAVAILABLE,
                        "Whether this reaches a protected guest cannot be told. %s" NEXT "%s",
                        c->w->failure.message, c->w->failure.hint);
        if (!widen_in(p, target, id))
            return false;
    }
    return true;
}
