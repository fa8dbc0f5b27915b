#include "toolsets/proxmox/guests/new_guest.h"

#include "gate/tool/protection.h"
#include "toolsets/proxmox/api/privileges.h"

#define IDS_TRIED 1000

static bool find_free_id(struct pve *p, int64_t *ret)
{
    const json_t *next = pve_get(p, "/cluster/nextid");
    double first;

    if (!next || !pve_resources(p))
        return false;
    for (int64_t i = 0; pve_number(next, &first) && i < IDS_TRIED; i++) {
        *ret = (int64_t)first + i;
        if (!guest_row(p, *ret) &&
            !target_is_protected(
                p->c, &(struct target){RESOURCE_GUEST, NULL, arena_printf(p->arena, "%" PRId64, *ret)}))
            return true;
    }
    return fail(p->w, ERR_FAILED, "No free VMID was found." NEXT "Give one.");
}

bool new_guest_resolve(struct pve *p, const char *type, const char *node, int64_t vmid, const char *name,
                       const char *pool, struct guest *ret)
{
    if ((!vmid && !find_free_id(p, &vmid)) || !pve_resources(p))
        return false;
    *ret = guest_at(p->arena, type, node, arena_printf(p->arena, "%" PRId64, vmid), name);
    /* A guest that has the ID now lends the target its name and tags. */
    ret->row = guest_row(p, vmid);
    ret->pool = pool;
    return guest_target(p, ret) != NULL;
}

/* False when the token's privileges cannot be read, which leaves the refusal to the server. */
static bool lacks(struct pve *p, const char *path, const char *privilege)
{
    const json_t *held = pve_permissions(p);

    work_clear_error(p->w);
    return held && !privilege_held(held, path, privilege);
}

static void judge_device(struct pve *p, const char *key, const char *value)
{
    bool is_usb = text_matches(key, "usb[0-9]*"), is_folder = text_matches(key, "virtiofs[0-9]*");
    const char *mapping = pve_property(p->arena, value, is_folder ? "dirid" : "mapping"),
               *plain = pve_property(p->arena, value, NULL),
               *host = plain ? plain : pve_property(p->arena, value, "host");

    if (!is_usb && !is_folder && !text_matches(key, "hostpci[0-9]*"))
        return;
    if (is_folder && !mapping)
        mapping = plain;
    if (!mapping && host && strcasecmp(host, "spice") != 0)
        plan_block(p->c, "%s is a device of the node, which only root@pam may give to a guest, and no token.",
                   key);
    const char *path = arena_printf(p->arena, "/mapping/%s/%s",
                                    is_usb      ? "usb"
                                    : is_folder ? "dir"
                                                : "pci",
                                    mapping ? mapping : "");
    if (mapping && lacks(p, path, "Mapping.Use"))
        plan_block(p->c, "The token lacks Mapping.Use on %s, which %s needs.", path, key);
}

void new_guest_judge_copy(struct pve *p, const struct guest *g, const json_t *config)
{
    EACH_MEMBER (key, value, config)
        if (guest_is_vm(g))
            judge_device(p, key, json_string_value(value));
        else if (pve_is_disk_key(key) && pve_disk_is_nodes_own(p->arena, json_string_value(value)))
            plan_block(
                p->c,
                "%s is a folder or a device of the node, which Proxmox lets no token give to a container.",
                key);
}

static bool require_pool(struct pve *p, const char *pool)
{
    /* The list has only the pools that the token may audit. */
    const json_t *pools =
        lacks(p, arena_printf(p->arena, "/pool/%s", pool), "Pool.Audit") ? NULL : pve_get_list(p, "/pools");
    struct words names = {0};

    work_clear_error(p->w);
    EACH_ITEM (row, pools)
        words_add_all(p->arena, &names, WORDS(pve_text(p->arena, row, "poolid")));
    return !pools || words_have(&names, pool) ||
           fail(p->w, ERR_NOT_FOUND, "The cluster %s has no pool %s." NEXT "%s", p->name, pool,
                names.count ? text_suggest(p->arena, pool, &names) : "It has no pools.");
}

