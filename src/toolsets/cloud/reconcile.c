#include "toolsets/cloud/reconcile.h"

#include "toolsets/cloud/provision/orders.h"
#include "toolsets/cloud/registry.h"
#include "toolsets/cloud/targets.h"

/* A record and a machine belong together by the id, or before there is one by the order's tag. */
struct index {
    struct lookup by_id, by_tag;
};

static struct index index_machines(struct arena *a, const struct machines *machines)
{
    struct index index = {LOOKUP_BY(a, machines, id)};

    EACH (machine, machines)
        EACH (tag, &machine->tags)
            lookup_add(a, &index.by_tag, *tag, machine);
    return index;
}

static const struct machine *machine_of(const struct index *machines, const struct server *server)
{
    return server->id ? lookup_find(&machines->by_id, server->id) : lookup_find(&machines->by_tag, server->tag);
}

/* The newest of those that are listed, or of those that are not. */
static struct index index_records(struct arena *a, const struct servers *all, const char *provider, bool listed)
{
    struct index index = {0};

    for (size_t i = all->count; i-- > 0;) {
        const struct server *server = &all->items[i];

        if (text_is(server->provider, provider) && server_is_listed(server) == listed)
            lookup_add(a, server->id ? &index.by_id : &index.by_tag, server->id ? server->id : server->tag,
                       server);
    }
    return index;
}

static struct server *record_of(const struct index *records, const struct machine *machine)
{
    struct server *record = lookup_find(&records->by_id, machine->id);

    EACH (tag, &machine->tags)
        record = record ? record : lookup_find(&records->by_tag, *tag);
    return record;
}

static bool check_tokens(struct call *c, const struct standings *standings)
{
    struct words variables = {0};

    EACH (standing, standings) {
        const struct provider *provider = provider_named(standing->server->provider);

        if (server_is_manual(standing->server) || account_is_set(c->config, provider->name) ||
            words_have(&variables, provider->variable))
            continue;
        json_t *row = push_object(put_array(c->result, "missing"));
        put_text(row, "provider", provider->name);
        put_text(row, "envVar", provider->variable);
        words_add(c->arena, &variables, provider->variable);
    }
    return !variables.count || fail(c->w, ERR_PRECONDITION_FAILED,
                                    "A provider cannot be asked without its token." NEXT
                                    "Set %s where opsgate runs. The action health needs no token.",
                                    words_join(c->arena, &variables, " and "));
}

static bool take(struct call *c, struct standing *standing, const struct machine *machine)
{
    *standing = (struct standing){standing->server, machine->status, .is_up = machine->state == MACHINE_UP};
    return order_follow(c, standing->server, machine);
}

static bool settle_order(struct call *c, struct standing *standing, bool was_in_doubt)
{
    struct server *server = standing->server;

    if (was_in_doubt) {
        standing->status = "pending";
        note(c, "%s shows no server for the order of %s yet. It may still appear.", server->provider,
             server->name);
        return true;
    }
    note(c, "The order of %s made no server, so it has left the list.", server->name);
    return servers_set_state(c->w, c->store, server, SERVER_UNSEEN);
}

/* One that a list lacks is asked for by its id, since lists lag. */
static bool ask_by_id(struct call *c, struct account *account, struct standing *standing)
{
    struct machine machine;

    if (machine_get(account, standing->server->id, &machine))
        return take(c, standing, &machine);
    bool unseen = c->w->failure.code == ERR_NOT_FOUND;
    standing->error =
        arena_printf(c->arena, "%s%s", work_clear_error(c->w),
                     unseen ? " The token cannot see it: it is gone, or in another project." : "");
    return true;
}

