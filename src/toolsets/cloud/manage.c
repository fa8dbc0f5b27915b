/* server_manage: add, remove and destroy. */
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"
#include "toolsets/cloud/host_keys.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/registry.h"
#include "toolsets/cloud/targets.h"
#include "transport/shell/addresses.h"

struct manage_args {
    const char *action, *server, *provider, *ip, *name, *mode;
    bool skipVerify;

    struct server *record;
    struct account *account;
    struct machine machine; /* without an id when the token does not see it */
};

static void put_server(struct call *c, const struct server *server)
{
    json_t *described = new_object(c->arena);

    server_describe(c->arena, server, described);
    put(c->result, "server", described);
}

static bool names_one_machine(const char *ip)
{
    return !text_starts(ip, "0.") && !text_starts(ip, "127.") && text_int(ip) < 224;
}

static bool add_resolve(struct call *c, struct manage_args *a)
{
    const char *missing = !a->provider ? "provider" : !a->ip ? "ip" : !a->name ? "name" : NULL;

    if (missing)
        return fail(c->w, ERR_INVALID_ARGUMENT, "add needs `%s`." NEXT "Give provider, ip and name.", missing);
    if (!(a->account = account_open(c->w, c->config, a->provider)) ||
        !machine_at(a->account, a->ip, &a->machine))
        return false;
    if (!a->machine.id && !names_one_machine(a->ip))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is a loopback, multicast or zero address." NEXT
                    "Give the server's public IPv4 address.",
                    a->ip);
    a->record = NEW(c->arena, struct server);
    *a->record = (struct server){.name = a->name,
                                 .provider = a->provider,
                                 .id = a->machine.id,
                                 .ip = a->ip,
                                 .region = a->machine.region,
                                 .size = a->machine.size,
                                 .mode = a->mode,
                                 .created_ms = a->machine.created_ms};
    server_target(c, a->record);
    server_target_label(c, a->record, a->machine.name);
    return true;
}

static bool add_plan(struct call *c, const struct manage_args *a)
{
    const char *title = account_provider(a->account)->title, *conflict;
    json_t *after = put_object(plan_change(c, "create", "server record", a->name), "after");

    if (!server_conflict(c, a->record, &conflict))
        return false;
    if (conflict)
        plan_block(c, "%s", conflict);
    plan_describe(c, "Register %s as the %s server %s. Every tool can then reach it over SSH.", a->ip, a->mode,
                  a->name);
    put_text(after, "ip", a->ip);
    put_text(after, "provider", a->provider);
    put_text(after, "id", a->machine.id);
    put_text(after, "name_at_provider", a->machine.name);
    plan_rests_on(c, "id", a->machine.id);
    if (!a->machine.id)
        plan_warn(c,
                  "The %s token sees no server at %s. It is added as a manual one, which cannot be rebooted, "
                  "snapshotted or destroyed from here.",
                  title, a->ip);
    json_t *undo = plan_undo(c, "server_manage", "Remove it from the list.");
    put_text(undo, "action", "remove");
    put_text(undo, "server", a->name);
    return true;
}

static const char *detect_coolify(struct call *c, const struct host *host)
{
    struct coolify_health health = coolify_health(c->w, host, NULL);
    struct coolify_install install;

    if (health.running)
        return "running";
    note(c, "%s", health.why);
    if (!health.reached)
        return "ssh_unavailable";
    if (coolify_inspect(c->w, host, &install))
        return install.version ? "containers_detected" : "not_detected";
    note(c, "%s", work_clear_error(c->w));
    return "verification_failed";
}

static bool add_run(struct call *c, const struct manage_args *a)
{
    if (!servers_register(c, &(struct servers){a->record, 1}))
        return false;
    say(c, "%s is registered%s.", a->name, a->machine.id ? "" : ", as a manual server");
    put_server(c, a->record);
    put_text(c->result, "coolifyStatus",
             a->skipVerify || server_is_bare(a->record) ? "skipped" : detect_coolify(c, a->record->host));
    suggest(c, "Shows whether it answers.", "server_info", WORDS("action", "health", "server", a->name));
    return true;
}

