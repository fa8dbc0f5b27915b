#include "toolsets/proxmox/guests/change.h"

#include "base/clock.h"
#include "toolsets/proxmox/api/tasks.h"

#define READ_TRIES 3

bool change_resolve(struct call *c, void *args)
{
    return subject_resolve_change(c, args, NULL);
}

void change_needs_quorum(struct pve *p)
{
    /* A token that may not ask leaves the refusal to the server. */
    if (!pve_members(p))
        work_clear_error(p->w);
    else if (!pve_is_quorate(p->members))
        plan_block(
            p->c,
            "The cluster %s has no quorum, so its configuration is read-only. Bring enough nodes back first.",
            p->name);
}

void change_rests_on_identity(struct subject *s)
{
    struct call *c = s->p->c;

    /* A VMID is used again after a delete; these are not. */
    plan_rests_on(c, "guest", s->g.label);
    plan_rests_on(c, "node", s->g.node);
    plan_rests_on(c, "identity", guest_identity(c->arena, &s->g));
}

void change_rests_on(struct subject *s)
{
    const char *lock = pve_text(s->p->arena, s->g.status, "lock");

    change_rests_on_identity(s);
    if (lock)
        plan_warn(s->p->c,
                  "%s is locked (%s), so Proxmox may refuse. unlock_guest clears a lock that no task holds.",
                  s->g.label, lock);
}

json_t *change_of(struct subject *s, const char *action, const char *before, const char *after)
{
    json_t *change = plan_change(s->p->c, action, "guest", s->g.id);

    put_text(change, "before", before);
    put_text(change, "after", after);
    return change;
}

json_t *change_undo(struct subject *s, const char *tool, const char *how)
{
    json_t *arguments = plan_undo(s->p->c, tool, how);

    put_text(arguments, "guest", s->g.id);
    put_text(arguments, "cluster", s->p->name);
    return arguments;
}

static void put_recent_tasks(struct pve *p, const struct guest *g)
{
    struct work w = {p->arena};
    struct pve aside = pve_aside(p, &w);
    const json_t *rows = pve_get_list(&aside, "/nodes/%s/tasks?source=all&limit=3&vmid=%s",
                                      rest_encode(p->arena, g->node), g->id);

    EACH_ITEM (row, rows)
        task_put_row(p->arena, push_object(put_array(p->c->result, "recent_tasks")), row);
    suggest(p->c, "Shows its state now.", "get_guest", WORDS("guest", g->id, "cluster", p->name));
}

bool change_send(struct pve *p, const struct guest *g, const char *method, const char *path,
                 const json_t *fields)
{
    const json_t *data = pve_send(p, method, path, fields);
    const char *upid = json_string_value(data);

    if (!data && g && p->w->failure.code == ERR_OUTCOME_UNKNOWN)
        put_recent_tasks(p, g);
    return data && (!upid || !text_starts(upid, "UPID:") || task_await(p, upid));
}

bool change_guest(struct subject *s, const char *method, const char *suffix, const json_t *fields)
{
    guest_put(s->p->c, &s->g);
    return change_send(s->p, &s->g, method, arena_printf(s->p->arena, "%s%s", s->g.path, suffix), fields);
}

bool change_unseen(struct call *c, const char *format, ...)
{
    return fail(c->w, ERR_FAILED,
                "Proxmox reported no error, but %s." NEXT
                "Look at get_guest and get_recent_tasks before trying again.",
                FORMATTED(c->arena, format));
}

/* HA may have moved it meanwhile. */
static bool follow(struct pve *p, struct guest *g)
{
    if ((g->status = pve_get_object(p, "%s/status/current", g->path)) || !pve_resources(p))
        return g->status != NULL;
    const json_t *row = guest_row(p, text_int(g->id));
    if (row)
        *g = guest_at(p->arena, g->type, get_text(row, "node"), g->id, g->name);
    return (g->status = pve_get_object(p, "%s/status/current", g->path)) != NULL;
}

static bool is_moving(const struct guest *g)
{
    return text_is(get_text(g->status, "lock"), "migrate") ||
           text_in(get_text(get(g->status, "ha"), "state"), WORDS("migrate", "relocate"));
}

