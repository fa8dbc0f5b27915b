/*
 * The dump is loaded into a database of its own while Coolify still runs. Only then does one piece of detached
 * work stop Coolify, swap the databases and the files, and start it; whatever fails there, it swaps them back.
 */
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/detached.h"
#include "toolsets/cloud/backups/steps.h"
#include "toolsets/cloud/coolify/login.h"
#include "toolsets/cloud/coolify/version.h"
#include "transport/shell/stream.h"

#define SWAP_MS 1200000
#define LOAD_SILENCE_MS 3600000
#define CUSTOM_FILE "docker-compose.custom.yml"

static const char *const swap_steps[] = {"Stop Coolify", "Restore database", "Restore config", "Start Coolify"};

void restore_coolify_resolve(struct call *c, struct restore *r)
{
    for (const char *const *file = backup_coolify_files; *file; file++)
        target_add(c, RESOURCE_PATH, r->server->host, path_join(c->arena, COOLIFY_SOURCE, *file));
    r->may_authorize =
        !target_is_protected(c, &(struct target){RESOURCE_PATH, r->server->host, COOLIFY_AUTHORIZED_KEYS});
    if (r->may_authorize)
        target_add(c, RESOURCE_PATH, r->server->host, COOLIFY_AUTHORIZED_KEYS);
}

/* True when they are known to be the same. */
static bool compare_versions(struct call *c, const struct restore *r, const char *now)
{
    const char *then = get_text(r->backup.manifest, "coolifyVersion");

    if (!coolify_is_release(then) || !now) {
        plan_warn(c,
                  "The versions cannot be compared: the backup says %.40s, and %s is installed, which stays.",
                  then && *then ? then : "nothing", now ? now : r->version);
        return false;
    }
    int order = coolify_version_order(then, now);
    if (order > 0)
        plan_block(c,
                   "The backup is of Coolify %.40s, whose database the installed %s cannot use. Run "
                   "server_maintain's update first.",
                   then, now);
    if (order < 0)
        plan_warn(
            c,
            "The backup is of Coolify %.40s. The installed %s stays, with its compose files, and migrates "
            "the database when it starts.",
            then, now);
    return order == 0;
}

/* The postgres-upgrade file describes the volume, which stays. Only our backups prove a custom file absent. */
static struct words files_to_restore(struct arena *a, const struct backup *backup, bool same_version)
{
    struct words files = words_of(a, WORDS(".env"));

    EACH (name, &backup->members)
        if (same_version && text_in(*name, WORDS("docker-compose.yml", "docker-compose.prod.yml")))
            words_add_once(a, &files, *name);
    if (words_have(&backup->members, CUSTOM_FILE) || get(backup->manifest, "createdBy"))
        words_add(a, &files, CUSTOM_FILE);
    return files;
}

bool restore_coolify_plan(struct call *c, struct restore *r)
{
    struct coolify_install install;
    const char *release;

    if (!coolify_inspect(c->w, r->server->host, &install) ||
        !coolify_installed_release(c->w, r->server->host, &install, &release))
        return false;
    plan_describe(c, "Put Coolify on %s back to backup %s.", r->server->name, r->backup.id);
    if (!(r->version = install.version)) {
        plan_block(c, "%s has no container coolify. Install Coolify there first.", r->server->name);
        return true;
    }
    plan_rests_on(c, "version", r->version);
    r->parts = files_to_restore(c->arena, &r->backup, compare_versions(c, r, release));
    plan_change(c, "modify", "database", "coolify");
    EACH (name, &r->parts)
        if (words_have(&r->backup.members, *name))
            plan_change(c, "modify", "file", path_join(c->arena, COOLIFY_SOURCE, *name));
        else
            put_text(plan_change(c, "delete", "file", path_join(c->arena, COOLIFY_SOURCE, *name)), "if",
                     "present");
    plan_warn(c,
              "Coolify forgets all since the backup, and its dashboard is down while it restarts. Applications "
              "and their data are not restored.");
    plan_warn(c,
              "The backup holds the key with which Coolify logs in to this server. If " COOLIFY_AUTHORIZED_KEYS
              " lacks it, as after a rebuild, %s.",
              r->may_authorize ? "it is added there"
                               : "Coolify cannot deploy here, since that file is protected and stays as it is");
    return true;
}

static bool start_database(struct call *c, const struct restore *r)
{
    return host_must(c->w, r->server->host,
                     &(struct command){.script = database_start_sh, .timeout_ms = 300000, .changes = true},
                     NULL);
}

