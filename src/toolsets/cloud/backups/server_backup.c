#include "toolsets/cloud/backups/snapshots.h"
#include "toolsets/cloud/backups/steps.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/targets.h"

struct backup_args {
    const char *action, *server, *backupId, *snapshotId;
    int64_t offset;
    struct restore restore; /* its `server` serves every action */
};

/* Backups outlive their server. */
static const struct server *former_server(struct call *c, const char *name)
{
    struct work aside = {c->arena};
    struct servers all;

    if (c->w->failure.code != ERR_NOT_FOUND || !servers_load(&aside, c->config, c->store, &all))
        return NULL;
    EACH (server, &all)
        if (text_is(server->name, name)) {
            work_clear_error(c->w);
            json_object_del(c->result, "available_servers");
            server_target(c, server);
            put_text(c->result, "server", name);
            return server;
        }
    return NULL;
}

static bool resolve(struct call *c, void *args)
{
    struct backup_args *a = args;
    bool restores = text_is(a->action, "backup-restore"),
         logs_in = restores || text_is(a->action, "backup-create");
    const struct server *server = server_resolve(c, a->server, logs_in ? SERVER_BY_SSH : SERVER_BY_RECORD);

    if (!server && text_is(a->action, "backup-list"))
        server = former_server(c, a->server);
    if (!(a->restore.server = server))
        return false;
    return !restores || restore_resolve(c, &a->restore, a->backupId);
}

static void describe(struct call *c, const char *folder, const char *id, json_t *row)
{
    struct backup backup;
    int64_t bytes = 0;

    put_text(row, "backupId", id);
    if (!backup_read(c->w, folder, id, &backup)) {
        put_text(row, "status", "corrupt/unreadable");
        put_text(row, "error", work_clear_error(c->w));
        return;
    }
    put_members(row, backup.manifest, WORDS("timestamp", "coolifyVersion", "files", "reason"));
    put_text(row, "mode", backup.is_bare ? "bare" : "coolify");
    EACH_MEMBER (name, sums, get(backup.manifest, "checksums"))
        bytes += get_int(sums, "size");
    if (bytes)
        put_int(row, "sizeBytes", bytes);
}

static bool list(struct call *c, const struct server *server, int64_t offset)
{
    const char *folder = backups_folder(c->arena, c->config, server->name);
    json_t *rows = new_array(c->arena);
    struct words ids;

    if (!backup_ids(c->w, folder, &ids))
        return false;
    EACH (id, &ids)
        describe(c, folder, *id, push_object(rows));
    say(c, "%s has %zu backup%s on this machine.", server->name, ids.count, plural(ids.count));
    put_int(c->result, "backupCount", (int64_t)ids.count);
    if (!ids.count && server_is_listed(server))
        suggest(c, "Make the first one.", "server_backup",
                WORDS("action", "backup-create", "server", server->name));
    result_page(c, "backups", rows, offset, 0);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct backup_args *a = args;
    const struct server *server = a->restore.server;

    if (text_is(a->action, "backup-create"))
        return backup_create_plan(c, server);
    if (text_is(a->action, "backup-restore"))
        return restore_plan(c, &a->restore);
    if (text_is(a->action, "snapshot-create"))
        return snapshot_create_plan(c, server);
    return snapshot_delete_plan(c, server, a->snapshotId);
}

static bool run(struct call *c, void *args)
{
    struct backup_args *a = args;
    const struct server *server = a->restore.server;

    if (text_is(a->action, "backup-create"))
        return backup_create_run(c, server);
    if (text_is(a->action, "backup-list"))
        return list(c, server, a->offset);
    if (text_is(a->action, "backup-restore"))
        return restore_run(c, &a->restore);
    if (text_is(a->action, "snapshot-create"))
        return snapshot_create_run(c, server);
    if (text_is(a->action, "snapshot-list"))
        return snapshot_list_run(c, server, a->offset);
    return snapshot_delete_run(c, server, a->snapshotId);
}

const struct tool tool_server_backup = {
    .name = "server_backup",
    .summary = "Back up to this machine and restore: Coolify's database and config, or a bare server's system "
               "files. Provider snapshots (billed) hold the whole disk.",
    .example = "{\"action\":\"backup-list\",\"server\":\"web-1\"}",
    .traits = TOOL_RUN_VERIFIES,
    .hints = &hints_of_destruction,
    .actions = (const struct action[]){{"backup-create", TIER_YELLOW, .traits = TOOL_JOB | TOOL_CANCELLABLE},
                                       {"backup-list", TIER_GREEN},
                                       {"backup-restore", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {"snapshot-create", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {"snapshot-list", TIER_GREEN},
                                       {"snapshot-delete", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {0}},
    PARAMS(struct backup_args, {FIELD(struct backup_args, action), .required = true, .help = "What to do."},
           {SERVER_FIELD(struct backup_args)},
           {FIELD(struct backup_args, backupId), .syntax = syntax_backup_id, .help = "To restore."},
           {FIELD(struct backup_args, snapshotId), .help = "To delete."}, {OFFSET_FIELD(struct backup_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
