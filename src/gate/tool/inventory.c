#include "gate/tool/inventory.h"

#include "gate/gate.h"

/* Into a copy, since threads share the gate's own config. */
void inventory_adopt_all(struct call *c, const struct hosts *found)
{
    struct config *config = NULL;

    EACH (new, found) {
        if (config_host(c->config, new->name))
            continue;
        if (!config) {
            *(config = NEW(c->arena, struct config)) = *c->config;
            config->hosts = (struct hosts){0};
            EACH (host, &c->config->hosts)
                hosts_add(c->arena, &config->hosts, host);
            c->config = config;
        }
        hosts_add(c->arena, &config->hosts, new);
    }
}

void inventory_adopt(struct call *c, const struct host *found)
{
    inventory_adopt_all(c, &(struct hosts){(struct host *)found, 1});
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

struct inventory inventory_list(const struct work *w, const struct gate *gate, enum inventory_source source)
{
    struct work aside = work_beside(w, w->arena);
    struct inventory all = {0};

    EACH (host, &gate->config.hosts)
        hosts_add(w->arena, &all.hosts, host);
    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++) {
        struct hosts own = {0};

        if ((*toolset)->list_hosts && !(*toolset)->list_hosts(&aside, gate, source == INVENTORY_ASKED, &own))
            words_addf(w->arena, &all.gaps, "Hosts of the toolset %s may be missing. %s", (*toolset)->name,
                       work_clear_error(&aside));
        EACH (host, &own)
            hosts_add(w->arena, &all.hosts, host);
    }
    return all;
}

const struct host *inventory_host(const struct work *w, const struct gate *gate, const char *name)
{
    if (config_host(&gate->config, name))
        return config_host(&gate->config, name);
    struct inventory all = inventory_list(w, gate, INVENTORY_KNOWN);

    return hosts_find(&all.hosts, name);
}

static bool means_one_of(const char *pattern, const struct words *names)
{
    return ANY(name, names, host_is_meant(&(struct host){*name}, pattern));
}

const char *inventory_doubt(struct arena *a, const struct gate *gate, const char *pattern)
{
    struct words known = {0};

    if (config_host(&gate->config, pattern) || words_have(&gate->config.inventory_groups, pattern))
        return NULL;
    EACH (host, &gate->config.hosts) {
        if (host_is_meant(host, pattern))
            return NULL;
        words_add(a, &known, host->name);
        words_extend(a, &known, &host->groups);
    }
    /* Of toolsets that are off too: a token may be set for the server and not in the admin's shell. */
    EACH (entry, &gate->tools) {
        const struct toolset *toolset = entry->toolset;

        if (entry->tool != toolset->tools[0] || !toolset->host_names)
            continue;
        words_add_all(a, &known, toolset->groups);
        toolset->host_names(a, &gate->config, &known);
        if (means_one_of(pattern, &known))
            return NULL;
    }
    return text_suggest(a, pattern, &known);
}
