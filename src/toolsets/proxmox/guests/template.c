#include "toolsets/proxmox/guests/template.h"

#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/snapshots.h"

bool template_plan(struct subject *s)
{
    struct call *c = s->p->c;
    const struct guest *g = &s->g;
    struct snapshots all;

    if (!snapshots_list(s->p, g, &all))
        return false;
    plan_describe(c, "Turn %s on %s into a template.", g->label, g->node);
    change_of(s, "modify", guest_state(g->status), "template");
    change_rests_on(s);
    plan_no_undo(c, "A template never starts again. Only a clone of it does.");
    if (pve_flag(g->config, "template")) {
        plan_nothing_to_do(c, "%s is a template already.", g->label);
        return true;
    }
    change_needs_quorum(s->p);
    if (!text_is(guest_state(g->status), "stopped"))
        plan_block(c, "%s is %s. Stop it first.", g->label, guest_state(g->status));
    if (json_array_size(all.rows))
        plan_block(c, "%s has snapshots, and a template cannot. Delete them, or convert a clone.", g->label);
    if (guest_has_ha(g))
        plan_block(c, "%s is under HA, from which a person must remove it.", g->label);
    return true;
}

/* For a container Proxmox starts a task, and does not tell its ID. */
bool template_run(struct subject *s)
{
    if (!change_guest(s, "POST", "/template", NULL))
        return false;
    const json_t *task =
        get(s->p->c->result, "upid") ? NULL : task_latest(s->p, s->g.node, s->g.id, "*template", NULL);
    return !task || task_await(s->p, get_text(task, "upid"));
}

bool template_verify(struct subject *s)
{
    struct call *c = s->p->c;

    if (!guest_read(s->p, &s->g))
        return false;
    if (!pve_flag(s->g.config, "template") && !get(c->result, "upid"))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "Proxmox took the request, and its task was not found." NEXT "Watch %s with get_guest.",
                    s->g.label);
    if (!pve_flag(s->g.config, "template"))
        return change_unseen(c, "%s is no template", s->g.label);
    put_bool(c->result, "template", true);
    say(c, "%s is a template.", s->g.label);
    return true;
}
