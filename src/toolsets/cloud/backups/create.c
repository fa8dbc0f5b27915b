#include "base/clock.h"
#include "toolsets/cloud/backups/steps.h"
#include "toolsets/cloud/coolify/version.h"
#include "transport/shell/stream.h"

static const char *holds(struct arena *a, const struct server *server)
{
    struct words paths = words_of(a, backup_bare_paths);

    if (server_is_bare(server))
        return arena_printf(a, "/%s, where present; no applications, data or host keys",
                            words_join(a, &paths, ", /"));
    return "Coolify's own database, .env and compose files; not the volumes and databases of its applications";
}

static bool download(struct work *w, const struct host *host, const struct backup *draft, const char *name,
                     const struct command *command)
{
    SCOPED(fd_done) int fd = backup_add_file(w, draft, name);

    return fd >= 0 && stream_from_host(w, host, command, text_is(name, BACKUP_DUMP) ? "pg_dump" : "tar", fd);
}

static bool download_files(struct work *w, const struct host *host, const struct backup *draft)
{
    struct words argv = words_of(w->arena, WORDS(draft->is_bare ? "/" : COOLIFY_SOURCE));

    words_add_all(w->arena, &argv, draft->is_bare ? backup_bare_paths : backup_coolify_files);
    return download(w, host, draft, draft->is_bare ? BACKUP_BARE_CONFIG : BACKUP_COOLIFY_CONFIG,
                    &(struct command){words_argv(w->arena, &argv), backup_pack_sh});
}

static bool download_database(struct call *c, const struct host *host, const struct backup *draft)
{
    struct coolify_install install;
    const char *release;

    if (!coolify_inspect(c->w, host, &install))
        return false;
    if (!install.database_running)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Coolify's database, the container coolify-db, is not running on %s." NEXT
                    "Start it. If this server has no Coolify, remove it and add it with mode bare.",
                    host->name);
    if (!coolify_installed_release(c->w, host, &install, &release))
        return false;
    put_text(draft->manifest, "coolifyVersion",
             release           ? release
             : install.version ? install.version
                               : "unknown");
    progress(c, -1, "Dumping Coolify's database on %s", host->name);
    return download(c->w, host, draft, BACKUP_DUMP, &(struct command){.script = backup_dump_sh});
}

/* 2026-02-28_09-15-00-123 */
static const char *new_id(struct arena *a)
{
    char *id = text_swap(a, text_swap(a, clock_iso(a, clock_now_ms()), "T", '_'), ":.", '-');

    id[strlen(id) - 1] = '\0';
    return id;
}

bool backup_take(struct call *c, const struct server *server, const char *reason, struct backup *ret)
{
    SCOPED(backup_draft_done) struct backup draft = {0};
    const char *folder = backups_folder(c->arena, c->config, server->name);

    backups_drop_drafts(c->arena, folder);
    if (!backup_begin(c->w, folder, new_id(c->arena), server_is_bare(server), &draft))
        return false;
    put_text(draft.manifest, "serverName", server->name);
    put_text(draft.manifest, "provider", server->provider);
    put_text(draft.manifest, "serverId", server->id);
    put_text(draft.manifest, "timestamp", draft.id);
    put_text(draft.manifest, "coolifyVersion", "n/a");
    put_text(draft.manifest, "createdBy", "opsgate " OPSGATE_VERSION);
    put_text(draft.manifest, "reason", reason);
    if ((!draft.is_bare && !download_database(c, server->host, &draft)) ||
        !download_files(c->w, server->host, &draft))
        return false;
    if (!backup_finish(c->w, &draft))
        return fail(c->w, c->w->failure.code,
                    "No backup was made. %s" NEXT "Remove that cause, then try again.", c->w->failure.message);
    *ret = draft;
    return true;
}

bool backup_create_plan(struct call *c, const struct server *server)
{
    const char *folder = backups_folder(c->arena, c->config, server->name);

    plan_describe(c, "Copy from %s to this machine: %s.", server->name, holds(c->arena, server));
    plan_change(c, "create", "backup", folder);
    plan_no_undo(c, "It changes nothing on the server. Delete the backup's folder to be rid of it.");
    return true;
}

bool backup_create_run(struct call *c, const struct server *server)
{
    struct backup backup;

    if (!backup_take(c, server, NULL, &backup))
        return false;
    say(c, "Made and checked backup %s of %s. It holds %s.", backup.id, server->name, holds(c->arena, server));
    put_text(c->result, "backupId", backup.id);
    put_text(c->result, "backupPath", backup.folder);
    put(c->result, "manifest", backup.manifest);
    note(c, "It is not encrypted and may hold secrets. Only this account can read it.");
    suggest(c, "See all backups.", "server_backup", WORDS("action", "backup-list", "server", server->name));
    return true;
}
