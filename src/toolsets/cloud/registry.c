#include "toolsets/cloud/registry.h"

#include "base/clock.h"
#include "base/digest.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/host_keys.h"
#include "toolsets/cloud/hosts.h"

static const char *machine_key(struct arena *a, const struct server *server)
{
    return server->id ? arena_printf(a, "%s %s", server->provider, server->id) : NULL;
}

void registry_add(struct arena *a, struct registry *r, const struct server *server)
{
    struct server *copy = NEW(a, struct server);

    *copy = *server;
    lookup_add(a, &r->by_name, copy->name, copy);
    lookup_add(a, &r->by_address, copy->ip, copy);
    lookup_add(a, &r->by_machine, machine_key(a, copy), copy);
    if (!copy->id)
        lookup_add(a, &r->orders, copy->tag, copy);
}

static struct word_set all_groups(struct arena *a, const struct config *config)
{
    struct words names = get_words(a, cloud_setting(config, "ssh"), "groups");
    struct word_set groups = {0};

    words_add_all(a, &names, cloud_groups);
    EACH (host, &config->hosts)
        words_extend(a, &names, &host->groups);
    EACH (name, &names)
        set_add(a, &groups, text_lower(a, *name));
    return groups;
}

bool registry_load(struct call *c, const char *except_uid, struct registry *ret)
{
    struct servers all;

    *ret = (struct registry){.groups = all_groups(c->arena, c->config)};
    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    EACH (server, &all) {
        if (text_is(server->uid, except_uid))
            continue;
        if (server_is_listed(server))
            registry_add(c->arena, ret, server);
        else if (server->id && server->state != SERVER_DESTROYED)
            lookup_add(c->arena, &ret->former, server_pin_name(c->arena, server), server);
    }
    return true;
}

const struct server *registry_machine(struct arena *a, const struct registry *r, const struct server *server)
{
    return lookup_find(&r->by_machine, machine_key(a, server));
}

const char *registry_name_clash(struct call *c, const struct registry *r, const struct server *server)
{
    const struct host *namesake = config_host(c->config, server->name);

    if (namesake && !namesake->pinned_as && (!server->ip || !text_is(host_machine(namesake), server->ip)))
        return arena_printf(c->arena, "%s is the name of a configured host. Choose another name.",
                            server->name);
    if (set_has(&r->groups, server->name))
        return arena_printf(
            c->arena, "%s is the name of a group of hosts, whose rules would apply to it. Choose another name.",
            server->name);
    return NULL;
}

const char *registry_conflict(struct call *c, const struct registry *r, const struct server *server)
{
    struct arena *a = c->arena;
    const char *clash = registry_name_clash(c, r, server);
    const struct server *other;

    if (clash)
        return clash;
    if (lookup_find(&r->by_name, server->name))
        return arena_printf(a, "A server named %s is registered already. Choose another name.", server->name);
    if ((other = registry_machine(a, r, server)))
        return arena_printf(a, "The %s server %s is registered already, as %s. Use that name.", other->provider,
                            other->id, other->name);
    if ((other = lookup_find(&r->by_address, server->ip)))
        return arena_printf(a,
                            "The address %s is registered already, as %s. Use that name, or remove it first.",
                            other->ip, other->name);
    return NULL;
}

const struct server *registry_inherit(struct arena *a, const struct registry *r, struct server *server)
{
    const struct server *old = server->id ? lookup_find(&r->former, server_pin_name(a, server)) : NULL;

    if (old) {
        server->ssh_port = server->ssh_port ? server->ssh_port : old->ssh_port;
        server->ssh_key = old->ssh_key;
    }
    return old;
}

bool server_conflict(struct call *c, const struct server *server, const char **ret)
{
    struct registry registry;

    if (!registry_load(c, server->uid, &registry))
        return false;
    *ret = registry_conflict(c, &registry, server);
    return true;
}

static bool enter(struct call *c, struct registry *r, struct server *server)
{
    server->state = server->state ? server->state : SERVER_READY;
    server->created_ms = server->created_ms ? server->created_ms : clock_now_ms();
    server->region = server->region ? server->region : "unknown";
    server->size = server->size ? server->size : "unknown";
    if (!server->id && server->state != SERVER_PENDING)
        server->id = arena_printf(c->arena, "manual-%s", random_hex(c->arena, 6));
    const char *conflict = registry_conflict(c, r, server);
    if (conflict)
        return fail(c->w, ERR_CONFLICT, "%s" NEXT "server_info with action list shows what is registered.",
                    conflict);
    const struct server *old = registry_inherit(c->arena, r, server);
    if ((old && !servers_delete(c->w, c->store, old)) || !servers_insert(c->w, c->store, server))
        return false;
    server->host = server_host(c->arena, c->config, server);
    registry_add(c->arena, r, server);
    return true;
}

bool servers_register(struct call *c, const struct servers *servers)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct registry registry;

    if (!transaction_begin(&t, c->w, c->store, SYNCED) || !servers_make_folder(c->w, c->config) ||
        !registry_load(c, NULL, &registry))
        return false;
    EACH (server, servers)
        if (!enter(c, &registry, server))
            return false;
    if (!transaction_commit(&t))
        return false;
    EACH (server, servers)
        if (!server->tag)
            host_key_take_over(c->arena, server);
    return true;
}
