#include "toolsets/cloud/targets.h"

#include "gate/gate.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "toolsets/cloud/hosts.h"
#include "transport/shell/identity.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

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

/* Where an entry of protected.hosts leads, as a configured host or as a name in DNS. Nothing logs in. */
struct lead {
    const char *entry;
    struct words addresses;
    bool is_local;
    bool is_unknown; /* its SSH settings cannot be read, so it may be any server */
};

struct leads {
    struct lead *items;
    size_t count;
};

static void add_lead(struct arena *a, const char *entry, const struct host *host, struct leads *leads)
{
    struct endpoint endpoint;
    bool is_known = endpoint_of(&(struct work){a}, host, &endpoint);

    *PUSH(a, leads) = (struct lead){entry, endpoint.addresses, !host->ssh && !host->root, !is_known};
}

/* Each takes a run of ssh. */
static struct leads find_leads(struct call *c)
{
    struct words entries = config_protected(c->arena, c->config, "hosts");
    struct leads leads = {0};

    EACH (entry, &entries) {
        size_t before = leads.count;

        EACH (host, &c->config->hosts)
            if (host_is_meant(host, *entry))
                add_lead(c->arena, *entry, host, &leads);
        if (leads.count == before && **entry != '-' && text_made_of(*entry, "._-"))
            add_lead(c->arena, *entry, &(struct host){*entry, *entry}, &leads);
    }
    return leads;
}

/* The first entry that may lead to the server, or NULL. */
static const char *entry_leading_to(const struct leads *leads, const struct server *server)
{
    EACH (lead, leads)
        if (server->ip && (lead->is_unknown || words_have(&lead->addresses, server->ip) ||
                           (lead->is_local && server_is_this_machine(server))))
            return lead->entry;
    return NULL;
}

struct servers servers_in_sight(struct call *c, const struct servers *all)
{
    bool hides = c->config->protected_reads_denied;
    struct leads leads = hides && all->count ? find_leads(c) : (struct leads){0};
    struct servers seen = {0};

    EACH (server, all) {
        const struct host *carrier = server_carrier(c->arena, c->config, server);

        if (caller_reaches(c->caller, carrier) &&
            !(hides && (entry_leading_to(&leads, server) || protect_host_entry(c->arena, c->config, carrier))))
            *PUSH(c->arena, &seen) = *server;
    }
    return seen;
}

bool server_is_visible(struct call *c, const struct server *server)
{
    struct server one = *server;

    return servers_in_sight(c, &(struct servers){&one, 1}).count > 0;
}

static struct target *add_target(struct call *c, enum resource kind, const struct server *server)
{
    struct target *target = target_add(c, kind, NULL, server->name);

    target->carrier = server_carrier(c->arena, c->config, server);
    target->scope = "cloud";
    target->affected_only = true;
    words_add_all(c->arena, &target->aliases, words_argv(c->arena, &target->carrier->aliases));
    words_add_all(c->arena, &target->aliases, words_argv(c->arena, &target->carrier->groups));
    return target;
}

void server_target(struct call *c, const struct server *server)
{
    struct leads leads = server->ip ? find_leads(c) : (struct leads){0};
    const char *entry = entry_leading_to(&leads, server);

    add_target(c, RESOURCE_SERVER, server)->affected_only = false;
    struct target *machine = add_target(c, RESOURCE_HOST, server);
    if (entry)
        words_add(c->arena, &machine->aliases, entry);
}

void server_target_host(struct call *c, const struct server *server)
{
    add_target(c, RESOURCE_SERVER, server)->affected_only = false;
    struct target *machine = add_target(c, RESOURCE_HOST, server);

    inventory_adopt(c, server->host);
    machine->host = server->host;
    machine->affected_only = false;
}

void server_target_label(struct call *c, const struct server *server, const char *label)
{
    if (!label || !*label || text_is(label, server->name))
        return;
    add_target(c, RESOURCE_SERVER, server)->name = label;
    add_target(c, RESOURCE_HOST, server)->name = label;
}

/* A configured host, or this machine, may be a protected server under another name. */
bool cloud_widen(struct call *c, const struct target *target)
{
    const json_t *lists = get(c->config->settings, "protected");
    struct servers all, protected = {0};
    struct identity identity;

    if (target->host->pinned_as || target->host->root || !(get(lists, "servers") || get(lists, "hosts")))
        return true;
    if (!servers_load_if_any(c->w, c->config, c->store, &all))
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
