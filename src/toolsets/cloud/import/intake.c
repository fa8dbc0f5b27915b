#include "toolsets/cloud/import/intake.h"

void intake_skip(struct intake *in, const char *what, const char *reason)
{
    json_t *row = push_object(in->skipped);

    put_text(row, "what", what);
    put_text(row, "reason", reason);
}

const struct server *intake_named(const struct intake *in, const char *name)
{
    EACH (server, &in->listed)
        if (text_is(server->name, name))
            return server;
    EACH (server, &in->servers)
        if (text_is(server->name, name))
            return server;
    return NULL;
}

static bool is_same(const struct server *one, const struct server *other)
{
    if (server_is_manual(one) || server_is_manual(other))
        return one->ip && text_is(one->ip, other->ip);
    return text_is(one->provider, other->provider) && text_is(one->id, other->id);
}

static const char *repeats(struct arena *a, const struct intake *in, const struct server *server)
{
    EACH (other, &in->servers) {
        const char *shared = is_same(server, other)                         ? "machine"
                             : text_is(server->name, other->name)           ? "name"
                             : server->ip && text_is(server->ip, other->ip) ? "address"
                                                                            : NULL;

        if (shared)
            return arena_printf(a, "It has the same %s as %s (%s %s), which comes before it.", shared,
                                other->name, other->provider, other->id);
    }
    return NULL;
}

bool intake_offer(struct call *c, struct intake *in, const struct server *server, const char *what,
                  const char **ret_name)
{
    const char *problem = repeats(c->arena, in, server);

    EACH (other, &in->listed)
        if (is_same(server, other)) {
            words_add_once(c->arena, &in->known, other->name);
            *ret_name = other->name;
            return true;
        }
    if (!problem && !server_conflict(c, server, &problem))
        return false;
    if (problem)
        intake_skip(in, what, problem);
    else
        *PUSH(c->arena, &in->servers) = *server;
    *ret_name = problem ? NULL : server->name;
    return true;
}
