#include "toolsets/proxmox/guests/new_guest.h"

#include "gate/tool/protection.h"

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
                       struct guest *ret)
{
    if ((!vmid && !find_free_id(p, &vmid)) || !pve_resources(p))
        return false;
    *ret = guest_at(p->arena, type, node, arena_printf(p->arena, "%" PRId64, vmid), name);
    /* A guest that has the ID now lends the target its name and tags. */
    ret->row = guest_row(p, vmid);
    return guest_target(p, ret) != NULL;
}

bool new_guest_plan(struct pve *p, const struct guest *g)
{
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
    put_printf(plan_change(p->c, "create", "guest", g->id), "after", "%s on %s, stopped", g->label, g->node);
    plan_rests_on(p->c, "new guest", g->path);
    change_needs_quorum(p);
    plan_no_undo(p->c, "Only delete_guest removes the new guest.");
    return true;
}

bool new_guest_send(struct pve *p, const struct guest *g, const json_t *fields)
{
    guest_put(p->c, g);
    return change_send(p, g, "POST",
                       arena_printf(p->arena, "/nodes/%s/%s", rest_encode(p->arena, g->node), g->type), fields);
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
    say(p->c, "%s is on %s, and is %s.", g->label, g->node, guest_state(g->status));
    if (!pve_flag(g->config, "template"))
        suggest(p->c, "Starts it.", guest_is_vm(g) ? "start_vm" : "start_container",
                WORDS("vmid", g->id, "cluster", p->name));
    return true;
}