static void check_allocation(struct pve *p, const struct guest *g)
{
    struct words pools = {0};

    if (!lacks(p, arena_printf(p->arena, "/vms/%s", g->id), "VM.Allocate") ||
        (g->pool && !lacks(p, arena_printf(p->arena, "/pool/%s", g->pool), "VM.Allocate")))
        return;
    EACH_MEMBER (path, granted, p->permissions)
        if (get(granted, "VM.Allocate"))
            words_add_all(p->arena, &pools, WORDS(text_after(path, "/pool/")));
    words_sort(&pools);
    if (pools.count)
        plan_block(p->c, "The token may make guests only in a pool. Give `pool`: %s.",
                   words_join(p->arena, &pools, ", "));
    else
        plan_block(p->c, "The token lacks VM.Allocate on /vms, and on every pool.");
}

bool new_guest_plan(struct pve *p, const struct guest *g)
{
    if (g->pool && !require_pool(p, g->pool))
        return false;
    check_allocation(p, g);
    /* The server also knows the guests that the token cannot see. */
    if (!pve_get(p, "/cluster/nextid?vmid=%s", g->id)) {
        if (p->status != 400)
            return false;
        plan_block(p->c, "The VMID %s is not free (%s). Choose another, or leave it out.", g->id, p->said);
        work_clear_error(p->w);
    }
    if (node_is_offline(p, g->node))
        plan_block(p->c, "The node %s is offline.", g->node);
    EACH_ITEM (row, p->resources)
        if (g->name && row_is_guest(row) && text_is(get_text(row, "name"), g->name))
            plan_warn(p->c, "Another guest is called %s, so both will go by VMID only.", g->name);
    put_printf(plan_change(p->c, "create", "guest", g->id), "after", "%s on %s, stopped%s%s", g->label, g->node,
               g->pool ? ", in the pool " : "", g->pool ? g->pool : "");
    plan_rests_on(p->c, "new guest", g->path);
    change_needs_quorum(p);
    plan_no_undo(p->c, "Only delete_guest removes the new guest.");
    return true;
}

bool new_guest_send(struct pve *p, const struct guest *g, json_t *fields)
{
    put_text(fields, "pool", g->pool);
    guest_put(p->c, g);
    return change_send(p, g, "POST",
                       arena_printf(p->arena, "/nodes/%s/%s", rest_encode(p->arena, g->node), g->type), fields);
}

static bool verify_pool(struct pve *p, const struct guest *g)
{
    struct pve now = pve_aside(p, p->w);

    if (lacks(p, arena_printf(p->arena, "/pool/%s", g->pool), "Pool.Audit")) {
        pve_note(p, "Whether it joined the pool %s cannot be seen without Pool.Audit there.", g->pool);
        return true;
    }
    if (!pve_resources(&now))
        return false;
    const char *pool = get_text(guest_row(&now, text_int(g->id)), "pool");
    put_text(p->c->result, "pool", pool);
    return text_is(pool, g->pool) || change_unseen(p->c, "%s is not in the pool %s", g->label, g->pool);
}

bool new_guest_verify(struct pve *p, struct guest *g)
{
    if (!guest_read(p, g))
        return p->w->failure.code == ERR_NOT_FOUND &&
               change_unseen(p->c, "there is no %s on %s", g->label, g->node);
    guest_put(p->c, g);
    put_text(p->c->result, "status", guest_state(g->status));
    if (pve_text(p->arena, g->status, "lock"))
        return change_unseen(p->c, "%s is still locked (%s)", g->label, pve_text(p->arena, g->status, "lock"));
    if (g->pool && !verify_pool(p, g))
        return false;
    say(p->c, "%s is on %s, and is %s.", g->label, g->node, guest_state(g->status));
    if (!pve_flag(g->config, "template"))
        suggest(p->c, "Starts it.", guest_is_vm(g) ? "start_vm" : "start_container",
                WORDS("vmid", g->id, "cluster", p->name));
    return true;
}
