#include "toolsets/proxmox/nodes/nodes.h"

#include "base/system/fs.h"
#include "gate/tool/protection.h"
#include "toolsets/proxmox/protection.h"

const char *node_name(const json_t *row)
{
    return get_text(row, "node");
}

const json_t *node_row(const struct pve *p, const char *name)
{
    const json_t *alike = NULL;

    EACH_ITEM (row, name ? p->nodes : NULL) {
        if (text_is(node_name(row), name))
            return row;
        if (strcasecmp(node_name(row), name) == 0)
            alike = row;
    }
    return alike;
}

bool node_is_offline(const struct pve *p, const char *name)
{
    return text_is(get_text(node_row(p, name), "status"), "offline");
}

bool node_find(struct pve *p, const char *name, struct pve_node *ret)
{
    struct words known = {0};

    if (!pve_resources(p))
        return false;
    const json_t *row = node_row(p, name);
    if (row) {
        *ret = (struct pve_node){node_name(row),
                                 arena_printf(p->arena, "/nodes/%s", rest_encode(p->arena, node_name(row))),
                                 text_is(get_text(row, "status"), "online")};
        return true;
    }
    EACH_ITEM (other, p->nodes)
        if (!node_is_hidden(p, node_name(other)))
            words_add(p->arena, &known, node_name(other));
    words_sort(&known);
    return fail(p->w, ERR_NOT_FOUND, "The cluster %s has no node %s." NEXT "Its nodes are %s.", p->name, name,
                words_join(p->arena, &known, ", "));
}

const json_t *node_settings(const json_t *cluster, const char *name)
{
    EACH_MEMBER (key, settings, get(cluster, "nodes"))
        if (strcasecmp(key, name) == 0)
            return settings;
    return NULL;
}

const char *node_address(struct pve *p, const char *name)
{
    struct work w = work_beside(p->w, p->arena);
    struct pve aside = pve_aside(p, &w);

    if (!p->members && !p->addresses_hidden)
        p->addresses_hidden = !(p->members = pve_members(&aside));
    EACH_ITEM (row, p->members)
        if (text_is(get_text(row, "type"), "node") && text_is(get_text(row, "name"), name))
            return pve_text(p->arena, row, "ip");
    return NULL;
}

struct words nodes_groups(struct arena *a, const char *cluster, const json_t *settings)
{
    struct words groups = get_words(a, get(settings, "ssh"), "groups");

    words_add_all(a, &groups, WORDS("proxmox", cluster));
    return groups;
}

static bool is_short_for(struct arena *a, const char *name, const char *machine)
{
    return strcasecmp(arena_strndup(a, machine, strcspn(machine, ".")), name) == 0;
}

bool node_has_own_hostname(struct arena *a, const char *name)
{
    return is_short_for(a, name, fs_hostname(a));
}

bool host_leads_to_node(struct pve *p, const struct host *host, const char *name)
{
    const char *machine = host_machine(host);

    if (!machine)
        return !host->root && node_has_own_hostname(p->arena, name);
    return is_short_for(p->arena, name, machine) ||
           text_is(machine, get_text(node_settings(p->settings, name), "address")) ||
           text_is(machine, node_address(p, name));
}

const char *node_of_host(struct pve *p, const struct host *host)
{
    const json_t *named = node_row(p, host->name);

    if (named)
        return node_name(named);
    EACH_ITEM (row, p->nodes)
        if (host_leads_to_node(p, host, node_name(row)))
            return node_name(row);
    return NULL;
}

static bool config_names_hosts(const struct call *c)
{
    EACH (rule, &c->config->policy)
        if (rule->hosts.count)
            return true;
    return protection_covers_any(c, RESOURCE_HOST);
}

static struct words find_aliases(struct pve *p, const char *name)
{
    struct words aliases = nodes_groups(p->arena, p->name, p->settings);
    const char *configured = get_text(node_settings(p->settings, name), "address");

    if (!config_names_hosts(p->c))
        return aliases;
    words_add_all(p->arena, &aliases, WORDS(configured));
    words_add_all(p->arena, &aliases, WORDS(node_address(p, name)));
    EACH (host, &p->c->config->hosts)
        if (strcasecmp(host->name, name) == 0 || host_leads_to_node(p, host, name)) {
            words_add_all(p->arena, &aliases, WORDS(host->name, host_machine(host)));
            words_extend(p->arena, &aliases, &host->groups);
        }
    protection_add_long_names(p, name, &aliases);
    return aliases;
}

/* Kept, since a list asks for each of its guests. */
static struct words aliases_of(struct pve *p, const char *name)
{
    struct words *aliases = lookup_find(&p->aliases, name);

    if (!aliases) {
        *(aliases = NEW(p->arena, struct words)) = find_aliases(p, name);
        lookup_add(p->arena, &p->aliases, name, aliases);
    }
    return *aliases;
}

struct target *node_target(struct pve *p, const char *name)
{
    struct target *target = target_add(p->c, RESOURCE_HOST, NULL, name);
    struct host *carrier = NEW(p->arena, struct host);

    target->aliases = aliases_of(p, name);
    *carrier = (struct host){name, .groups = target->aliases};
    target->carrier = carrier;
    target->scope = arena_printf(p->arena, "proxmox %s", p->name);
    target->affected_only = true;
    return target;
}

void node_take_turn(struct pve *p, const char *name)
{
    struct target *target = node_target(p, name),
                  *turn = target_add(p->c, RESOURCE_OTHER, NULL, "node reboots");

    target->affected_only = false;
    turn->scope = target->scope;
}

bool node_is_protected(struct pve *p, const char *name)
{
    return target_is_protected(p->c, &(struct target){RESOURCE_HOST, NULL, name, aliases_of(p, name)});
}

bool node_resolve(struct pve *p, const char *name, struct pve_node *ret)
{
    return node_find(p, name, ret) && (!protection_hides_reads(p->c) || nodes_are_identifiable(p)) &&
           node_target(p, ret->name);
}

bool node_is_hidden(struct pve *p, const char *name)
{
    return name && protection_hides_reads(p->c) &&
           target_is_hidden(p->c, &(struct target){RESOURCE_HOST, NULL, name, aliases_of(p, name)});
}

void nodes_note_offline(struct pve *p, const char *only, const char *consequence)
{
    EACH_ITEM (row, p->nodes) {
        const char *name = node_name(row), *status = get_text(row, "status");

        if (!text_is(status, "online") && (!only || text_is(only, name)) && !node_is_hidden(p, name))
            pve_note(p, "The node %s is %s, so %s.", name,
                     text_is(status, "offline") ? status : "in an unknown state", consequence);
    }
}
