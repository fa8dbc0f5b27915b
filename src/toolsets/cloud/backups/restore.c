/* What a restore does in both modes. */
#include "base/digest.h"
#include "toolsets/cloud/backups/steps.h"
#include "transport/shell/stream.h"

bool restore_resolve(struct call *c, struct restore *r, const char *id)
{
    if (!id)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "backup-restore needs backupId." NEXT "backup-list gives the ids.");
    if (!backup_read(c->w, backups_folder(c->arena, c->config, r->server->name), id, &r->backup))
        return false;
    if (r->backup.is_bare != server_is_bare(r->server))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Backup %s is of a %s server, and %s is in %s mode." NEXT "Use a backup of the same mode.",
                    id, r->backup.is_bare ? "bare" : "Coolify", r->server->name, r->server->mode);
    if (!backup_check(c->w, &r->backup))
        return false;
    if (r->backup.is_bare)
        restore_bare_resolve(c, r);
    else
        restore_coolify_resolve(c, r);
    return true;
}

bool restore_plan(struct call *c, struct restore *r)
{
    const char *origin = get_text(r->backup.manifest, "serverId");

    plan_rests_on(c, "backup", json_canonical(c->arena, r->backup.manifest));
    if (!get(r->backup.manifest, "checksums"))
        plan_warn(c, "This backup has no checksums. Its contents are whole, as far as they tell.");
    if (origin && !text_is(origin, r->server->id))
        plan_warn(
            c, "This backup is of another server of this name (%.60s), whose keys and addresses come with it.",
            origin);
    r->undo = plan_undo(c, "server_backup", "A safety copy is taken first, and plan_undo restores it.");
    plan_undo_awaits(c, "backupId");
    r->saved = plan_save(c);
    put_text(r->undo, "action", "backup-restore");
    put_text(r->undo, "server", r->server->name);
    return (r->backup.is_bare ? restore_bare_plan : restore_coolify_plan)(c, r);
}

bool restore_step(struct call *c, const char *name, bool well)
{
    json_t *row = push_object(put_array(c->result, "steps"));

    put_text(row, "name", name);
    put_text(row, "status", well ? "success" : "failure");
    put_text(row, "error", well ? NULL : c->w->failure.message);
    progress(c, -1, "%s: %s", name, well ? "done" : "failed");
    return well;
}

bool restore_fail_untouched(struct call *c)
{
    struct failure cause = c->w->failure;

    return fail(c->w, cause.code == ERR_OUTCOME_UNKNOWN ? ERR_FAILED : cause.code,
                "Nothing was restored. %s" NEXT "%s", cause.message, cause.hint);
}

bool restore_upload(struct call *c, const struct restore *r, const char *archive)
{
    SCOPED(fd_done) int fd = backup_open(c->w, &r->backup, archive);

    return restore_step(c, "Upload config",
                        fd >= 0 &&
                            stream_to_host(c->w, r->server->host,
                                           &(struct command){WORDS(r->staging), restore_unpack_sh}, "tar", fd));
}

bool restore_take_safety_copy(struct call *c, const struct restore *r)
{
    struct backup copy;
    const char *reason = arena_printf(c->arena, "safety copy before restoring %s", r->backup.id);

    if (!restore_step(c, "Safety copy", backup_take(c, r->server, reason, &copy)))
        return false;
    put_text(c->result, "safetyBackupId", copy.id);
    return plan_undo_supply(c, copy.id);
}

bool restore_run(struct call *c, struct restore *r)
{
    struct work aside = work_for_cleanup(c->w);

    r->name = arena_printf(c->arena, "opsgate_%s", random_hex(c->arena, 6));
    r->staging = arena_printf(c->arena, "/var/tmp/%s", r->name);
    put_text(c->result, "backupId", r->backup.id);
    bool restored = (r->backup.is_bare ? restore_bare_run : restore_coolify_run)(c, r);

    /* Work that may still run needs its files. */
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN ||
        !host_must(&aside, r->server->host,
                   &(struct command){WORDS("rm", "-rf", "--", r->staging), .changes = true}, NULL))
        note(c, "The private folder %s may be left on %s. Remove it when all is well.", r->staging,
             r->server->name);
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN && get(r->undo, "backupId"))
        suggest(c, "Go back to the safety copy.", "server_backup",
                WORDS("action", "backup-restore", "server", r->server->name, "backupId",
                      get_text(r->undo, "backupId")));
    return restored;
}
