/* Each path of the archive is replaced whole, under the armed revert. sshd and ufw reload at once, as proof. */
#include "base/formats/path.h"
#include "toolsets/cloud/backups/steps.h"
#include "host/revert/revert.h"

#define APPLY_MS 300000

static const char reload_sshd[] =
    "if systemctl -q is-active ssh.socket; then systemctl daemon-reload && systemctl restart ssh.socket "
    "ssh.service\n"
    "else systemctl reload-or-restart ssh.service 2>/dev/null || systemctl reload-or-restart sshd.service; fi";

/* `ufw reload` would leave the rules loaded when the files say that it is off. */
static const char reload_ufw[] =
    "if ! command -v ufw >/dev/null; then :; elif grep -qi '^ENABLED=yes' /etc/ufw/ufw.conf; then ufw reload\n"
    "else ufw disable; fi";

/* Every copy is made before the first is put in place, so that a full disk changes nothing. */
static const char replace_script[] =
    "set -e; new=$1/new suffix=${1##*/}; shift\n"
    "trap 'for path; do rm -rf \"$path.$suffix\"; done' EXIT\n"
    "there() { [ -e \"$1\" ] || [ -h \"$1\" ]; }\n"
    "for path; do\n"
    "  there \"$new$path\" || continue\n"
    "  mkdir -p \"${path%/*}\"; cp -dR --preserve=mode,ownership,timestamps \"$new$path\" \"$path.$suffix\"\n"
    "done\n"
    "for path; do\n"
    "  [ -f \"$path\" ] && [ -f \"$path.$suffix\" ] || rm -rf \"$path\"\n"
    "  there \"$new$path\" || continue\n"
    "  mv -fT \"$path.$suffix\" \"$path\"; diff -rq --no-dereference \"$new$path\" \"$path\" >&2\n"
    "done\n";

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
    EACH (path, paths)
        if (path_within(*path, folder))
            return true;
    return false;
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
    static const char script[] = "for path; do [ -e \"$path\" ] || [ -h \"$path\" ] || echo \"$path\"; done";
    struct output said;

    if (!host_must(c->w, r->server->host, &(struct command){words_argv(c->arena, &r->parts), script}, &said))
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

/* Every reload is tried, and any failure is the whole's. */
static const char *reloads(struct arena *a, const struct words *paths)
{
    return arena_printf(a, "failed=0\n{ %s; } || failed=1\n{ %s; } || failed=1\nexit $failed",
                        touches(paths, "/etc/ssh") ? reload_sshd : ":",
                        touches(paths, "/etc/ufw") ? reload_ufw : ":");
}

/* The revert removes no folder, so what is absent now is left to its shell text. */
static bool arm(struct call *c, const struct restore *r, struct revert *ret)
{
    struct arena *a = c->arena;
    struct words absent = get_words(a, r->saved, "created"), present = {0};

    EACH (path, &r->parts)
        if (!words_have(&absent, *path))
            words_add(a, &present, *path);
    const char *then =
        arena_printf(a, "rm -rf -- %s\n%s", shell_line(a, words_argv(a, &absent)), reloads(a, &r->parts));
    return revert_arm(c->w, r->server->host, &(struct revert_plan){words_argv(a, &present), then}, ret);
}

static bool must(struct call *c, const struct restore *r, const char *what, struct command command)
{
    command.name = what;
    command.changes = true;
    command.timeout_ms = APPLY_MS;
    return host_must(c->w, r->server->host, &command, NULL);
}

static bool apply(struct call *c, const struct restore *r)
{
    struct words argv = words_of(c->arena, WORDS(r->staging));

    words_add_all(c->arena, &argv, words_argv(c->arena, &r->parts));
    return must(c, r, "Copying the files", (struct command){words_argv(c->arena, &argv), replace_script}) &&
           (!touches(&r->parts, "/etc/ssh") || must(c, r, "sshd -t", (struct command){WORDS("sshd", "-t")})) &&
           must(c, r, "Reloading sshd and ufw",
                (struct command){WORDS("sh", "-c", reloads(c->arena, &r->parts))});
}

bool restore_bare_run(struct call *c, struct restore *r)
{
    const struct host *host = r->server->host;
    struct revert revert;

    if (!restore_upload(c, r, BACKUP_BARE_CONFIG) || !restore_take_safety_copy(c, r) || !arm(c, r, &revert))
        return restore_fail_untouched(c);
    if (!restore_step(c, "Restore config", apply(c, r))) {
        if (revert_now(c->w, host, &revert))
            return fail(c->w, ERR_FAILED,
                        "All was put back as it was. %s" NEXT "Use another backup, or remove that cause.",
                        c->w->failure.message);
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The restore failed, and its revert was not seen to work. %s" NEXT
                    "The server reverts by itself within %" PRId64 " s. Check it then.",
                    c->w->failure.message, host->revert_ms / 1000);
    }
    if (!restore_step(c, "New login", revert_confirm(c->w, host, host, &revert)))
        return false;
    say(c, "Restored %s on %s from backup %s. A new login got in.", words_join(c->arena, &r->parts, ", "),
        r->server->name, r->backup.id);
    put_text(c->result, "hint",
             "Only sshd and ufw were reloaded. nginx and fail2ban read their files when restarted.");
    suggest(c, "See how safe the restored settings are.", "server_secure",
            WORDS("action", "secure-audit", "server", r->server->name));
    return true;
}