static bool meets(const struct guest *g, const struct goal *goal)
{
    if (goal->or_stopped && text_is(guest_state(g->status), "stopped"))
        return true;
    return (!goal->state || text_is(guest_state(g->status), goal->state)) &&
           (!goal->node || (text_is(g->node, goal->node) && !is_moving(g))) &&
           (!goal->booted_after_ms || pve_booted_since(g->status, goal->booted_after_ms));
}

enum sight { SIGHT_NONE, SIGHT_NOT_YET, SIGHT_MOVING, SIGHT_BROKEN, SIGHT_FAILED, SIGHT_REACHED };

/* HA migrates in a task of its own. When that fails the guest stays, and HA does not try again. */
static const char *failed_move(struct pve *p, const struct guest *g)
{
    const char *request = get_text(p->c->result, "upid");

    if (!request || !text_is(upid_field(p->arena, request, 5), "hamigrate"))
        return NULL;
    const json_t *task = task_latest(p, upid_field(p->arena, request, 1), g->id, "[qv]*migrate", request);
    return task && text_is(task_verdict(task_row_exit(p->arena, task)), "failed") ? get_text(task, "upid")
                                                                                  : NULL;
}

/* In its own arena, so that a long wait does not pile up memory. */
static enum sight look(struct pve *p, struct guest *g, const struct goal *goal)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct pve aside = pve_aside(p, &w);
    struct guest now = *g;

    if (!follow(&aside, &now)) {
        work_fail(p->w, ERR_UNAVAILABLE, NULL, "%s" NEXT "%s", w.failure.message, w.failure.hint);
        return SIGHT_NONE;
    }
    if (!text_is(now.node, g->node))
        *g = guest_at(p->arena, g->type, arena_strdup(p->arena, now.node), g->id, g->name);
    put_text(p->c->result, "node", now.node);
    put_text(p->c->result, "status", guest_state(now.status));
    if (meets(&now, goal))
        return SIGHT_REACHED;
    const char *failed = goal->node ? failed_move(&aside, g) : NULL;
    if (failed && !task_await(p, arena_strdup(p->arena, failed)))
        return SIGHT_FAILED;
    if (text_is(get_text(get(now.status, "ha"), "state"), "error"))
        return SIGHT_BROKEN;
    return is_moving(&now) ? SIGHT_MOVING : SIGHT_NOT_YET;
}

bool change_reached(struct pve *p, struct guest *g, struct goal goal)
{
    int64_t settle_ms = pve_setting_ms(p, "settle_timeout", SETTLE_MS);
    int64_t last_ms = clock_steady_ms() + pve_setting_ms(p, "task_timeout", TASK_MS);
    struct wait wait = PVE_WAIT(settle_ms);
    bool by_ha = guest_has_ha(g), waits = by_ha || goal.takes_time;
    enum sight sight = SIGHT_NONE;

    if (by_ha)
        progress(p->c, -1, "Waiting for HA to act on %s", g->label);
    for (int tries = 1; sight < SIGHT_BROKEN && wait_next(p->w, &wait); tries++) {
        work_clear_error(p->w);
        sight = look(p, g, &goal);
        if (sight == SIGHT_MOVING)
            wait.end_ms = MIN(clock_steady_ms() + settle_ms, last_ms);
        else if (!waits && (sight != SIGHT_NONE || tries >= READ_TRIES))
            break;
    }
    const char *state = get_text(p->c->result, "status");
    if (sight == SIGHT_REACHED || sight == SIGHT_NONE || sight == SIGHT_FAILED)
        return sight == SIGHT_REACHED;
    if (sight == SIGHT_BROKEN)
        return fail(p->w, ERR_FAILED,
                    "HA has given up on %s, which is %s on %s." NEXT
                    "get_recent_tasks shows why. A person must clear HA's error state.",
                    g->label, state, g->node);
    if (by_ha || sight == SIGHT_MOVING)
        return fail(p->w, ERR_OUTCOME_UNKNOWN,
                    "The request is filed, and %s is still %s on %s. HA may act on it later." NEXT
                    "Watch it with get_guest; do not repeat the request.",
                    g->label, state, g->node);
    return change_unseen(p->c, "%s is %s on %s%s", g->label, state, g->node,
                         goal.booted_after_ms && text_is(state, "running") ? " and has not restarted" : "");
}
