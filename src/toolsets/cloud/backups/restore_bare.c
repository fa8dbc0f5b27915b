/* Each path of the archive is replaced whole, under the armed revert. sshd and ufw reload at once, as proof. */
#include "base/formats/path.h"
#include "host/revert/guard.h"
#include "toolsets/cloud/backups/steps.h"

/* An undo also removes what the restore had created. */
static struct words paths_of(struct call *c, const struct restore *r)
{
    struct words paths = get_words(c->arena, c->restore, "created");

    for (const char *const *root = backup_bare_paths; *root; root++)
        EACH (member, &r->backup.members)
            if (path_within(*member, *root)) {
                words_add_once(c->arena, &paths, arena_printf(c->arena, "/%s", *root));
                break;
            }
    return paths;
}

static bool touches(const struct words *paths, const char *folder)
{
    return ANY(path, paths, path_within(*path, folder));
}

void restore_bare_resolve(struct call *c, const struct restore *r)
{
    static const char *const services[][2] = {{"/etc/ssh", "ssh"},     {"/etc/ssh", "sshd"},
                                              {"/etc/ufw", "ufw"},     {"/etc/fail2ban", "fail2ban"},
                                              {"/etc/nginx", "nginx"}, {"/etc/crontab", "cron"}};
    struct words paths = paths_of(c, r);

    EACH (path, &paths)
        target_add(c, RESOURCE_PATH, r->server->host, *path)->takes_down = true;
    for (size_t i = 0; i < COUNT(services); i++)
        if (touches(&paths, services[i][0]))
            target_add(c, RESOURCE_SERVICE, r->server->host, services[i][1])->affected_only = true;
}

static bool find_absent(struct call *c, const struct restore *r, struct words *ret)
{
    struct output said;

    if (!host_must(c->w, r->server->host, &(struct command){words_argv(c->arena, &r->parts), paths_absent_sh},
                   &said))
        return false;
    *ret = text_split(c->arena, said.out.data, "\n");
    return true;
}

bool restore_bare_plan(struct call *c, struct restore *r)
{
    struct words absent, removed = get_words(c->arena, c->restore, "created");

    r->parts = paths_of(c, r);
    if (!find_absent(c, r, &absent))
        return false;
    put_words(r->saved, "created", &absent);
    plan_rests_on(c, "absent", words_join(c->arena, &absent, " "));
    plan_describe(c, "Put the system files of %s back as backup %s has them.", r->server->name, r->backup.id);
    EACH (path, &r->parts)
        plan_change(c,
                    words_have(&removed, *path)  ? "delete"
                    : words_have(&absent, *path) ? "create"
                                                 : "modify",
                    "path", *path);
    plan_warn(c, "Folders are replaced whole: files added to them since the backup are removed.");
    if (touches(&r->parts, "/etc/ssh") || touches(&r->parts, "/etc/ufw"))
        plan_warn(
            c, "sshd and ufw take the backup's settings at once, which may be laxer than today's. All is put "
               "back unless a new SSH login gets in at today's port.");
    return true;
}

/* The scripts that make the host take the files, also after a revert. */
static struct words reloads(struct arena *a, const struct words *paths)
{
    struct words lines = {0};

    if (touches(paths, "/etc/ssh"))
        words_add(a, &lines, sshd_restart_sh);
    if (touches(paths, "/etc/ufw"))
        words_add(a, &lines, ufw_reload_sh);
    return lines;
}

static bool apply(struct call *c, const struct restore *r, struct guard *guard)
{
    struct words argv = words_of(c->arena, WORDS(r->staging));

    words_extend(c->arena, &argv, &r->parts);
    if (!guard_step(
            c->w, guard,
            (struct command){words_argv(c->arena, &argv), restore_replace_sh, .name = "Copying the files"}) ||
        (touches(&r->parts, "/etc/ssh") &&
         !guard_step(c->w, guard, (struct command){WORDS("sshd", "-t"), .name = "sshd -t"})))
        return false;
    return ALL(script, &guard->then,
               guard_step(c->w, guard, (struct command){.script = *script, .name = "Reloading sshd and ufw"}));
}

bool restore_bare_run(struct call *c, struct restore *r)
{
    const struct host *host = r->server->host;
    struct guard guard = {host, r->parts, reloads(c->arena, &r->parts),
                          .reverted = "All was put back as it was."};

    if (!restore_upload(c, r, BACKUP_BARE_CONFIG) || !restore_take_safety_copy(c, r) ||
        !guard_arm(c->w, &guard))
        return restore_fail_untouched(c);
    if (!restore_step(c, "Restore config", apply(c, r, &guard)))
        return guard_settle(c, &guard, false, host);
    if (!restore_step(c, "New login", guard_settle(c, &guard, true, host)))
        return false;
    say(c, "Restored %s on %s from backup %s. A new login got in.", words_join(c->arena, &r->parts, ", "),
        r->server->name, r->backup.id);
    put_text(c->result, "hint",
             "Only sshd and ufw were reloaded. nginx and fail2ban read their files when restarted.");
    suggest(c, "See how safe the restored settings are.", "server_secure",
            WORDS("action", "secure-audit", "server", r->server->name));
    return true;
}
