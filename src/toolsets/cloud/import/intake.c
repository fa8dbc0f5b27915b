#include "toolsets/cloud/import/intake.h"

void intake_skip(struct intake *in, const char *what, const char *reason)
{
    json_t *row = push_object(in->skipped);

    put_text(row, "what", what);
    put_text(row, "reason", reason);
}

bool intake_has_name(const struct intake *in, const char *name)
{
    return lookup_find(&in->registered.by_name, name) || lookup_find(&in->added.by_name, name);
}

/* A manual server is known by its address alone. */
static const struct server *same_machine(struct arena *a, const struct registry *r, const struct server *server)
{
    const struct server *neighbour = lookup_find(&r->by_address, server->ip);

    if (server_is_manual(server))
        return neighbour;
    const struct server *same = registry_machine(a, r, server);
    return same ? same : neighbour && server_is_manual(neighbour) ? neighbour : NULL;
}

static const char *repeats(struct arena *a, const struct registry *added, const struct server *server)
{
    const struct server *other;
    const char *shared = (other = same_machine(a, added, server))                ? "machine"
                         : (other = lookup_find(&added->by_name, server->name))  ? "name"
                         : (other = lookup_find(&added->by_address, server->ip)) ? "address"
                         : (other = registry_machine(a, added, server))          ? "id"
                                                                                 : NULL;

    return other ? arena_printf(a, "It has the same %s as %s (%s %s), which comes before it.", shared,
                                other->name, other->provider, other->id)
                 : NULL;
}

const char *intake_offer(struct call *c, struct intake *in, const struct server *server, const char *what)
{
    const struct server *known = same_machine(c->arena, &in->registered, server);

    if (known) {
        set_add(c->arena, &in->known, known->name);
        return known->name;
    }
    const char *problem = repeats(c->arena, &in->added, server);
    if (problem || (problem = registry_conflict(c, &in->registered, server))) {
        intake_skip(in, what, problem);
        return NULL;
    }
    *PUSH(c->arena, &in->servers) = *server;
    registry_add(c->arena, &in->added, server);
    return server->name;
}
