#include "toolsets/cloud/backups/snapshots.h"

#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/targets.h"

#include <math.h>

struct shelf {
    struct call *c;
    const struct server *server;
    struct account *account;
    const char *title;
    struct price per_gb;
    bool price_is_live;
};

static bool shelf_open(struct call *c, const struct server *server, const char *action, struct shelf *ret)
{
    *ret = (struct shelf){c, server};
    if (!server_needs_provider(c, server, action) ||
        !(ret->account = account_open(c->w, c->config, server->provider)))
        return false;
    ret->title = account_provider(ret->account)->title;
    return true;
}

static bool shelf_price(struct shelf *s)
{
    return account_snapshot_price(s->account, &s->per_gb, &s->price_is_live);
}

static const char *cost_text(const struct shelf *s, double gb)
{
    return arena_printf(s->c->arena, "%s%s",
                        price_text(s->c->arena, (struct price){s->per_gb.monthly * gb, s->per_gb.currency}),
                        s->price_is_live ? "" : " (estimate, at the list price)");
}

static json_t *describe(const struct shelf *s, const struct cloud_snapshot *snapshot)
{
    json_t *row = new_object(s->c->arena);

    put_text_or_null(row, "id", snapshot->id);
    put_text(row, "serverId", snapshot->machine_id);
    put_text(row, "name", snapshot->name);
    put_text(row, "status", snapshot->status);
    put_real(row, "sizeGb", snapshot->size_gb);
    put_text(row, "createdAt", snapshot->created_at);
    put_text(row, "costPerMonth",
             snapshot->state == SNAPSHOT_PENDING ? "not known yet" : cost_text(s, snapshot->size_gb));
    return row;
}

static const char *estimate_text(const struct shelf *s, const struct machine *machine)
{
    if (machine->disk_gb <= 0)
        return arena_printf(s->c->arena, "%s for each GB in use, of a disk whose size is not told",
                            cost_text(s, 1));
    return arena_printf(s->c->arena, "up to %s, if all %" PRId64 " GB of the disk are in use",
                        cost_text(s, (double)machine->disk_gb), machine->disk_gb);
}

static bool open_for_create(struct call *c, const struct server *server, struct shelf *s, struct machine *ret)
{
    return shelf_open(c, server, "snapshot-create", s) && machine_get(s->account, server->id, ret) &&
           shelf_price(s);
}

bool snapshot_create_plan(struct call *c, const struct server *server)
{
    double cap;
    struct machine machine;
    struct shelf s;

    if (!open_for_create(c, server, &s, &machine))
        return false;
    server_target_label(c, server, machine.name);
    const char *estimate = estimate_text(&s, &machine);
    plan_describe(c, "Take a snapshot of %s at %s. It costs %s.", server->name, s.title, estimate);
    json_t *after = put_object(plan_change(c, "create", "snapshot", server->name), "after");
    put_text(after, "serverId", machine.id);
    put_text(after, "costEstimate", estimate);
    plan_rests_on(c, "server", machine.id);
    plan_rests_on(c, "price", estimate);
    plan_no_undo(c, "snapshot-delete removes it, and it is billed until then.");
    if (machine.state != MACHINE_OFF)
        plan_warn(c, "The server is running, so a database in the snapshot may be inconsistent.");
    if (server->tag && !words_have(&machine.tags, server->tag))
        plan_warn(c, "At %s this server is named %s, and no longer has the tag %s.", s.title, machine.name,
                  server->tag);
    if (!cloud_affords(c->config, machine.disk_gb > 0 ? s.per_gb.monthly * (double)machine.disk_gb : INFINITY,
                       &cap))
        plan_block(c, "It costs %s, and cloud.max_monthly lets one plan add %.2f. backup-create costs nothing.",
                   estimate, cap);
    return true;
}

bool snapshot_create_run(struct call *c, const struct server *server)
{
    struct cloud_snapshot snapshot;
    struct machine machine;
    struct shelf s;

    if (!open_for_create(c, server, &s, &machine))
        return false;
    progress(c, -1, "%s is taking the snapshot", s.title);
    bool taken = machine_take_snapshot(s.account, server->id, &snapshot);
    suggest(c, "See this server's snapshots", "server_backup",
            WORDS("action", "snapshot-list", "server", server->name));
    if (!taken)
        return false;
    put(c->result, "snapshot", describe(&s, &snapshot));
    put_text(c->result, "costEstimate",
             snapshot.state == SNAPSHOT_READY ? cost_text(&s, snapshot.size_gb) : estimate_text(&s, &machine));
    if (snapshot.state != SNAPSHOT_READY)
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "%s accepted the snapshot %s, and it is still pending." NEXT
                    "Do not take another: snapshot-list shows when it is complete.",
                    s.title, snapshot.name);
    say(c, "The snapshot %s of %s is complete. It is billed until it is deleted.", snapshot.id, server->name);
    return true;
}

