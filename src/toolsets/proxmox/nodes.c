#include "toolsets/proxmox/nodes.h"

#include "gate/gate.h"
#include "gate/protect.h"
#include "store/marks.h"

static const char *node_name(const json_t *row)
{
    return text_is(get_text(row, "type"), "node") ? get_text(row, "node") : NULL;
}

static const json_t *node_row(const json_t *resources, const char *name)
{
    const json_t *alike = NULL;

    EACH_ITEM (row, resources) {
        if (text_is(node_name(row), name) && name)
            return row;
        if (name && node_name(row) && strcasecmp(node_name(row), name) == 0)
            alike = row;
    }
    return alike;
}

bool node_is_offline(const json_t *resources, const char *name)
{
    return text_is(get_text(node_row(resources, name), "status"), "offline");
}

bool node_find(struct pve *p, const char *name, struct pve_node *ret)
{
    const json_t *resources = pve_resources(p), *row = node_row(resources, name);
    struct words known = {0};

    if (row)
        *ret = (struct pve_node){node_name(row),
                                 arena_printf(p->arena, "/nodes/%s", rest_encode(p->arena, node_name(row))),
                                 text_is(get_text(row, "status"), "online")};
    if (row || !resources)
        return row != NULL;
    EACH_ITEM (other, resources)
        if (node_name(other))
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

/* NULL when the token may not read it. */
static const char *cluster_address(struct pve *p, const char *name)
{
    struct work w = {p->arena, p->w->should_stop, p->w->stop_context};
    struct pve aside = pve_aside(p, &w);

    p->members = p->members ? p->members : pve_members(&aside);
    EACH_ITEM (row, p->members)
        if (text_is(get_text(row, "type"), "node") && text_is(get_text(row, "name"), name))
            return pve_text(p->arena, row, "ip");
    return NULL;
}

static struct words groups_of(struct arena *a, const char *cluster, const json_t *settings)
{
    struct words groups = get_words(a, get(settings, "ssh"), "groups");

    words_add_all(a, &groups, WORDS("proxmox", cluster));
    return groups;
}

static const char *machine_of(const struct host *host)
{
    const char *at = host->ssh ? strrchr(host->ssh, '@') : NULL;

    return at ? at + 1 : host->ssh;
}

static bool host_is_node(struct pve *p, const struct host *host, const char *name)
{
    const char *machine = machine_of(host);
    char own[256] = "";

    if (!machine && !host->root && gethostname(own, sizeof own - 1) == 0)
        machine = own;
    if (strcasecmp(host->name, name) == 0)
        return true;
    return machine && (strcasecmp(arena_strndup(p->arena, machine, strcspn(machine, ".")), name) == 0 ||
                       text_is(machine, get_text(node_settings(p->settings, name), "address")) ||
                       (host->ssh && text_is(machine, cluster_address(p, name))));
}

const char *node_of_host(struct pve *p, const struct host *host)
{
    const json_t *named = node_row(p->resources, host->name);

    if (named)
        return node_name(named);
    EACH_ITEM (row, p->resources)
        if (node_name(row) && host_is_node(p, host, node_name(row)))
            return node_name(row);
    return NULL;
}

static bool config_names_hosts(const struct config *config)
{
    EACH (rule, &config->policy)
        if (rule->hosts.count)
            return true;
    return json_array_size(get(get(config->settings, "protected"), "hosts"));
}

static struct words aliases_of(struct pve *p, const char *name)
{
    struct words aliases = groups_of(p->arena, p->name, p->settings);
    const char *configured = get_text(node_settings(p->settings, name), "address");

    if (!config_names_hosts(p->c->config))
        return aliases;
    words_add_all(p->arena, &aliases, WORDS(configured));
    words_add_all(p->arena, &aliases, WORDS(cluster_address(p, name)));
    EACH (host, &p->c->config->hosts)
        if (host_is_node(p, host, name)) {
            words_add_all(p->arena, &aliases, WORDS(host->name, machine_of(host)));
            words_add_all(p->arena, &aliases, words_argv(p->arena, &host->groups));
        }
    struct words entries = config_protected(p->arena, p->c->config, "hosts");
    EACH (entry, &entries)
        if (text_starts(text_lower(p->arena, *entry),
                        text_lower(p->arena, arena_printf(p->arena, "%s.", name))))
            words_add(p->arena, &aliases, *entry);
    return aliases;
}

struct target *node_target(struct pve *p, const char *name)
{
    struct target *target = target_add(p->c, RESOURCE_HOST, NULL, name);
    struct host *site = NEW(p->arena, struct host);

    target->aliases = aliases_of(p, name);
    *site = (struct host){name, .groups = target->aliases};
    target->site = site;
    target->scope = arena_printf(p->arena, "proxmox %s", p->name);
    target->bystander = true;
    return target;
}

static bool stands_for_address(const struct config *config, const char *entry)
{
    EACH (host, &config->hosts)
        if (host->ssh && host_is_meant(host, entry) && isdigit((unsigned char)*machine_of(host)))
            return true;
    return text_matches(entry, "[0-9]*.*") || strchr(entry, ':');
}

bool nodes_are_identifiable(struct pve *p)
{
    struct words entries = config_protected(p->arena, p->c->config, "hosts");

    EACH (entry, &entries)
        if (stands_for_address(p->c->config, *entry) && !pve_members(p))
            return deny(p->w, "protected",
                        "Whether a node is the protected host %s cannot be told. %s" NEXT "%s", *entry,
                        p->w->failure.message, p->w->failure.hint);
    return true;
}

bool node_resolve(struct pve *p, const char *name, struct pve_node *ret)
{
    return node_find(p, name, ret) && node_target(p, ret->name);
}

bool node_is_hidden(struct pve *p, const char *name)
{
    return name && p->c->config->protected_reads_denied &&
           protect_covers(p->c, &(struct target){RESOURCE_HOST, NULL, name, aliases_of(p, name)});
}

void nodes_note_offline(struct pve *p, const char *only, const char *consequence)
{
    EACH_ITEM (row, p->resources) {
        const char *name = node_name(row), *status = name ? pve_text(p->arena, row, "status") : NULL;

        if (name && !text_is(status, "online") && (!only || text_is(only, name)) && !node_is_hidden(p, name))
            pve_note(p, "The node %s is %s, so %s.", name,
                     text_is(status, "offline") ? status : "in an unknown state", consequence);
    }
}

void nodes_host_names(struct arena *a, const struct config *config, struct words *names)
{
    EACH_MEMBER (cluster, settings, get(config->settings, "proxmox")) {
        struct words groups = groups_of(a, cluster, settings);

        words_add_all(a, names, words_argv(a, &groups));
        EACH_MEMBER (node, entry, get(settings, "nodes"))
            words_add(a, names, node);
    }
}

static struct host *host_for(struct arena *a, const char *cluster, const json_t *settings, const char *name,
                             const char *address)
{
    const json_t *ssh = get(settings, "ssh"), *own = node_settings(settings, name);
    struct host *host = NEW(a, struct host);

    *host = (struct host){
        .name = name,
        .ssh = arena_printf(a, "%s@%s", get(ssh, "user") ? get_text(ssh, "user") : "root", address),
        .port = (int)get_int(get(own, "port") ? own : ssh, "port"),
        .identity = get_text(ssh, "identity"),
        .known_hosts = get_text(ssh, "known_hosts"),
        .ssh_config = get_text(ssh, "ssh_config"),
        .sudo = get_bool(ssh, "sudo"),
        .revert_ms = 60000,
        .groups = groups_of(a, cluster, settings),
    };
    return host;
}

/* The address where the token may read it, else the name. */
static const char *way_to(struct pve *p, const char *node)
{
    const char *address = cluster_address(p, node);

    return address && text_made_of(address, ".:") ? address : node;
}

/* A node whose address is in the config is found without the API, which may be what needs repair. */
static bool find_in_cluster(struct call *c, const char *cluster, const json_t *settings, const char *name,
                            const struct host **ret)
{
    EACH_MEMBER (node, entry, get(settings, "nodes"))
        if (strcasecmp(node, name) == 0 && get(entry, "address")) {
            *ret = host_for(c->arena, cluster, settings, node, get_text(entry, "address"));
            return true;
        }
    struct pve *p = pve_open(c, cluster);
    if (!p || !pve_resources(p))
        return false;
    const char *node = node_name(node_row(p->resources, name));
    if (node)
        *ret = host_for(c->arena, cluster, settings, node, way_to(p, node));
    return true;
}

bool nodes_find_host(struct call *c, const char *name, const struct host **ret)
{
    struct failure failure = {0};

    EACH_MEMBER (cluster, settings, syntax_pve_node(name) ? NULL : get(c->config->settings, "proxmox")) {
        const struct host *found = NULL;

        if (get(settings, "ssh") && !find_in_cluster(c, cluster, settings, name, &found))
            failure = c->w->failure;
        work_forgive(c->w);
        if (found && *ret)
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "More than one cluster has a node %s." NEXT
                        "The admin gives each a name of its own under `hosts`.",
                        name);
        *ret = found ? found : *ret;
    }
    if (*ret || !failure.code)
        return true;
    return fail(c->w, ERR_UNAVAILABLE,
                "%s is no configured host, and whether it is a Proxmox node is not known. %s" NEXT "%s", name,
                failure.message, failure.hint);
}

