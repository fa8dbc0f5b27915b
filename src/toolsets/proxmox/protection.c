#include "toolsets/proxmox/protection.h"

#include "base/path.h"
#include "toolsets/proxmox/privileges.h"
#include "toolsets/proxmox/reboot.h"

#define EVERY_GUEST "*"

static bool protects(const struct config *config, const char *const lists[])
{
    for (; *lists; lists++)
        if (json_array_size(get(get(config->settings, "protected"), *lists)))
            return true;
    return false;
}

static bool sees_every_guest(struct pve *p)
{
    const char *gap = privilege_gap(p, "guests", "/vms", "VM.Audit");

    return !gap || deny(p->w, "protected",
                        "Whether this reaches a protected guest cannot be told. %s" NEXT
                        "The admin grants the token PVEAuditor on /.",
                        gap);
}

bool protection_add_guests(struct pve *p, const char *node)
{
    if (!protects(p->c->config, WORDS("guests", "tags", "pools")))
        return true;
    if (!pve_resources(p) || !protection_is_visible(p) || !sees_every_guest(p))
        return false;
    EACH_ITEM (row, p->resources) {
        if (!row_is_guest(row) || (node && !text_is(get_text(row, "node"), node)))
            continue;
        struct guest g = guest_of_row(p->arena, row);
        if (guest_is_protected(p, &g))
            guest_target(p, &g)->bystander = true;
    }
    return true;
}

/* The VMID that a target stands for, EVERY_GUEST, or NULL. */
static const char *guest_behind(struct arena *a, const struct target *target)
{
    const char *name = target->name, *digits = NULL;

    if (target->kind == RESOURCE_GUEST)
        return text_is(name, EVERY_GUEST) || !name[strspn(name, DIGITS)] ? name : NULL;
    if (target->kind == RESOURCE_SERVICE && text_matches_any(name, WORDS("pve-guests.service", "qemu.slice")))
        return EVERY_GUEST;
    if (target->kind == RESOURCE_SERVICE &&
        text_matches_any(name, WORDS("pve-container*@[1-9]*", "lxc@[1-9]*", "[1-9]*.scope")))
        digits = strpbrk(name, "123456789");
    if (target->kind == RESOURCE_PATH &&
        text_matches_any(name, WORDS("/etc/pve/*/[1-9]*.conf", "/etc/pve/firewall/[1-9]*.fw")))
        digits = path_name(name);
    return digits ? arena_printf(a, "%" PRId64, text_int(digits)) : NULL;
}

static bool widen_in(struct pve *p, const struct target *target, const char *id)
{
    if (text_is(id, EVERY_GUEST)) {
        const char *node = node_of_host(p, target->host);

        /* A unit reaches only its own node's guests; a command may reach the whole cluster's. */
        if (target->kind == RESOURCE_SERVICE)
            return !node || protection_add_guests(p, node);
        EACH_ITEM (row, p->resources)
            if (text_is(get_text(row, "type"), "node") && get_text(row, "node"))
                node_target(p, get_text(row, "node"));
        return protection_add_guests(p, NULL);
    }
    const json_t *row = guest_row(p, text_int(id));
    if (!row)
        return sees_every_guest(p);
    struct guest g = guest_of_row(p->arena, row);
    guest_target(p, &g)->bystander = true;
    return protection_is_visible(p);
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
    const char *id = guest_behind(c->arena, target);

    if (target->kind == RESOURCE_HOST && target->takes_down)
        return reboot_widen(c, target->host);
    if (!id || !protects(c->config, WORDS("guests", "tags", "pools", "hosts")))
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
