#include "toolsets/proxmox/nodes/hosts.h"

#include "gate/tool/inventory.h"
#include "gate/tool/registry.h"
#include "store/marks.h"

/* The start contacts no cluster, so only the nodes in the config are known to a policy rule. */
void nodes_host_names(struct arena *a, const struct config *config, struct words *names)
{
    EACH_MEMBER (cluster, settings, get(config->settings, "proxmox")) {
        struct words groups = nodes_groups(a, cluster, settings);

        words_extend(a, names, &groups);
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
        .revert_ms = USUAL_REVERT_MS,
        .groups = nodes_groups(a, cluster, settings),
    };
    return host;
}

/* The address where the token may read it, else the name. */
static const char *way_to(struct pve *p, const char *node)
{
    const char *address = node_address(p, node);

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
    const char *node = node_name(node_row(p, name));
    if (node)
        *ret = host_for(c->arena, cluster, settings, node, way_to(p, node));
    return true;
}

static bool fail_ambiguous(struct work *w, const char *name)
{
    return fail(w, ERR_INVALID_ARGUMENT,
                "More than one cluster has a node %s." NEXT
                "The admin gives each a name of its own under `hosts`.",
                name);
}

bool nodes_find_host(struct call *c, const char *name, const struct host **ret)
{
    struct failure failure = {0};

    EACH_MEMBER (cluster, settings, syntax_pve_node(name) ? NULL : get(c->config->settings, "proxmox")) {
        const struct host *found = NULL;

        if (get(settings, "ssh") && !find_in_cluster(c, cluster, settings, name, &found))
            failure = c->w->failure;
        work_clear_error(c->w);
        if (found && *ret)
            return fail_ambiguous(c->w, name);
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
    EACH_ITEM (row, p->nodes)
        if (!syntax_pve_node(node_name(row)))
            put_text(nodes, node_name(row), way_to(p, node_name(row)));
    bool same = json_equal(nodes, *known);
    *known = nodes;
    return same || marks_set(w, gate->store, mark, nodes);
}

static bool add_cluster(struct work *w, const struct gate *gate, const char *cluster, bool ask,
                        struct hosts *hosts)
{
    const json_t *settings = get(get(gate->config.settings, "proxmox"), cluster);
    json_t *known = NULL;
    bool answered = known_nodes(w, gate, cluster, ask, &known);

    EACH_MEMBER (node, entry, get(settings, "nodes"))
        if (get(entry, "address"))
            *PUSH(w->arena, hosts) = *host_for(w->arena, cluster, settings, node, get_text(entry, "address"));
    EACH_MEMBER (node, address, known)
        if (!get(node_settings(settings, node), "address"))
            *PUSH(w->arena, hosts) = *host_for(w->arena, cluster, settings, node, json_string_value(address));
    return answered;
}

bool nodes_list_hosts(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts)
{
    struct word_set names = {0}, shared = {0};
    struct hosts all = {0};

    EACH_MEMBER (cluster, settings, get(gate->config.settings, "proxmox")) {
        struct work aside = work_beside(w, w->arena);

        if (get(settings, "ssh") && !add_cluster(&aside, gate, cluster, ask, &all))
            w->failure = aside.failure;
    }
    EACH (host, &all)
        if (!set_add(w->arena, &names, text_lower(w->arena, host->name)))
            set_add(w->arena, &shared, text_lower(w->arena, host->name));
    /* Such a name would stand for the first cluster's node, and the other would be missed. */
    EACH (host, &all)
        if (!set_has(&shared, text_lower(w->arena, host->name)))
            *PUSH(w->arena, hosts) = *host;
    return shared.words.count ? fail_ambiguous(w, words_join(w->arena, &shared.words, ", ")) : !w->failure.code;
}

bool node_plan_login(struct pve *p, const char *node, const struct host **ret)
{
    if (!inventory_find(p->c, node, ret))
        return false;
    /* A host that merely has the node's name could hold another guest of the same number. */
    if (*ret && (words_have(&(*ret)->groups, p->name) || host_leads_to_node(p, *ret, node)))
        target_add(p->c, RESOURCE_OTHER, *ret, node)->affected_only = true;
    else
        plan_block(
            p->c,
            "This needs SSH to %s. The admin sets `ssh` for the cluster, or puts that host in the group %s.",
            node, p->name);
    return true;
}
