/* Listing, making, rolling back to and deleting snapshots. */
#include "toolsets/proxmox/guests/snapshots.h"

#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/proxmox.h"

struct snapshot_args {
    struct subject s;
    const char *name, *description;
    bool include_memory, start;
    int64_t offset;
    const char *state_after;
};

bool snapshots_list(struct pve *p, const struct guest *g, struct snapshots *ret)
{
    const json_t *rows = pve_get_list(p, "%s/snapshot", g->path);

    *ret = (struct snapshots){new_array(p->arena)};
    EACH_ITEM (row, rows)
        if (text_is(get_text(row, "name"), "current"))
            ret->parent = get_text(row, "parent");
        else if (get_text(row, "name"))
            json_array_append(ret->rows, row);
    ret->rows = pve_sorted(p->arena, ret->rows, "snaptime", false);
    return rows != NULL;
}

bool snapshots_possible(struct pve *p, const struct guest *g, bool if_untold)
{
    const json_t *feature = pve_get(p, "%s/feature?feature=snapshot", g->path);

    work_clear_error(p->w);
    return get(feature, "hasFeature") ? pve_flag(feature, "hasFeature") : if_untold;
}

static const json_t *named(const struct snapshots *all, const char *name)
{
    EACH_ITEM (row, all->rows)
        if (text_is(get_text(row, "name"), name))
            return row;
    return NULL;
}

const char *syntax_pve_snapshot(const char *text)
{
    return isalpha((unsigned char)*text) && text_made_of(text, "_-") && strlen(text) >= 2 &&
                   strlen(text) <= 40 && !text_is(text, "current")
               ? NULL
               : "2 to 40 letters, digits, dashes and underscores that start with a letter, and not `current`";
}

#define NAME_PARAM \
    { \
        FIELD(struct snapshot_args, name), .aliases = WORDS("snapname"), .required = true, \
                                           .syntax = syntax_pve_snapshot, .help = "The snapshot's." \
    }

static bool list_run(struct call *c, void *args)
{
    const struct snapshot_args *a = args;
    json_t *rows = new_array(c->arena);
    struct snapshots all;

    if (!snapshots_list(a->s.p, &a->s.g, &all))
        return false;
    EACH_ITEM (row, all.rows) {
        json_t *to = push_object(rows);

        copy_texts(c->arena, to, row, WORDS("name", "description", "parent", "snapstate"));
        copy_time(c->arena, to, "created", row, "snaptime");
        put_bool(to, "includes_memory", pve_flag(row, "vmstate"));
    }
    say(c, "%s has %zu snapshot%s, oldest first.", a->s.g.label, json_array_size(rows),
        plural(json_array_size(rows)));
    put_text(c->result, "current_parent", all.parent);
    result_page(c, "snapshots", rows, a->offset, 0);
    return true;
}

const struct tool tool_get_snapshots = {
    .name = "get_snapshots",
    .summary = "List a Proxmox guest's snapshots.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_GREEN,
    PARAMS(struct snapshot_args, {SUBJECT_GUEST}, {OFFSET_FIELD(struct snapshot_args)}, {SUBJECT_CLUSTER}),
    .resolve = subject_resolve,
    .run = list_run,
};

static bool create_plan(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    const struct guest *g = &a->s.g;
    struct snapshots all;

    if (guest_is_vm(g) ? strcasecmp(a->name, "pending") == 0 : text_is(a->name, "vzdump"))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Proxmox keeps the snapshot name %s for itself." NEXT "Choose another.", a->name);
    if (a->include_memory && !guest_is_vm(g))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A container's memory cannot be saved." NEXT "Leave include_memory out.");
    if (!snapshots_list(a->s.p, g, &all))
        return false;
    plan_describe(c, "Take the snapshot %s of %s on %s%s.", a->name, g->label, g->node,
                  a->include_memory ? ", with its memory" : "");
    plan_change(c, "create", "snapshot", a->name);
    change_rests_on(&a->s);
    change_needs_quorum(a->s.p);
    put_text(change_undo(&a->s, "delete_snapshot", "plan_undo deletes the snapshot."), "name", a->name);
    if (named(&all, a->name))
        plan_block(c, "%s has a snapshot %s already. Choose another name.", g->label, a->name);
    if (pve_flag(g->config, "template"))
        plan_block(c, "%s is a template, which takes no snapshots.", g->label);
    else if (!snapshots_possible(a->s.p, g, true))
        plan_block(c, "A disk of %s is on a storage or in a format without snapshots. Use create_backup.",
                   g->label);
    return true;
}

static bool create_run(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    json_t *fields = new_object(c->arena);

    put_text(fields, "snapname", a->name);
    put_text(fields, "description", a->description);
    if (a->include_memory)
        put_bool(fields, "vmstate", true);
    put_text(c->result, "snapshot", a->name);
    return change_guest(&a->s, "POST", "/snapshot", fields);
}

static bool create_verify(struct call *c, void *args)
{
    const struct snapshot_args *a = args;
    struct snapshots all;

    if (!snapshots_list(a->s.p, &a->s.g, &all))
        return false;
    say(c, "%s has the snapshot %s.", a->s.g.label, a->name);
    return (named(&all, a->name) && !get(named(&all, a->name), "snapstate")) ||
           change_unseen(c, "%s has no finished snapshot %s", a->s.g.label, a->name);
}

