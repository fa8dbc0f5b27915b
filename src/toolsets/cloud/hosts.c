#include "toolsets/cloud/hosts.h"

#include "base/path.h"
#include "gate/gate.h"
#include "gate/inventory.h"
#include "gate/protect.h"
#include "toolsets/cloud/cloud.h"
#include "transport/identity.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

const char *const cloud_groups[] = {"cloud", "hetzner", "digitalocean", "vultr", "linode", NULL};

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
    host->revert_ms = get(ssh, "revert_after") ? get_int(ssh, "revert_after") : 60000;
    return host;
}

const struct host *server_site(struct arena *a, const struct config *config, const struct server *server)
{
    return server->host ? server->host : named_host(a, config, server);
}

static struct target *add_target(struct call *c, enum resource kind, const struct server *server)
{
    struct target *target = target_add(c, kind, NULL, server->name);

    target->site = server_site(c->arena, c->config, server);
    target->scope = "cloud";
    target->bystander = true;
    words_add_all(c->arena, &target->aliases, words_argv(c->arena, &target->site->aliases));
    words_add_all(c->arena, &target->aliases, words_argv(c->arena, &target->site->groups));
    return target;
}

bool server_is_this_machine(const struct server *server)
{
    struct ifaddrs *all;
    struct in_addr wanted;
    bool found = false;

    if (!server->ip || inet_pton(AF_INET, server->ip, &wanted) != 1 || getifaddrs(&all) < 0)
        return false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        found |= one->ifa_addr && one->ifa_addr->sa_family == AF_INET && !(one->ifa_flags & IFF_LOOPBACK) &&
                 ((const struct sockaddr_in *)(const void *)one->ifa_addr)->sin_addr.s_addr == wanted.s_addr;
    freeifaddrs(all);
    return found;
}

/* A host whose SSH settings cannot be read may be any server. */
static bool may_lead_to(struct call *c, const struct host *host, const struct server *server)
{
    struct endpoint endpoint;

    if (!host->ssh)
        return !host->root && server_is_this_machine(server);
    return !endpoint_of(&(struct work){c->arena}, host, &endpoint) ||
           words_have(&endpoint.addresses, server->ip);
}

/* The entries of protected.hosts that mean it as a configured host or as a name in DNS. Nothing logs in. */
static void add_other_names(struct call *c, const struct server *server, struct words *aliases)
{
    struct words entries = config_protected(c->arena, c->config, "hosts");

    EACH (entry, &entries) {
        bool is_configured = false, leads = false;

        EACH (host, &c->config->hosts)
            if (host_is_meant(host, *entry)) {
                is_configured = true;
                leads = leads || may_lead_to(c, host, server);
            }
        if (leads || (!is_configured && **entry != '-' && text_made_of(*entry, "._-") &&
                      may_lead_to(c, &(struct host){*entry, *entry}, server)))
            words_add(c->arena, aliases, *entry);
    }
}

bool server_is_hidden(struct call *c, const struct server *server)
{
    struct words meaning_it = {0};

    if (!c->config->protected_reads_denied)
        return false;
    if (server->ip)
        add_other_names(c, server, &meaning_it);
    return meaning_it.count ||
           protect_host_entry(c->arena, c->config, server_site(c->arena, c->config, server));
}

void server_target(struct call *c, const struct server *server, enum server_use use)
{
    add_target(c, RESOURCE_SERVER, server)->bystander = false;
    struct target *machine = add_target(c, RESOURCE_HOST, server);

    if (use == SERVER_BY_SSH) {
        inventory_adopt(c, server->host);
        machine->host = server->host;
        machine->bystander = false;
    } else if (server->ip) {
        add_other_names(c, server, &machine->aliases);
    }
}

const char *server_name_clash(struct call *c, const struct server *server)
{
    const struct host *namesake = config_host(c->config, server->name);
    const char *at = namesake && namesake->ssh ? strrchr(namesake->ssh, '@') : NULL;

    if (namesake && !namesake->pinned_as && (!server->ip || !text_is(at ? at + 1 : namesake->ssh, server->ip)))
        return arena_printf(c->arena, "%s is the name of a configured host. Choose another name.",
                            server->name);
    struct words groups = get_words(c->arena, cloud_setting(c->config, "ssh"), "groups");
    words_add_all(c->arena, &groups, cloud_groups);
    EACH (host, &c->config->hosts)
        words_add_all(c->arena, &groups, words_argv(c->arena, &host->groups));
    EACH (group, &groups)
        if (strcasecmp(*group, server->name) == 0)
            return arena_printf(
                c->arena,
                "%s is the name of a group of hosts, whose rules would apply to it. Choose another name.",
                server->name);
    return NULL;
}

/* So that those who never had a server never wait for the database. Another gate's leave no folder here. */
static bool load_if_any(struct work *w, const struct config *config, struct store *store, struct servers *ret)
{
    *ret = (struct servers){0};
    return (!store_is_shared(store) && access(servers_folder(w->arena, config), F_OK) < 0 && errno == ENOENT) ||
           servers_load(w, config, store, ret);
}

bool cloud_has_servers(const struct config *config)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct servers all;

    /* Another gate may add one at any time. With records that cannot be read the tools are on, and say why. */
    if (store_postgres_settings(config) ||
        !load_if_any(&(struct work){&scratch}, config, store_new(&scratch, config), &all))
        return true;
    EACH (server, &all)
        if (server_is_listed(server))
            return true;
    return false;
}

/* Of former servers too, or a rule that names one would keep opsgate from starting once it is destroyed. */
void cloud_host_names(struct arena *a, const struct config *config, struct words *names)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct words groups = get_words(a, cloud_setting(config, "ssh"), "groups");
    struct servers all;

    words_add_all(a, names, words_argv(a, &groups));
    load_if_any(&(struct work){a}, config, store_new(&scratch, config), &all);
    EACH (server, &all) {
        words_add(a, names, server->name);
        words_add_all(a, names, words_argv(a, &server_site(a, config, server)->aliases));
    }
}

/* Not pending ones: a server that is still booting is no fault to report. */
bool cloud_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts)
{
    struct servers all;

    (void)ask;
    if (!load_if_any(w, &gate->config, gate->store, &all))
        return false;
    EACH (server, &all)
        if (server->state == SERVER_READY && server->host)
            *PUSH(w->arena, hosts) = *server->host;
    return true;
}

/* A configured host, or this machine, may be a protected server under another name. */
bool cloud_widen(struct call *c, const struct target *target)
{
    struct servers all, protected = {0};
    struct identity identity;

    if (target->host->pinned_as || target->host->root || !get(c->config->settings, "protected"))
        return true;
    if (!load_if_any(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server_is_listed(server) && server->host && protect_host_entry(c->arena, c->config, server->host))
            *PUSH(c->arena, &protected) = *server;
    if (protected.count && !host_identify(c->w, target->host, &identity))
        return false;
    EACH (server, &protected)
        if (strcasecmp(server->name, target->host->name) == 0 ||
            words_have(&identity.own_addresses, server->ip) ||
            (target->host->ssh && words_have(&identity.endpoint.addresses, server->ip))) {
            add_target(c, RESOURCE_SERVER, server);
            add_target(c, RESOURCE_HOST, server);
        }
    return true;
}

bool cloud_find_host(struct call *c, const char *name, const struct host **ret)
{
    struct servers all;

    if (!load_if_any(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server_is_listed(server) && server->host &&
            (strcasecmp(server->name, name) == 0 || (!*ret && text_is(server->ip, name))))
            *ret = server->host;
    return true;
}
