#include "toolsets/cloud/secure/server_hardening.h"

#include "toolsets/cloud/coolify/coolify.h"
#include "toolsets/cloud/secure/firewall.h"

static bool tell_coolify(struct call *c, const struct hardening *h)
{
    const char *stored;

    return coolify_sql(c->w, h->host,
                       &(struct coolify_query){"UPDATE servers SET port = :'port' WHERE id = 0; "
                                               "SELECT port FROM servers WHERE id = 0;",
                                               WORDS("port", h->ports.items[0]), .changes = true},
                       &stored) &&
           (text_is(text_trim(c->arena, stored), h->ports.items[0]) ||
            fail(c->w, ERR_FAILED,
                 "Coolify's database has no entry for its own host." NEXT
                 "Let Coolify finish its first start."));
}

static bool store_port(struct call *c, struct hardening *h)
{
    struct server_hardening *s = (struct server_hardening *)h;
    bool saved = server_save_ssh_port(c, s->server, h->port);

    h->host = s->server->host;
    return saved && (!s->tells_coolify || tell_coolify(c, h));
}

static bool plan_move(struct call *c, struct server_hardening *s)
{
    const struct hardening *h = &s->hardening;
    struct coolify_install coolify = {0};

    EACH (port, &h->ports)
        if (!c->restore && !words_have(&h->before.sshd.ports, *port) &&
            text_in(*port, firewall_ports(s->server)))
            plan_block(c, "Port %s is kept for %s. Choose another.", *port,
                       server_is_bare(s->server) ? "the web" : "Coolify");
    if (!server_is_bare(s->server) && !coolify_inspect(c->w, h->host, &coolify))
        return false;
    s->tells_coolify = coolify.version != NULL;
    if (s->tells_coolify)
        put_text(plan_change(c, "modify", "coolify_setting", "the SSH port of its own host"), "after",
                 h->ports.items[0]);
    if (s->tells_coolify && !coolify.database_running)
        plan_block(c, "coolify-db is not running, so Coolify cannot be told the new SSH port. Start it first.");
    return true;
}

bool server_hardening_plan(struct call *c, struct server_hardening *s)
{
    json_t *undo =
        plan_undo(c, "server_secure", "plan_undo puts the old settings and port back. Packages stay.");

    put_text(undo, "action", "secure-setup");
    put_text(undo, "server", s->server->name);
    s->hardening.store_port = store_port;
    return harden_prepare(c, &s->hardening) && harden_plan(c, &s->hardening) &&
           (!s->hardening.moves || plan_move(c, s));
}