const struct tool tool_create_snapshot = {
    .name = "create_snapshot",
    .summary = "Snapshot a Proxmox guest.",
    .example = "{\"guest\":\"web\",\"name\":\"before-upgrade\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB,
    PARAMS(struct snapshot_args, {SUBJECT_GUEST}, NAME_PARAM,
           {FIELD(struct snapshot_args, description), .free_text = true, .help = "A note."},
           {FIELD(struct snapshot_args, include_memory), .help = "VMs only."}, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = create_plan,
    .run = create_run,
    .verify = create_verify,
};

const json_t *snapshot_plan_existing(struct subject *s, const char *name, struct snapshots *all)
{
    struct call *c = s->p->c;
    struct words names = {0};

    if (!snapshots_list(s->p, &s->g, all))
        return NULL;
    const json_t *row = named(all, name);
    EACH_ITEM (other, all->rows)
        words_add(c->arena, &names, get_text(other, "name"));
    if (!row) {
        work_fail(c->w, ERR_NOT_FOUND, NULL, "%s has no snapshot %s." NEXT "It has %s.", s->g.label, name,
                  names.count ? words_join(c->arena, &names, ", ") : "none");
        return NULL;
    }
    plan_rests_on(c, "taken", pve_text(c->arena, row, "snaptime"));
    return row;
}

static const json_t *plan_existing(struct snapshot_args *a, struct snapshots *all)
{
    change_rests_on(&a->s);
    change_needs_quorum(a->s.p);
    return snapshot_plan_existing(&a->s, a->name, all);
}

static const char *age_of(struct arena *a, const json_t *row)
{
    return pve_int(row, "snaptime") > 0 ? arena_printf(a, "%s old", pve_age(a, pve_int(row, "snaptime")))
                                        : "of unknown age";
}

static bool rollback_plan(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    const struct guest *g = &a->s.g;
    struct snapshots all;
    const json_t *row = plan_existing(a, &all);

    if (!row)
        return false;
    bool runs = a->start || pve_flag(row, "vmstate");
    /* HA starts a guest again by itself. */
    a->state_after = runs ? "running" : guest_has_ha(g) ? NULL : "stopped";
    plan_describe(c, "Roll %s on %s back to the snapshot %s, which is %s.", g->label, g->node, a->name,
                  age_of(c->arena, row));
    change_of(&a->s, "modify", guest_state(g->status),
              arena_printf(c->arena, "as at %s, %s", a->name, runs ? "running" : "stopped"));
    plan_warn(c, "Every change to its disks and its config since then is lost.");
    if (!text_is(guest_state(g->status), "stopped"))
        plan_warn(c, "It is running, and its power is cut first.%s",
                  a->state_after && !runs ? " It then stays off; start: true starts it." : "");
    if (row != json_array_get(all.rows, json_array_size(all.rows) - 1))
        plan_warn(
            c,
            "There are newer snapshots. On ZFS, Proxmox then refuses; opsgate deletes none to get past that.");
    plan_no_undo(c,
                 "What was written since the snapshot is gone. Take a snapshot or a backup first to keep it.");
    return true;
}

static bool rollback_run(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    json_t *fields = new_object(c->arena);

    if (a->start)
        put_bool(fields, "start", true);
    put_text(c->result, "snapshot", a->name);
    return change_guest(&a->s, "POST", arena_printf(c->arena, "/snapshot/%s/rollback", a->name), fields);
}

static bool rollback_verify(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    struct snapshots all;

    if (!snapshots_list(a->s.p, &a->s.g, &all))
        return false;
    if (!text_is(all.parent, a->name))
        return change_unseen(c, "the state of %s does not come from %s", a->s.g.label, a->name);
    if (!change_reached(a->s.p, &a->s.g, (struct goal){a->state_after, .takes_time = a->start}))
        return false;
    say(c, "%s is back at %s, and is %s.", a->s.g.label, a->name, get_text(c->result, "status"));
    return true;
}

const struct tool tool_rollback_snapshot = {
    .name = "rollback_snapshot",
    .summary = "Roll a Proxmox guest back to a snapshot. Later data is lost.",
    .example = "{\"guest\":\"web\",\"name\":\"before-upgrade\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct snapshot_args, {SUBJECT_GUEST}, NAME_PARAM,
           {FIELD(struct snapshot_args, start), .help = "Start it after."}, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = rollback_plan,
    .run = rollback_run,
    .verify = rollback_verify,
};

static bool delete_plan(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    struct snapshots all;
    const json_t *row = plan_existing(a, &all);

    if (!row)
        return false;
    plan_describe(c, "Delete the snapshot %s of %s on %s, which is %s.", a->name, a->s.g.label, a->s.g.node,
                  age_of(c->arena, row));
    plan_change(c, "delete", "snapshot", a->name);
    plan_no_undo(c, "The guest can then never go back to that state. Its present data stays.");
    return true;
}

static bool delete_run(struct call *c, void *args)
{
    struct snapshot_args *a = args;

    put_text(c->result, "snapshot", a->name);
    return change_guest(&a->s, "DELETE", arena_printf(c->arena, "/snapshot/%s", a->name), NULL);
}

static bool delete_verify(struct call *c, void *args)
{
    const struct snapshot_args *a = args;
    struct snapshots all;

    say(c, "The snapshot %s of %s is gone.", a->name, a->s.g.label);
    return snapshots_list(a->s.p, &a->s.g, &all) &&
           (!named(&all, a->name) || change_unseen(c, "%s still has the snapshot %s", a->s.g.label, a->name));
}

const struct tool tool_delete_snapshot = {
    .name = "delete_snapshot",
    .summary = "Delete a Proxmox guest's snapshot.",
    .example = "{\"guest\":\"web\",\"name\":\"before-upgrade\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct snapshot_args, {SUBJECT_GUEST}, NAME_PARAM, {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = delete_plan,
    .run = delete_run,
    .verify = delete_verify,
};