/* `*known` is the cluster's last answer, the address of each node. It stays when the cluster gives none now. */
static bool known_nodes(struct work *w, const struct gate *gate, const char *cluster, bool ask, json_t **known)
{
    const char *mark = arena_printf(w->arena, "proxmox nodes %s", cluster);
    json_t *nodes = new_object(w->arena);

    if (!marks_get(w, gate->store, mark, known))
        return false;
    if (!ask)
        return true;
    struct pve *p = pve_open_alone(w, &gate->config, cluster);
    if (!p || !pve_resources(p))
        return false;
    const json_t *resources = p->resources;
    EACH_ITEM (row, resources)
        if (node_name(row) && !syntax_pve_node(node_name(row)))
            put_text(nodes, node_name(row), way_to(p, node_name(row)));
    bool same = json_equal(nodes, *known);
    *known = nodes;
    return same || marks_set(w, gate->store, mark, nodes);
}

bool nodes_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts)
{
    EACH_MEMBER (cluster, settings, get(gate->config.settings, "proxmox")) {
        struct work aside = {w->arena, w->should_stop, w->stop_context};
        json_t *known = NULL;

        if (!get(settings, "ssh"))
            continue;
        if (!known_nodes(&aside, gate, cluster, ask, &known))
            w->failure = aside.failure;
        EACH_MEMBER (node, entry, get(settings, "nodes"))
            if (get(entry, "address"))
                *PUSH(w->arena, hosts) =
                    *host_for(w->arena, cluster, settings, node, get_text(entry, "address"));
        EACH_MEMBER (node, address, known)
            *PUSH(w->arena, hosts) = *host_for(w->arena, cluster, settings, node, json_string_value(address));
    }
    return !w->failure.code;
}