static int newest_first(const void *left, const void *right)
{
    const struct cloud_snapshot *a = left, *b = right;

    return strcmp(b->created_at ? b->created_at : "", a->created_at ? a->created_at : "");
}

/* `ret_unproved` counts those that may be any server's. */
static bool own_snapshots(const struct shelf *s, struct cloud_snapshots *ret, size_t *ret_unproved)
{
    struct cloud_snapshots all;

    *ret = (struct cloud_snapshots){0};
    *ret_unproved = 0;
    if (!account_snapshots(s->account, &all))
        return false;
    EACH (snapshot, &all) {
        if (text_is(snapshot->machine_id, s->server->id))
            *PUSH(s->c->arena, ret) = *snapshot;
        *ret_unproved += !snapshot->machine_id;
    }
    SORT(ret, newest_first);
    return true;
}

bool snapshot_list_run(struct call *c, const struct server *server, int64_t offset)
{
    struct cloud_snapshots own;
    size_t unproved;
    struct shelf s;

    if (!shelf_open(c, server, "snapshot-list", &s) || !own_snapshots(&s, &own, &unproved) ||
        (own.count && !shelf_price(&s)))
        return false;
    json_t *rows = new_array(c->arena);
    EACH (snapshot, &own)
        json_array_append(rows, describe(&s, snapshot));
    put_int(c->result, "snapshotCount", (int64_t)own.count);
    if (unproved)
        note(c, "The account has %zu more snapshot%s that %s ties to no server. Its console shows them.",
             unproved, plural(unproved), s.title);
    say(c, "%s has %zu snapshot%s at %s.", server->name, own.count, plural(own.count), s.title);
    result_page(c, "snapshots", rows, offset, 0);
    return true;
}

/* Gives the failure at hand the valid choices as its hint. */
static bool offer_choices(const struct shelf *s)
{
    struct failure failure = s->c->w->failure;
    struct cloud_snapshots own;
    struct words ids = {0};
    size_t unproved;

    if (failure.code != ERR_NOT_FOUND && failure.code != ERR_INVALID_ARGUMENT)
        return false;
    work_clear_error(s->c->w);
    if (own_snapshots(s, &own, &unproved)) {
        EACH (snapshot, &own)
            words_add(s->c->arena, &ids, snapshot->id);
        failure.hint = arena_printf(s->c->arena, "The snapshots of %s: %s.", s->server->name,
                                    ids.count ? words_join(s->c->arena, &ids, ", ") : "none");
    }
    s->c->w->failure = failure;
    return false;
}

static bool prove_own(const struct shelf *s, const char *id, struct cloud_snapshot *ret)
{
    if (!id)
        return fail(s->c->w, ERR_INVALID_ARGUMENT,
                    "snapshot-delete needs `snapshotId`." NEXT "snapshot-list shows the ids.");
    if (!account_snapshot(s->account, id, ret))
        return false;
    if (!ret->machine_id)
        return fail(
            s->c->w, ERR_PRECONDITION_FAILED,
            "Nothing proves that the snapshot %s is one of %s: %s ties it to no server, and opsgate did "
            "not make it." NEXT "Delete it in the provider's console.",
            id, s->server->name, s->title);
    return text_is(ret->machine_id, s->server->id) ||
           fail(s->c->w, ERR_NOT_FOUND,
                "The snapshot %s belongs to another server, not to %s." NEXT "snapshot-list shows the ids.", id,
                s->server->name);
}

bool snapshot_delete_plan(struct call *c, const struct server *server, const char *id)
{
    struct cloud_snapshot snapshot;
    struct shelf s;

    if (!shelf_open(c, server, "snapshot-delete", &s))
        return false;
    if (!prove_own(&s, id, &snapshot))
        return offer_choices(&s);
    if (!shelf_price(&s))
        return false;
    plan_describe(c, "Delete the snapshot %s (%s) of %s at %s.", id, snapshot.name, server->name, s.title);
    put(plan_change(c, "delete", "snapshot", id), "before", describe(&s, &snapshot));
    plan_rests_on(c, "server", server->id);
    plan_rests_on(c, "name", snapshot.name);
    plan_rests_on(c, "created", snapshot.created_at);
    plan_no_undo(c, "A deleted snapshot cannot be brought back.");
    return true;
}

bool snapshot_delete_run(struct call *c, const struct server *server, const char *id)
{
    struct shelf s;

    put_text(c->result, "snapshotId", id);
    if (!shelf_open(c, server, "snapshot-delete", &s) || !account_delete_snapshot(s.account, id))
        return false;
    say(c, "The snapshot %s of %s is deleted.", id, server->name);
    return true;
}
