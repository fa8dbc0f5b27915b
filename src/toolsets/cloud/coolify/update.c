#include "toolsets/cloud/coolify/update.h"

#include "gate/tool/plan.h"
#include "host/detached.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/version.h"

#define UPDATE_WORK "coolify-update"
#define UPGRADE_ENDED "The upgrade has ended."

/* The installer's URL with another file name. A query stays, since a mirror may need it. */
static const char *beside_installer(struct call *c, const char *name)
{
    const char *url = cloud_installer_url(c->config), *query = url + strcspn(url, "?");
    const char *host = strstr(url, "://") + 3, *slash = memrchr(host, '/', (size_t)(query - host));

    return arena_printf(c->arena, "%.*s/%s%s", (int)((slash ? slash : query) - url), url, name, query);
}

/* The server asks, since it may reach a mirror that this machine does not. */
static bool find_newest(struct call *c, struct coolify_update *update)
{
    const char *url = beside_installer(c, "versions.json");
    const char *way_out = "A mirror needs versions.json and upgrade.sh beside cloud.coolify.installer_url.";
    struct output said;

    if (!host_run(c->w, update->host,
                  &(struct command){WORDS("curl", "-fsSL", "--proto-redir", "=https", "-m", "25", "--url", url),
                                    .limit = MIB},
                  &said))
        return false;
    const json_t *parts = get(json_parse(c->arena, bytes_of(text_after_bom(said.out.data)), NULL), "coolify");
    const char *version = get_text(get(parts, "v4"), "version"),
               *helper = get_text(get(parts, "helper"), "version");

    if (said.status != 0)
        plan_block(c, "%s cannot download %s: %.200s. Check its network. %s", update->host->name, url,
                   text_last_line(c->arena, said.err.data), way_out);
    else if (!coolify_is_release(version))
        plan_block(c, "%s names no version at coolify.v4.version. %s", url, way_out);
    else
        update->version = version;
    update->helper_version = coolify_is_release(helper) ? helper : "latest";
    return true;
}

/* An older Coolify cannot use a database that a newer one has migrated. */
static void refuse_downgrade(struct call *c, const struct coolify_update *update, const char *installed)
{
    const char *tag = update->before.version;

    if (installed && coolify_version_order(update->version, installed) < 0)
        plan_block(c,
                   "The newest stable Coolify is %s, and %s is installed, so this would be a downgrade. Wait "
                   "for a later release.",
                   update->version, installed);
    else if (!installed && tag && !text_is(tag, "latest"))
        plan_block(c,
                   "Coolify's image is tagged %s and tells no version, so %s may be a downgrade. Start Coolify "
                   "if it is stopped, or update it from its dashboard.",
                   tag, update->version);
    else if (!installed)
        plan_warn(c, "The installed version is not known, so it was not compared with %s.", update->version);
}

bool coolify_update_plan(struct call *c, struct coolify_update *update)
{
    const char *url = beside_installer(c, "upgrade.sh"), *installed;
    struct output has_settings;

    if (!coolify_inspect(c->w, update->host, &update->before) ||
        !host_run(c->w, update->host, &(struct command){WORDS("test", "-f", COOLIFY_SOURCE "/.env")},
                  &has_settings))
        return false;
    if (has_settings.status != 0) {
        plan_block(c,
                   "No Coolify is seen in " COOLIFY_SOURCE " on %s, and an update does not install one. Check "
                   "the server's mode, and that the login has root's rights.",
                   update->host->name);
        return true;
    }
    if (!coolify_installed_release(c->w, update->host, &update->before, &installed) || !find_newest(c, update))
        return false;
    json_t *change = plan_change(c, "modify", "coolify", update->host->name);
    put_text_or_null(change, "before", installed ? installed : update->before.version);
    put_text_or_null(change, "after", update->version);
    plan_rests_on(c, "updater", url);
    plan_rests_on(c, "version", get_text(change, "before"));
    plan_rests_on(c, "new version", update->version);
    plan_reaches_anything(c);
    plan_warn(c,
              "%s is downloaded and run as root. It replaces Coolify's own containers, and the new version "
              "migrates Coolify's database. No backup is taken: server_backup does that.",
              url);
    if (update->version)
        refuse_downgrade(c, update, installed);
    return true;
}

static void show_line(void *context, const char *line)
{
    progress(context, -1, "%.200s", line);
}

static const char *describe_versions(struct arena *a, const struct coolify_install *before,
                                     const struct coolify_install *after)
{
    if (text_is(before->version, after->version))
        return arena_printf(a, "Coolify is still at %s, with %s image.", after->version,
                            text_is(before->image_id, after->image_id) ? "the same" : "a new");
    return arena_printf(a, "Coolify went from %s to %s.", before->version ? before->version : "no container",
                        after->version);
}

/* The updater reports its last step even when the containers did not start. NULL when all is as planned. */
static const char *shortfall(struct arena *a, const struct coolify_update *update,
                             const struct coolify_install *after, bool ended)
{
    if (!after->version)
        return "there is no container coolify";
    if (!ended && text_is(after->started_at, update->before.started_at) &&
        text_is(after->version, update->before.version))
        return "left Coolify as it was";
    if (!text_is(after->version, update->version))
        return arena_printf(a, "%s runs, and not %s", after->version, update->version);
    return NULL;
}

bool coolify_update_run(struct call *c, const struct coolify_update *update, const char **ret_summary)
{
    const char *name = update->host->name;
    const char *hint = arena_printf(c->arena, "Read %s and the newest " COOLIFY_SOURCE "/upgrade-*.log there.",
                                    detached_log(c->arena, UPDATE_WORK));
    struct coolify_install after;
    struct output said;

    put_text_or_null(c->result, "previousVersion", update->before.version);
    if (!detached_run(
            c->w, update->host,
            &(struct detached){
                UPDATE_WORK, WORDS(beside_installer(c, "upgrade.sh"), update->version, update->helper_version),
                coolify_upgrade_sh, coolify_setting_ms(c->config, "update_timeout", 2700000), show_line, c},
            &said))
        return false;
    const char *last_line = text_last_line(c->arena, said.out.data);
    if (said.status != 0)
        return fail(c->w, ERR_FAILED, "Coolify's updater failed on %s with status %d: %.500s" NEXT "%s", name,
                    said.status, last_line, hint);
    if (!coolify_inspect(c->w, update->host, &after))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The updater has ended, but its effect could not be checked. %s" NEXT
                    "server_info with action health shows whether Coolify is up.",
                    c->w->failure.message);
    put_text_or_null(c->result, "version", after.version);
    const char *wrong = shortfall(c->arena, update, &after, text_is(last_line, UPGRADE_ENDED));
    if (wrong)
        return fail(c->w, ERR_FAILED, "The updater reported success on %s, but %s." NEXT "%s", name, wrong,
                    hint);
    *ret_summary = describe_versions(c->arena, &update->before, &after);
    return true;
}
