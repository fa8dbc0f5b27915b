#include "toolsets/cloud/targets.h"

#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "toolsets/cloud/hosts.h"
#include "transport/shell/identity.h"

struct servers servers_in_sight(struct call *c, const struct servers *all)
{
    struct servers seen = {0};

    EACH (server, all) {
        const struct host *carrier = server_carrier(c->arena, c->config, server);
        struct target machine = {RESOURCE_HOST, NULL, server->name,
                                 .addresses = words_of(c->arena, WORDS(server->ip))};

        if (caller_reaches(c->caller, carrier) &&
            !(protection_hides_reads(c) && host_is_protected(c, carrier)) && !target_is_hidden(c, &machine))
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
    words_extend(c->arena, &target->aliases, &target->carrier->aliases);
    words_extend(c->arena, &target->aliases, &target->carrier->groups);
    return target;
}

void server_target(struct call *c, const struct server *server)
{
    add_target(c, RESOURCE_SERVER, server)->affected_only = false;
    add_target(c, RESOURCE_HOST, server)->addresses = words_of(c->arena, WORDS(server->ip));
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
    struct servers all, protected = {0};
    struct identity identity;

    if (target->host->pinned_as || target->host->root ||
        (!protection_covers_any(c, RESOURCE_SERVER) && !protection_covers_any(c, RESOURCE_HOST)))
        return true;
    if (!servers_load_if_any(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all)
        if (server_is_listed(server) && server->host && host_is_protected(c, server->host))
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
