#include "gate/inventory.h"

#include "gate/gate.h"

/* Into a copy, since threads share the gate's own config. */
void inventory_adopt(struct call *c, const struct host *found)
{
    struct config *config = NEW(c->arena, struct config);

    if (config_host(c->config, found->name))
        return;
    *config = *c->config;
    config->hosts = (struct hosts){0};
    EACH (host, &c->config->hosts)
        *PUSH(c->arena, &config->hosts) = *host;
    *PUSH(c->arena, &config->hosts) = *found;
    c->config = config;
}

bool inventory_find(struct call *c, const char *name, const struct host **ret)
{
    *ret = config_host(c->config, name);
    for (const struct toolset *const *toolset = c->gate->toolsets; *toolset && !*ret; toolset++) {
        if ((*toolset)->find_host && !(*toolset)->find_host(c, name, ret))
            return false;
        if (*ret)
            inventory_adopt(c, *ret);
    }
    return true;
}

struct words inventory_names(struct arena *a, const struct gate *gate)
{
    struct words names = {0};

    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++)
        if ((*toolset)->host_names)
            (*toolset)->host_names(a, &gate->config, &names);
    return names;
}
