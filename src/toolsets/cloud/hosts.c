#include "toolsets/cloud/hosts.h"

#include "base/path.h"
#include "gate/inventory.h"
#include "gate/protect.h"
#include "toolsets/cloud/cloud.h"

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
    words_add_all(a, &host->aliases, WORDS(server->id));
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
    host->revert_ms = get(ssh, "revert_after") ? get_int(ssh, "revert_after") : 60000;
    return host;
}

const struct host *server_site(struct arena *a, const struct config *config, const struct server *server)
{
    return server->host ? server->host : named_host(a, config, server);
}

static struct target target_of(struct call *c, enum resource kind, const struct server *server)
{
    const struct host *site = server_site(c->arena, c->config, server);
    struct target target = {kind, NULL, server->name, .scope = "cloud", .site = site, .bystander = true};

    words_add_all(c->arena, &target.aliases, words_argv(c->arena, &site->aliases));
    words_add_all(c->arena, &target.aliases, words_argv(c->arena, &site->groups));
    return target;
}

static struct target *add_target(struct call *c, enum resource kind, const struct server *server)
{
    struct target *target = target_add(c, kind, NULL, server->name);

    *target = target_of(c, kind, server);
    return target;
}

void server_target(struct call *c, const struct server *server, enum server_use use)
{
    add_target(c, RESOURCE_SERVER, server)->bystander = false;
    struct target *machine = add_target(c, RESOURCE_HOST, server);

    if (use == SERVER_BY_SSH) {
        inventory_adopt(c, server->host);
        machine->host = server->host;
        machine->bystander = false;
    }
}

bool server_is_hidden(struct call *c, const struct server *server)
{
    if (!c->config->protected_reads_denied)
        return false;
    struct target record = target_of(c, RESOURCE_SERVER, server), machine = target_of(c, RESOURCE_HOST, server);

    return protect_covers(c, &record) || protect_covers(c, &machine);
}

const char *server_name_clash(struct call *c, const struct server *server)
{
    const struct host *namesake = config_host(c->config, server->name);
    const char *at = namesake && namesake->ssh ? strrchr(namesake->ssh, '@') : NULL;

    if (namesake && !namesake->pinned_as && (!server->ip || !text_is(at ? at + 1 : namesake->ssh, server->ip)))
        return arena_printf(c->arena, "%s is the name of a configured host. Choose another name.",
                            server->name);
    return NULL;
}

bool cloud_find_host(struct call *c, const char *name, const struct host **ret)
{
    struct servers all;

    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server_is_listed(server) && server->host && strcasecmp(server->name, name) == 0)
            *ret = server->host;
    return true;
}
