#include "toolsets/cloud/servers.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "store/alerts.h"
#include "toolsets/cloud/hosts.h"
#include "toolsets/cloud/targets.h"
#include "transport/shell/identity.h"

#include <arpa/inet.h>

const char *const server_modes[] = {"coolify", "bare", NULL};

const char *syntax_server_name(const char *text)
{
    size_t length = strlen(text);

    return length >= 3 && length <= 63 && islower((unsigned char)*text) && text[length - 1] != '-' &&
                   !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-")]
               ? NULL
               : "3 to 63 lower-case letters, digits and hyphens, with a letter first and no hyphen last";
}

const char *syntax_server_ip(const char *text)
{
    struct in_addr address;

    return inet_pton(AF_INET, text, &address) == 1 ? NULL
                                                   : "an IPv4 address: four numbers up to 255, with dots";
}

bool server_is_bare(const struct server *server)
{
    return text_is(server->mode, "bare");
}

bool server_is_manual(const struct server *server)
{
    return server->id && text_starts(server->id, "manual-");
}

bool server_needs_coolify(struct call *c, const struct server *server, const char *what)
{
    return !server_is_bare(server) ||
           fail(c->w, ERR_UNSUPPORTED,
                "%s is a bare server, and %s needs Coolify." NEXT
                "Use it on a server in coolify mode. The Linux tools take this one as `host`.",
                server->name, what);
}

bool server_needs_provider(struct call *c, const struct server *server, const char *what)
{
    if (!server->id)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has not confirmed the order for %s, so %s cannot name it." NEXT
                    "server_info with action status looks for it.",
                    server->provider, server->name, what);
    return !server_is_manual(server) ||
           fail(c->w, ERR_UNSUPPORTED,
                "%s was added manually and has no id at %s, which %s needs." NEXT
                "Use the provider's console; or remove it, and add it again with a token that sees it.",
                server->name, server->provider, what);
}

const char *servers_folder(struct arena *a, const struct config *config)
{
    return path_join(a, config->state_dir, "servers");
}

bool servers_make_folder(struct work *w, const struct config *config)
{
    const char *folder = servers_folder(w->arena, config);
    int status = fs_make_folders(w->arena, folder, 0700);

    return status == 0 ||
           fail(w, ERR_UNAVAILABLE, "Cannot make %s: %s." NEXT "Make sure that its disk has room.", folder,
                strerror(-status));
}

bool servers_load(struct work *w, const struct config *config, struct store *store, struct servers *ret)
{
    if (!servers_read(w, store, ret))
        return false;
    /* A database that was restored by itself has lost the folder, without which no key is pinned. */
    if (ret->count)
        fs_make_folders(w->arena, servers_folder(w->arena, config), 0700);
    EACH (server, ret)
        server->host = server_host(w->arena, config, server);
    return true;
}

/* Another gate's servers leave no folder here. */
bool servers_load_if_any(struct work *w, const struct config *config, struct store *store, struct servers *ret)
{
    *ret = (struct servers){0};
    return (!store_is_shared(store) && access(servers_folder(w->arena, config), F_OK) < 0 && errno == ENOENT) ||
           servers_load(w, config, store, ret);
}

bool servers_visible(struct call *c, struct servers *ret)
{
    struct servers all;

    *ret = (struct servers){0};
    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    all = servers_in_sight(c, &all);
    EACH (server, &all)
        if (server_is_listed(server))
            *PUSH(c->arena, ret) = *server;
    return true;
}

static void fail_to_find(struct call *c, const char *argument, size_t matches)
{
    struct servers visible;
    struct words names = {0};

    if (!servers_visible(c, &visible))
        return;
    EACH (server, &visible)
        words_add(c->arena, &names, server->name);
    put_words(c->result, "available_servers", &names);
    if (!names.count)
        work_fail(c->w, ERR_NOT_FOUND, NULL,
                  "No server is registered." NEXT
                  "Create one with server_provision, or register one with server_manage and action add.");
    else if (matches)
        work_fail(c->w, ERR_INVALID_ARGUMENT, NULL, "%s fits %zu servers." NEXT "Give `server` one of: %s.",
                  argument ? argument : "A call without `server`", matches, words_join(c->arena, &names, ", "));
    else
        work_fail(c->w, ERR_NOT_FOUND, NULL, "There is no server %s." NEXT "%s", argument,
                  text_suggest(c->arena, argument, &names));
}

static struct server *find(struct call *c, const char *argument)
{
    struct servers all;
    struct server *found = NULL;
    size_t matches = 0;

    if (!(argument ? servers_load(c->w, c->config, c->store, &all) : servers_visible(c, &all)))
        return NULL;
    EACH (server, &all) {
        if (!server_is_listed(server))
            continue;
        if (argument && strcasecmp(server->name, argument) == 0)
            return server;
        if (!argument || text_is(server->ip, argument) || text_is(server->id, argument)) {
            found = server;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    fail_to_find(c, argument, matches);
    return NULL;
}

static bool answers(struct call *c, const struct server *server)
{
    struct work aside = work_beside(c->w, c->arena);

    return server->host && !server_is_manual(server) &&
           host_identify(&aside, server->host, &(struct identity){0});
}

struct server *server_resolve(struct call *c, const char *argument, enum server_use use)
{
    struct server *server = find(c, argument);

    if (!server)
        return NULL;
    if (use == SERVER_BY_SSH && !server->host) {
        work_fail(c->w, ERR_PRECONDITION_FAILED, NULL,
                  "%s has no address yet." NEXT "server_info with action status asks %s for it.", server->name,
                  server->provider);
        return NULL;
    }
    bool is_visible = server_is_visible(c, server);
    if (use == SERVER_BY_SSH || (use == SERVER_BY_SSH_IF_UP && is_visible && answers(c, server)))
        server_target_host(c, server);
    else
        server_target(c, server);
    plan_rests_on(c, "server", server->uid);
    if (is_visible) {
        put_text(c->result, "server", server->name);
        put_text(c->result, "ip", server->ip);
    }
    return server;
}

bool server_save_ssh_port(struct call *c, struct server *server, int port)
{
    server->ssh_port = port;
    server->host = server_host(c->arena, c->config, server);
    return servers_set_ssh_port(c->w, c->store, server);
}

bool server_retire(struct call *c, struct server *server, enum server_state state)
{
    const struct host *namesake = config_host(c->config, server->name);

    return servers_set_state(c->w, c->store, server, state) &&
           ((namesake && !namesake->pinned_as) || alerts_forget(c->w, c->store, server->name));
}

void server_describe(struct arena *a, const struct server *server, json_t *into)
{
    put_text(into, "name", server->name);
    put_text(into, "ip", server->ip ? server->ip : "pending");
    put_text(into, "provider", server->provider);
    put_text(into, "region", server->region);
    put_text(into, "size", server->size);
    put_text(into, "id", server->id ? server->id : "pending");
    put_text(into, "mode", server->mode);
    put_text(into, "state", server_state_name(server->state));
    put_text(into, "createdAt", clock_iso(a, server->created_ms));
}
