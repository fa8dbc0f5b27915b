/* The registered servers, as the cloud tools see them. `struct server` is in store/servers.h. */
#pragma once

#include "gate/tool/plan.h"
#include "store/servers.h"

#define SERVER_FIELD(args) FIELD(args, server), .names = RESOURCE_SERVER, .help = "Name or IP."

extern const char *const server_modes[];

const char *syntax_server_name(const char *text);
/* Dotted IPv4. */
const char *syntax_server_ip(const char *text);

bool server_is_bare(const struct server *server);
/* It has no id at its provider, so no call to the provider can name it. */
bool server_is_manual(const struct server *server);
/* Each fails with ERR_UNSUPPORTED or ERR_PRECONDITION_FAILED. `what` is the action: "domain-set". */
bool server_needs_coolify(struct call *c, const struct server *server, const char *what);
bool server_needs_provider(struct call *c, const struct server *server, const char *what);

/* Where host keys and opsgate's own login key are kept. It exists once a server has been registered. */
const char *servers_folder(struct arena *a, const struct config *config);
bool servers_make_folder(struct work *w, const struct config *config);
/* Records in every state, each with its `host`. */
bool servers_load(struct work *w, const struct config *config, struct store *store, struct servers *ret);
/* The same, but those who never had a server never wait for the database. */
bool servers_load_if_any(struct work *w, const struct config *config, struct store *store, struct servers *ret);
/* The listed ones that this caller may see. */
bool servers_visible(struct call *c, struct servers *ret);

enum server_use {
    SERVER_BY_RECORD = 1, /* through its record or its provider: nothing logs in, so it may be down */
    SERVER_BY_SSH,        /* `host` is set, and a change locks the whole host too */
    SERVER_BY_SSH_IF_UP,  /* by SSH when a login gets in, else by its record */
};

/*
 * A tool's `resolve`: finds it by name, address or id (NULL stands for the only one), adds its targets, and
 * puts `server` and `ip` into the result. NULL after a failure that names the choices.
 */
struct server *server_resolve(struct call *c, const char *argument, enum server_use use);

/* Every later call dials this port. Renews `host`. */
bool server_save_ssh_port(struct call *c, struct server *server, int port);
/* Takes it off the list, with its alerts. */
bool server_retire(struct call *c, struct server *server, enum server_state state);

/* name, ip, provider, region, size, id, mode, state, createdAt */
void server_describe(struct arena *a, const struct server *server, json_t *into);