static bool remove_plan(struct call *c, const struct server *server)
{
    plan_describe(c, "Take %s off the list. The server itself is not touched.", server->name);
    server_describe(c->arena, server,
                    put_object(plan_change(c, "delete", "server record", server->name), "before"));
    if (server_is_listed(server))
        plan_warn(c, "%s goes on billing for it. To end that, destroy it instead.",
                  provider_named(server->provider)->title);
    if (!server->ip || !server_is_listed(server)) {
        plan_no_undo(c, "It can be added again once the provider shows it with an address.");
        return true;
    }
    json_t *undo = plan_undo(c, "server_manage", "Add it again.");
    put_text(undo, "action", "add");
    put_text(undo, "provider", server->provider);
    put_text(undo, "ip", server->ip);
    put_text(undo, "name", server->name);
    put_text(undo, "mode", server->mode);
    return true;
}

static bool remove_run(struct call *c, struct server *server)
{
    if (!server_retire(c, server, SERVER_REMOVED))
        return false;
    say(c, "%s is off the list.", server->name);
    put_text(c->result, "note", "The server was not touched, so any bill for it goes on.");
    put_server(c, server);
    return true;
}

/* An id alone is no proof: a record may have been imported wrong, or its server put to another use. */
static void check_sameness(struct call *c, const struct server *server, const struct machine *machine)
{
    const char *way_out =
        "If it is the one to destroy, remove it, add it again under that name, and ask again.";
    bool renamed = !text_is(machine->name, server->name);

    if (server->tag && !words_have(&machine->tags, server->tag))
        plan_block(c, "The server %s (%s) lacks the tag %s that %s was made with. %s", machine->id,
                   machine->name, server->tag, server->name, way_out);
    else if (renamed && (server->tag || !text_is(machine->ip, server->ip)))
        plan_block(c, "The server %s is named %s at the provider, not %s. %s", machine->id, machine->name,
                   server->name, way_out);
    else if (renamed)
        plan_warn(c, "At the provider it is named %s.", machine->name);
    if (machine->is_protected)
        plan_block(c, "The provider protects %s from deletion. A person lifts that in its console.",
                   server->name);
}

static const char *fate_of_backups(struct arena *a, const struct provider *provider)
{
    return arena_printf(a,
                        provider->may_keep_backups ? "Count %s's automatic backups of it as deleted too: "
                                                     "nothing promises that they outlive the server."
                                                   : "%s's own backups of it are deleted with the server.",
                        provider->title);
}