static bool load_dump(struct call *c, const struct restore *r)
{
    SCOPED(fd_done) int fd = backup_open(c->w, &r->backup, BACKUP_DUMP);

    return fd >= 0 &&
           stream_to_host(c->w, r->server->host,
                          &(struct command){WORDS(r->name), coolify_load_sh, .timeout_ms = LOAD_SILENCE_MS},
                          "Loading the dump", fd);
}

static bool run_swap(struct work *w, const struct restore *r, const char *way, struct output *ret)
{
    struct words argv = words_of(w->arena, WORDS(way, r->name, r->staging, r->version));

    words_extend(w->arena, &argv, &r->parts);
    return detached_run(
        w, r->server->host,
        &(struct detached){"coolify-restore", words_argv(w->arena, &argv), coolify_swap_sh, SWAP_MS}, ret);
}

static bool fail_after_going_back(struct call *c, const struct restore *r, bool is_back)
{
    const char *cause = c->w->failure.message;

    if (!is_back)
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The restore failed, and putting the earlier state back did not fully work. %s" NEXT
                    "Look at Coolify with server_logs. The safety copy holds the earlier state.",
                    cause);
    work_clear_error(c->w);
    bool healthy = coolify_await_health(c, r->server->host);
    return fail(c->w, ERR_FAILED,
                "The earlier database and files were put back, and Coolify is %s. %s" NEXT
                "Use another backup, or remove that cause.",
                healthy ? "healthy" : "not healthy with them", cause);
}

static bool swap_in(struct call *c, const struct restore *r)
{
    struct output said;

    if (!run_swap(c->w, r, "forth", &said))
        return false;
    bool is_back = said.status >= 10 && said.status < 14, is_stuck = said.status >= 20 && said.status < 24;
    size_t done = said.status == 0 ? COUNT(swap_steps) : is_back || is_stuck ? (size_t)said.status % 10 : 0;

    for (size_t i = 0; i < done; i++)
        restore_step(c, swap_steps[i], true);
    if (done == COUNT(swap_steps))
        return true;
    work_fail(c->w, ERR_FAILED, NULL, "%s failed: %.500s" NEXT "Remove that cause.", swap_steps[done],
              text_last_line(c->arena, said.out.data));
    restore_step(c, swap_steps[done], false);
    return fail_after_going_back(c, r, is_back);
}

static bool prove_health(struct call *c, const struct restore *r)
{
    struct work aside = work_for_cleanup(c->w);
    struct output said;

    return restore_step(c, "Health check", coolify_await_health(c, r->server->host)) ||
           fail_after_going_back(c, r, run_swap(&aside, r, "back", &said) && said.status == 0);
}

static void drop_spare_database(struct call *c, const struct restore *r)
{
    struct work aside = work_for_cleanup(c->w);

    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN ||
        !host_must(&aside, r->server->host,
                   &(struct command){WORDS(r->name), database_drop_sh, .timeout_ms = 120000, .changes = true},
                   NULL))
        note(c, "The spare database %s may be left in coolify-db. Drop it when all is well.", r->name);
}

/* The restore stands without this login, and going back would not mend it. */
static void conclude(struct call *c, const struct restore *r)
{
    const char *done = arena_printf(c->arena, "Restored backup %s on %s. Coolify %s", r->backup.id,
                                    r->server->name, r->version);
    bool added, logs_in = coolify_ensure_login(c->w, r->server->host, r->may_authorize, &added);

    put_bool(c->result, "ownKeyAuthorized", logs_in);
    if (added)
        note(c, "Coolify's restored SSH key was added to " COOLIFY_AUTHORIZED_KEYS ".");
    if (logs_in) {
        say(c, "%s is healthy.", done);
        return;
    }
    say(c,
        "%s runs, but its SSH key is not authorized on its own host as far as could be seen, so it cannot "
        "deploy there.",
        done);
    note(c, "%s %s", c->w->failure.message, c->w->failure.hint);
    work_clear_error(c->w);
}

bool restore_coolify_run(struct call *c, struct restore *r)
{
    if (!restore_upload(c, r, BACKUP_COOLIFY_CONFIG) ||
        !restore_step(c, "Start database", start_database(c, r)))
        return restore_fail_untouched(c);
    bool restored = restore_step(c, "Load dump", load_dump(c, r)) && restore_take_safety_copy(c, r)
                        ? swap_in(c, r) && prove_health(c, r)
                        : restore_fail_untouched(c);

    drop_spare_database(c, r);
    if (restored)
        conclude(c, r);
    return restored;
}
