#include "toolsets/cloud/hosts.h"

#include "base/formats/path.h"
#include "gate/tool/registry.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/providers/provider.h"

const char *const cloud_groups[] = {"cloud", PROVIDER_NAMES, NULL};

/* Not the address, which providers hand on to the next customer; but a manual server has nothing else. */
const char *server_pin_name(struct arena *a, const struct server *server)
{
    if (server_is_manual(server))
        return arena_printf(a, "manual-%s", server->ip ? server->ip : server->id);
    return arena_printf(a, "%s-%s", server->provider, text_swap(a, server->id, "/ ", '_'));
}

static struct host *named_host(struct arena *a, const struct config *config, const struct server *server)
{
    struct host *host = NEW(a, struct host);

    host->name = server->name;
    host->groups = get_words(a, cloud_setting(config, "ssh"), "groups");
    words_add_all(a, &host->groups, WORDS("cloud", server->provider));
    words_add_all(a, &host->aliases, WORDS(server->ip));
    words_add(a, &host->aliases, server->id ? server->id : server->name);
    return host;
}

const struct host *server_host(struct arena *a, const struct config *config, const struct server *server)
{
    const json_t *ssh = cloud_setting(config, "ssh");
    const char *user = get(ssh, "user") ? get_text(ssh, "user") : "root";

    if (!server->ip || !server->id)
        return NULL;
    struct host *host = named_host(a, config, server);
    host->ssh = arena_printf(a, "%s@%s", user, server->ip);
    host->port = server->ssh_port ? server->ssh_port : (int)get_int(ssh, "port");
    host->identity = get(ssh, "identity") ? get_text(ssh, "identity") : server->ssh_key;
    host->ssh_config = get_text(ssh, "ssh_config");
    host->pinned_as = server_pin_name(a, server);
    host->known_hosts = path_join(a, servers_folder(a, config), arena_printf(a, "%s.hostkey", host->pinned_as));
    host->sudo = get(ssh, "sudo") ? get_bool(ssh, "sudo") : !text_is(user, "root");
    host->revert_ms = get(ssh, "revert_after") ? get_int(ssh, "revert_after") : USUAL_REVERT_MS;
    return host;
}

const struct host *server_carrier(struct arena *a, const struct config *config, const struct server *server)
{
    return server->host ? server->host : named_host(a, config, server);
}

bool cloud_has_servers(const struct config *config)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct servers all;

    /* Another gate may add one at any time. With records that cannot be read the tools are on, and say why. */
    if (store_postgres_settings(config) ||
        !servers_load_if_any(&(struct work){&scratch}, config, store_new(&scratch, config), &all))
        return true;
    return ANY(server, &all, server_is_listed(server));
}

/* Of former servers too, or a rule that names one would keep opsgate from starting once it is destroyed. */
void cloud_host_names(struct arena *a, const struct config *config, struct words *names)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct words groups = get_words(a, cloud_setting(config, "ssh"), "groups");
    struct servers all;

    words_extend(a, names, &groups);
    servers_load_if_any(&(struct work){a}, config, store_new(&scratch, config), &all);
    EACH (server, &all) {
        words_add(a, names, server->name);
        words_extend(a, names, &server_carrier(a, config, server)->aliases);
    }
}

/* Not pending ones: a server that is still booting is no fault to report. */
bool cloud_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts)
{
    struct servers all;

    (void)ask;
    if (!servers_load_if_any(w, &gate->config, gate->store, &all))
        return false;
    EACH (server, &all)
        if (server->state == SERVER_READY && server->host)
            *PUSH(w->arena, hosts) = *server->host;
    return true;
}

bool cloud_find_host(struct call *c, const char *name, const struct host **ret)
{
    struct servers all;

    if (!servers_load_if_any(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server_is_listed(server) && server->host &&
            (strcasecmp(server->name, name) == 0 || (!*ret && text_is(server->ip, name))))
            *ret = server->host;
    return true;
}