static bool destroy_plan(struct call *c, struct manage_args *a)
{
    const struct server *server = a->record;
    const char *title = provider_named(server->provider)->title;

    if (!server_needs_provider(c, server, "destroy") ||
        !(a->account = account_open(c->w, c->config, server->provider)))
        return false;
    if (!machine_get(a->account, server->id, &a->machine) && c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(c->w);
    server_target_label(c, server, a->machine.name);
    plan_rests_on(c, "seen as", a->machine.name);
    plan_rests_on(c, "seen at", a->machine.ip);
    json_t *change = plan_change(c, "delete", a->machine.id ? "server" : "server record", server->name);
    server_describe(c->arena, server, put_object(change, "before"));
    if (!a->machine.id) {
        plan_describe(c, "Take %s off the list: the %s token cannot see it, so nothing is deleted there.",
                      server->name, title);
        plan_warn(c, "It is gone, or it lives on in a project that this token does not cover.");
        plan_no_undo(c, "With a token that sees it, it can be added again.");
        return true;
    }
    plan_describe(c, "Destroy %s (%s server %s) with all its data.", server->name, title, server->id);
    plan_no_undo(c,
                 "Its disk is gone for good. Snapshots stay, and so do opsgate's copies of its configuration.");
    plan_rests_on(c, "provider's backups", a->machine.has_backups ? "on" : "off");
    if (a->machine.has_backups)
        plan_warn(c, "%s To keep its data, take a snapshot first: server_backup with action snapshot-create.",
                  fate_of_backups(c->arena, account_provider(a->account)));
    check_sameness(c, server, &a->machine);
    if (address_is_ours(server->ip))
        plan_block(c, "opsgate itself runs on %s. Destroy it from elsewhere.", server->name);
    return true;
}

static bool destroy_run(struct call *c, const struct manage_args *a)
{
    struct server *server = a->record;
    bool deleted = a->machine.id && machine_delete(a->account, server->id);

    if (a->machine.id && !deleted && c->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(c->w);
    put_bool(c->result, "cloudDeleted", deleted);
    if (!server_retire(c, server, deleted ? SERVER_DESTROYED : SERVER_UNSEEN))
        return false;
    put_bool(c->result, "localRemoved", true);
    put_server(c, server);
    if (deleted) {
        host_key_forget(server);
        say(c, "%s is destroyed.", server->name);
        put_text(c->result, "note",
                 "opsgate's copies of its configuration stay. So do its snapshots, which are still billed.");
        if (a->machine.has_backups)
            note(c, "%s", fate_of_backups(c->arena, account_provider(a->account)));
        return true;
    }
    say(c, "%s is off the list, and nothing was deleted: the token cannot see it.", server->name);
    put_text(c->result, "note",
             "It is gone, or in another project and still billed. The list keeps it under `unseen` until it is "
             "removed.");
    return true;
}

/* `remove` is also how a person says that an unseen server is really gone. A listed namesake comes first. */
static bool find_unseen(struct call *c, const char *name, struct server **ret)
{
    struct servers all;

    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server->state == SERVER_UNSEEN && server->id && text_is(server->name, name))
            *ret = server;
    EACH (server, &all)
        if (server_is_listed(server) && text_is(server->name, name))
            *ret = NULL;
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct manage_args *a = args;

    if (text_is(a->action, "add"))
        return add_resolve(c, a);
    if (!a->server)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s needs `server`." NEXT "server_info with action list shows the names.", a->action);
    if (text_is(a->action, "remove") && !find_unseen(c, a->server, &a->record))
        return false;
    if (a->record) {
        server_target(c, a->record);
        plan_rests_on(c, "server", a->record->uid);
        return true;
    }
    return (a->record = server_resolve(c, a->server, SERVER_BY_RECORD)) != NULL;
}

static bool plan(struct call *c, void *args)
{
    struct manage_args *a = args;

    return text_is(a->action, "add")      ? add_plan(c, a)
           : text_is(a->action, "remove") ? remove_plan(c, a->record)
                                          : destroy_plan(c, a);
}

static bool run(struct call *c, void *args)
{
    struct manage_args *a = args;

    return text_is(a->action, "add")      ? add_run(c, a)
           : text_is(a->action, "remove") ? remove_run(c, a->record)
                                          : destroy_run(c, a);
}

#define ARG(name) FIELD(struct manage_args, name)

/* `add` is red because it widens what a model can reach. */
const struct tool tool_server_manage = {
    .name = "server_manage",
    .summary = "Register an existing Coolify or bare server, take one off the list, or destroy one.",
    .example = "{\"action\":\"remove\",\"server\":\"web-1\"}",
    .actions = (const struct action[]){{"add", TIER_RED, .traits = TOOL_OWN_STATE},
                                       {"remove", TIER_RED, .traits = TOOL_OWN_STATE},
                                       {"destroy", TIER_RED, .traits = TOOL_DESTROYS | TOOL_RUN_VERIFIES},
                                       {0}},
    .hints = &hints_of_destruction,
    PARAMS(struct manage_args, {ARG(action), .required = true, .help = "remove leaves it running."},
           {SERVER_FIELD(struct manage_args)}, {ARG(provider), .choices = provider_names, .help = "For add."},
           {ARG(ip), .syntax = syntax_server_ip, .names = RESOURCE_HOST, .help = "For add."},
           {ARG(name), .syntax = syntax_server_name, .names = RESOURCE_SERVER, .help = "For add."},
           {ARG(skipVerify), .help = "add: no Coolify probe."},
           {ARG(mode), .choices = server_modes, .preset = "coolify", .preset_for = WORDS("add"),
            .help = "For add."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
