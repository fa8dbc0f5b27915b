/* import: plans what a source has found, and takes it in. */
#include "base/system/fs.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"
#include "toolsets/cloud/host_keys.h"
#include "toolsets/cloud/hosts.h"
#include "toolsets/cloud/import/intake.h"
#include "toolsets/cloud/providers/provider.h"

struct import_args {
    const char *source, *folder;
    struct intake in;
};

static bool resolve(struct call *c, void *args)
{
    struct import_args *a = args;

    if (text_is(a->source, "quicklify"))
        a->folder = fs_absolute(c->arena, a->folder ? a->folder : "~/.quicklify", NULL);
    else if (a->folder)
        return fail(c->w, ERR_INVALID_ARGUMENT, "An import from %s takes no folder." NEXT "Leave it out.",
                    a->source);
    target_add(c, RESOURCE_OTHER, NULL, "import")->scope = "cloud";
    return true;
}

static bool gather(struct call *c, struct import_args *a)
{
    a->in = (struct intake){.skipped = new_array(c->arena), .labels = new_object(c->arena)};
    if (!registry_load(c, NULL, &a->in.registered))
        return false;
    return a->folder ? intake_from_quicklify(c, a->folder, &a->in) : intake_from_account(c, a->source, &a->in);
}

static void put_leftovers(struct call *c, const struct intake *in)
{
    put_words(c->result, "alreadyRegistered", &in->known.words);
    put(c->result, "skipped", in->skipped);
}

static const char *backup_name(struct arena *a, const struct old_backup *old)
{
    return arena_printf(a, "%s/%s", old->server, old->backup.id);
}

static bool plan(struct call *c, void *args)
{
    struct import_args *a = args;
    const struct intake *in = &a->in;
    struct words all = {0};

    if (!gather(c, a))
        return false;
    size_t skipped = json_array_size(in->skipped);
    if (!in->servers.count && !in->backups.count) {
        put_leftovers(c, in);
        plan_nothing_to_do(c, "Nothing new to import: %zu registered already, %zu skipped.",
                           in->known.words.count, skipped);
        return true;
    }
    if (a->folder)
        plan_describe(c, "Register %zu server%s and copy %zu backup%s from %s, which stays as it is.",
                      in->servers.count, plural(in->servers.count), in->backups.count,
                      plural(in->backups.count), a->folder);
    else
        plan_describe(
            c, "Register %zu server%s of the %s account, and log in to each to see whether it runs Coolify.",
            in->servers.count, plural(in->servers.count), a->source);
    EACH (server, &in->servers) {
        const char *line = arena_printf(c->arena, "%s %s at %s, mode %s", server->provider, server->id,
                                        server->ip ? server->ip : "no address yet",
                                        server->mode ? server->mode : "to be detected");

        put_text(plan_change(c, "create", "server", server->name), "after", line);
        words_add_all(c->arena, &all, WORDS(server->name, line));
    }
    EACH (old, &in->backups) {
        plan_change(c, "create", "backup", backup_name(c->arena, old));
        words_add(c->arena, &all, backup_name(c->arena, old));
    }
    plan_rests_on(c, "intake", words_join(c->arena, &all, "\n"));
    if (in->servers.count)
        plan_warn(c, "Each server becomes a host that every tool can reach.");
    EACH_ITEM (row, in->skipped)
        plan_warn(c, "Skipped: %s. %s", get_text(row, "what"), get_text(row, "reason"));
    plan_no_undo(c, "server_manage with action remove takes a server off the list again.");
    return true;
}

/* As it will be reached once it is registered. */
static const struct host *future_host(struct call *c, const struct intake *in, struct server server)
{
    registry_inherit(c->arena, &in->registered, &server);
    server.host = server_host(c->arena, c->config, &server);
    host_key_take_over(c->arena, &server);
    return server.host;
}

/* NULL when the server could not be asked. One whose Coolify is stopped is a Coolify server all the same. */
static const char *detect_mode(struct call *c, const struct intake *in, const struct server *server)
{
    const struct host *host = future_host(c, in, *server);
    struct work aside = {c->arena};
    struct output said;

    progress(c, -1, "Looking for Coolify on %s", server->name);
    if (host_run(&aside, host, &(struct command){WORDS("test", "-d", "/data/coolify"), .own_connection = true},
                 &said))
        return said.status == 0 ? "coolify" : "bare";
    if (coolify_health(&aside, NULL, server->ip).running)
        return "coolify";
    note(c,
         "The mode of %s could not be detected, so it is registered as bare. If it runs Coolify, remove it and "
         "import it again once SSH works. %s",
         server->name, aside.failure.message);
    return NULL;
}

static bool take_servers(struct call *c, struct intake *in)
{
    json_t *rows = new_array(c->arena);

    /* A first login pins its host key there. */
    if (!servers_make_folder(c->w, c->config))
        return false;
    EACH (server, &in->servers) {
        json_t *row = push_object(rows);

        put(row, "label", get(in->labels, server->name));
        if (server->mode)
            continue;
        const char *mode = detect_mode(c, in, server);
        put_bool(row, "modeDetected", mode != NULL);
        server->mode = mode ? mode : "bare";
    }
    if (!servers_register(c, &in->servers))
        return false;
    EACH_ITEM (row, rows) {
        json_t *described = push_object(get(c->result, "servers"));

        server_describe(c->arena, &in->servers.items[row_at], described);
        json_object_update(described, row);
    }
    return true;
}

/* One that is damaged, or whose place is taken, is reported, and the others go on. */
static bool take_backup(struct call *c, struct intake *in, struct old_backup *old)
{
    const char *name = backup_name(c->arena, old);

    progress(c, -1, "Checking and copying the backup %s", name);
    if (backup_copy(c->w, &old->backup, backups_folder(c->arena, c->config, old->server)))
        push_text(put_array(c->result, "backups"), name);
    else if (c->w->failure.code == ERR_PRECONDITION_FAILED || c->w->failure.code == ERR_CONFLICT)
        intake_skip(in, arena_printf(c->arena, "backup %s", name), work_clear_error(c->w));
    return !c->w->failure.code;
}

static bool run(struct call *c, void *args)
{
    struct import_args *a = args;
    const json_t *servers = put_array(c->result, "servers"), *backups = put_array(c->result, "backups");
    bool whole = take_servers(c, &a->in);

    EACH (old, &a->in.backups)
        whole = whole && take_backup(c, &a->in, old);
    put_leftovers(c, &a->in);
    if (!whole)
        return fail(c->w, c->w->failure.code,
                    "%s" NEXT "%s What is listed here was imported; the same call takes in the rest.",
                    c->w->failure.message, c->w->failure.hint);
    size_t server_count = json_array_size(servers), backup_count = json_array_size(backups);
    put_bool(c->result, "changed", server_count || backup_count);
    say(c, "Imported %zu server%s and %zu backup%s; %zu skipped.", server_count, plural(server_count),
        backup_count, plural(backup_count), json_array_size(a->in.skipped));
    return true;
}

const struct tool tool_import = {
    .name = "import",
    .summary = "Take over quicklify's servers and backups, or the servers of a cloud account.",
    .example = "{\"source\":\"quicklify\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_SET_UP | TOOL_OWN_STATE,
    PARAMS(struct import_args,
           {FIELD(struct import_args, source), .required = true, .choices = WORDS("quicklify", PROVIDER_NAMES),
            .help = "Where they are now."},
           {FIELD(struct import_args, folder), .operand = true,
            .help = "quicklify's folder, or a file that it exported. Default: ~/.quicklify."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