static void report_stray(struct call *c, const char *provider, const struct machine *machine,
                         const struct server *former)
{
    struct server stray = {.name = former ? former->name : machine->name,
                           .provider = provider,
                           .id = machine->id,
                           .ip = machine->ip};

    if (!server_is_visible(c, &stray))
        return;
    json_t *row = push_object(put_array(c->result, "strays"));
    put_text(row, "name", machine->name);
    put_text(row, "provider", provider);
    put_text(row, "id", machine->id);
    put_text(row, "ip", machine->ip);
    put_text(row, "serverStatus", machine->status);
    put_text(row, "why",
             former ? "It was taken off the list, and still exists."
                    : "It has opsgate's tag, and no record here.");
    if (machine->ip && !syntax_server_name(machine->name) && json_array_size(get(c->result, "strays")) <= 5)
        suggest(c,
                former ? "Lists it again, so that it can be used or destroyed."
                       : "Lists it. Give mode coolify if it runs Coolify.",
                "server_manage",
                WORDS("action", "add", "provider", provider, "ip", machine->ip, "name", machine->name, "mode",
                      former ? former->mode : "bare"));
}

/* The machine of an order that had been given up. */
static bool revive(struct call *c, struct server *server, const struct machine *machine,
                   struct standings *standings)
{
    const char *conflict;

    if (!server_conflict(c, server, &conflict))
        return false;
    if (conflict)
        return true;
    note(c, "The order of %s has turned up late, and is listed again.", server->name);
    struct standing *standing = PUSH(c->arena, standings);
    standing->server = server;
    return take(c, standing, machine) && servers_set_state(c->w, c->store, server, SERVER_PENDING);
}

static bool look_for_strays(struct call *c, const char *provider, const struct machines *machines,
                            struct standings *standings)
{
    struct servers all;

    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    struct index listed = index_records(c->arena, &all, provider, true);
    struct index former = index_records(c->arena, &all, provider, false);
    EACH (machine, machines) {
        if (record_of(&listed, machine))
            continue;
        struct server *record = record_of(&former, machine);
        if (record && record->state == SERVER_UNSEEN && !record->id && server_is_visible(c, record) &&
            !revive(c, record, machine, standings))
            return false;
        if (record ? !server_is_listed(record) : words_have(&machine->tags, OPSGATE_TAG))
            report_stray(c, provider, machine, record);
    }
    return true;
}

static bool is_kept_by(const struct standing *standing, const char *provider)
{
    return text_is(standing->server->provider, provider) && !server_is_manual(standing->server);
}

static bool ask_provider(struct call *c, const char *provider, const struct server *only,
                         struct standings *standings)
{
    struct word_set in_doubt = {0};
    struct machines machines = {0};

    /* Judged before the list is read: only a list from after the time of doubt proves that there is nothing. */
    EACH (standing, standings)
        if (standing->server->attended || order_doubt_ms(c->config, standing->server))
            set_add(c->arena, &in_doubt, standing->server->uid);
    struct account *account = account_open(c->w, c->config, provider);
    if (!account || (!(only && only->id) && !machine_list(account, only ? only->tag : NULL, &machines))) {
        const char *why = work_clear_error(c->w);

        EACH (standing, standings)
            standing->error = is_kept_by(standing, provider) ? why : standing->error;
        if (!only)
            note(c, "Strays at %s could not be looked for. %s", provider, why);
        return true;
    }
    struct index index = index_machines(c->arena, &machines);
    EACH (standing, standings) {
        if (!is_kept_by(standing, provider))
            continue;
        const struct machine *machine = machine_of(&index, standing->server);
        if (!(machine                ? take(c, standing, machine)
              : standing->server->id ? ask_by_id(c, account, standing)
                                     : settle_order(c, standing, set_has(&in_doubt, standing->server->uid))))
            return false;
    }
    return only || look_for_strays(c, provider, &machines, standings);
}

bool reconcile(struct call *c, struct server *only, struct standings *ret)
{
    struct servers servers = {only, 1};
    struct standings all = {0};

    *ret = all;
    if (!only && !servers_visible(c, &servers))
        return false;
    EACH (server, &servers)
        *PUSH(c->arena, &all) = server_is_manual(server)
                                    ? (struct standing){server, "unknown (manual)", .is_up = true}
                                    : (struct standing){server, "error"};
    if (!check_tokens(c, &all))
        return false;
    for (const char *const *provider = provider_names; *provider; provider++)
        if ((only ? is_kept_by(all.items, *provider) : account_is_set(c->config, *provider)) &&
            !ask_provider(c, *provider, only, &all))
            return false;
    EACH (standing, &all)
        if (server_is_listed(standing->server))
            *PUSH(c->arena, ret) = *standing;
    return true;
}
