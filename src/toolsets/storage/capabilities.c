/* What a host's storage can do, as found and not as assumed. */
#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/shares/shares.h"
#include "toolsets/storage/storage.h"

static struct layout *look(struct call *c, const struct host *host)
{
    struct survey *s = survey_new(c->w, host);

    layout_want(s);
    survey_want_names(s, WORDS("/etc/krb5.conf", "/etc/krb5.keytab", "/etc/nfs.keytab",
                               "/sys/class/infiniband/*", "/sbin/mdadm", "/usr/sbin/mdadm"));
    survey_want(s, "gss daemon", &(struct command){WORDS("gss"), nfs_gss_sh});
    return survey_take(s, 0) ? layout_seen(c->w, host, s, LAYOUT_FILES) : NULL;
}

static struct words kerberos_lacks(struct arena *a, const struct survey *s)
{
    const struct output *daemon = survey_output(s, "gss daemon");
    struct words lacks = {0};

    if (!survey_has(s, "/etc/krb5.conf"))
        words_add(a, &lacks, "/etc/krb5.conf");
    if (!survey_has(s, "/etc/krb5.keytab") && !survey_has(s, "/etc/nfs.keytab"))
        words_add(a, &lacks, "a keytab");
    if (!daemon || daemon->status != 0)
        words_add(a, &lacks, "a gssproxy or rpc.svcgssd that is seen to run");
    return lacks;
}

static bool capabilities_run(struct call *c, void *args)
{
    const struct host *host = ((struct host_args *)args)->host;
    const struct layout *layout = look(c, host);

    if (!layout)
        return false;
    const struct survey *s = layout->survey;
    struct words versions = nfs_versions(c->arena, s);
    json_t *levels = put_array(c->result, "supported_raid_levels");
    bool has_raid = layout->backend != &md_backend || host->root || survey_has(s, "/sbin/mdadm") ||
                    survey_has(s, "/usr/sbin/mdadm");
    for (const struct level *level = layout->backend->levels; has_raid && level->name; level++)
        push_text(levels, level->name);
    if (!has_raid)
        note(c, "mdadm is not installed, so no array can be made.");
    if (!versions.count)
        note(c, "The NFS server is not running, so it offers no version.");
    say(c, "What the storage of %s can do.", host->name);
    put_text(c->result, "backend", layout->backend->name);
    put_words(c->result, "supported_nfs_versions", &versions);
    put_bool(c->result, "rdma_capable", survey_paths(s, "/sys/class/infiniband/*").count);
    put_bool(c->result, "kerberos_capable", !kerberos_lacks(c->arena, s).count);
    put_bool(c->result, "snapshot_capable", false);
    xiraid_put_replies(c, host, WORDS("grpc_auth_settings", "settings_auth_show", "license", "license_show"));
    return true;
}

const struct tool tool_system_get_controller_capabilities = {
    .name = "system_get_controller_capabilities",
    .summary = "Show a host's RAID levels, NFS versions, RDMA, Kerberos and licence.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    HOST_PARAMS,
    .run = capabilities_run,
};

static bool modes_run(struct call *c, void *args)
{
    const struct host *host = ((struct host_args *)args)->host;
    const struct layout *layout = look(c, host);
    struct words in_use = {0}, modes = words_of(c->arena, FLAVOURS);

    if (!layout)
        return false;
    struct words lacks = kerberos_lacks(c->arena, layout->survey);
    EACH (line, &layout->exports)
        EACH (client, &line->clients) {
            struct words flavours = export_flavours(c->arena, &client->options);

            EACH (flavour, &flavours)
                words_add_once(c->arena, &in_use, *flavour);
        }
    if (lacks.count)
        say(c, "Only sys works on %s now. Kerberos lacks %s.", host->name, words_join(c->arena, &lacks, ", "));
    else
        say(c, "Kerberos is set up on %s; auth_validate_kerberos tries it.", host->name);
    put_words(c->result, "supported_modes", &modes);
    put_words(c->result, "modes_in_use", &in_use);
    put_bool(c->result, "kerberos_ready", !lacks.count);
    put_bool(c->result, "ldap_ready", false);
    xiraid_put_replies(c, host, WORDS("current_settings", "settings_auth_show"));
    return true;
}

const struct tool tool_auth_get_supported_modes = {
    .name = "auth_get_supported_modes",
    .summary = "Show NFS security flavours, and whether Kerberos is ready.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    HOST_PARAMS,
    .run = modes_run,
};
