/* get_network: bridges, SDN and the firewall, as they are configured. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

#define SETS_LIMIT 50

struct network_args {
    struct subject s;
    int64_t offset;
    struct pve_node node;
};

static bool resolve(struct call *c, void *args)
{
    struct network_args *a = args;

    if (a->s.guest)
        return subject_resolve(c, &a->s);
    return (a->s.p = pve_open(c, a->s.cluster)) && pve_resources(a->s.p) && protection_allows_reads(a->s.p) &&
           (!a->s.node || node_resolve(a->s.p, a->s.node, &a->node));
}

static void note_gap(struct pve *p, const char *gap)
{
    if (gap) {
        put_bool(p->c->result, "incomplete", true);
        pve_note(p, "%s", gap);
    }
}

/* Passes the reply on. One that is missing leaves the rest of the result standing. */
static const json_t *part(struct pve *p, const char *what, const json_t *reply)
{
    if (!reply)
        note_gap(p, arena_printf(p->arena, "%s could not be read. %s", what, work_clear_error(p->w)));
    return reply;
}

static void put_rows(struct arena *a, json_t *to, const char *key, const json_t *rows,
                     const char *const fields[])
{
    json_t *list = rows ? put_array(to, key) : NULL;

    EACH_ITEM (row, rows)
        copy_texts(a, push_object(list), row, fields);
}

static json_t *rules_of(struct arena *a, const json_t *rows)
{
    json_t *rules = new_array(a);

    EACH_ITEM (row, rows) {
        json_t *to = push_object(rules);

        copy_int(to, "pos", row, "pos");
        copy_texts(a, to, row,
                   WORDS("type", "action", "macro", "iface", "source", "dest", "proto", "sport", "dport",
                         "icmp-type", "comment"));
        put_bool(to, "enabled", pve_flag(row, "enable"));
    }
    return rules;
}

/* A rule of the type `group` has the group's name as its action. */
static void put_groups(struct pve *p, json_t *firewall, const json_t *rules)
{
    EACH_ITEM (rule, rules) {
        const char *name = text_is(get_text(rule, "type"), "group") ? get_text(rule, "action") : NULL;

        if (!name || get(get(firewall, "groups"), name))
            continue;
        const json_t *rows = part(p, "A security group",
                                  pve_get_list(p, "/cluster/firewall/groups/%s", rest_encode(p->arena, name)));
        if (rows)
            put(put_object(firewall, "groups"), name, rules_of(p->arena, rows));
    }
}

static void put_names(struct pve *p, json_t *firewall, const char *path)
{
    const json_t *sets = part(p, "The IP sets", pve_get_list(p, "%s/firewall/ipset", path));

    put_rows(p->arena, firewall, "aliases",
             part(p, "The aliases", pve_get_list(p, "%s/firewall/aliases", path)), WORDS("name", "cidr"));
    if (json_array_size(sets) > SETS_LIMIT)
        note_gap(p, "Only the first 50 IP sets are shown.");
    EACH_ITEM (set, sets) {
        const char *name = set_at < SETS_LIMIT ? get_text(set, "name") : NULL;

        if (name)
            put_rows(p->arena, put_object(firewall, "ipsets"), name,
                     part(p, "An IP set",
                          pve_get_list(p, "%s/firewall/ipset/%s", path, rest_encode(p->arena, name))),
                     WORDS("cidr", "nomatch"));
    }
}

/* Returns its state in words. No level filters anything while the cluster's switch is off. */
static const char *put_firewall(const struct network_args *a, const char *path)
{
    struct pve *p = a->s.p;
    bool of_cluster = text_is(path, "/cluster"), of_node = !of_cluster && !a->s.guest;
    const json_t *master = part(p, "The cluster's firewall", pve_get_object(p, "/cluster/firewall/options")),
                 *options = of_cluster
                                ? master
                                : part(p, "Its firewall", pve_get_object(p, "%s/firewall/options", path)),
                 *rows = part(p, "The rules", pve_get_list(p, "%s/firewall/rules", path));
    json_t *firewall = put_object(p->c->result, "firewall"), *rules = rules_of(p->arena, rows);
    bool on = get(options, "enable") ? pve_flag(options, "enable") : of_node;

    if (options) {
        put_bool(firewall, "enabled", on);
        copy_texts(p->arena, firewall, options,
                   WORDS("policy_in", "policy_out", "policy_forward", "macfilter", "ipfilter", "nftables"));
    }
    if (options && !of_node && !get(options, "policy_in"))
        put_text(firewall, "policy_in", "DROP");
    if (options && master)
        put_bool(firewall, "in_effect", on && pve_flag(master, "enable"));
    put_groups(p, firewall, rules);
    if (!of_node)
        put_names(p, firewall, path);
    if (rows)
        result_page(p->c, "rules", rules, a->offset, 0);
    return options && !on                ? "off"
           : !options || !master         ? "in a state that could not be read"
           : !pve_flag(master, "enable") ? "without effect, since the cluster's is off"
                                         : "on";
}

/* Version 9 calls a zone's row `network`, and version 8 `sdn`. */
static void put_sdn(struct pve *p)
{
    json_t *sdn = put_object(p->c->result, "sdn"), *zones = put_array(sdn, "zones");

    EACH_ITEM (row, p->resources) {
        const char *zone =
            pve_text(p->arena, row, text_is(get_text(row, "network-type"), "zone") ? "network" : "sdn");

        if (!zone || text_is(zone, "localnetwork") || node_is_hidden(p, get_text(row, "node")))
            continue;
        json_t *to = push_object(zones);
        put_text(to, "zone", zone);
        copy_texts(p->arena, to, row, WORDS("zone-type", "node", "status"));
    }
    put_rows(p->arena, sdn, "vnets", part(p, "SDN", pve_get_list(p, "/cluster/sdn/vnets")),
             WORDS("vnet", "zone", "tag", "alias", "vlanaware"));
    note_gap(p, privilege_gap(p, "zones and vnets", "/sdn", "SDN.Audit"));
}

static void put_interfaces(struct pve *p, const struct pve_node *node)
{
    const json_t *rows = part(p, "Its interfaces", pve_get_list(p, "%s/network", node->path)),
                 *sorted = pve_sorted(p->arena, rows, "iface", false);

    EACH_ITEM (row, sorted) {
        json_t *to = push_object(put_array(p->c->result, "interfaces"));

        copy_texts(p->arena, to, row,
                   WORDS("iface", "type", "cidr", "gateway", "cidr6", "gateway6", "mtu", "bridge_ports",
                         "bridge_vids", "ovs_ports", "slaves", "bond_mode", "vlan-id", "vlan-raw-device",
                         "comments"));
        put_bool(to, "active", pve_flag(row, "active"));
        if (pve_flag(row, "bridge_vlan_aware"))
            put_bool(to, "vlan_aware", true);
    }
    note_gap(p, privilege_gap(p, "bridges", "/sdn/zones/localnetwork", "SDN.Audit"));
}

static bool put_cards(struct pve *p, struct guest *g)
{
    if (!guest_read(p, g))
        return false;
    guest_put(p->c, g);
    EACH_MEMBER (key, value, g->config) {
        const char *card = text_matches(key, "net[0-9]*") ? pve_text(p->arena, g->config, key) : NULL;

        if (!card)
            continue;
        json_t *to = push_object(put_array(p->c->result, "cards"));
        put_text(to, "name", key);
        put_text(to, "bridge", pve_property(p->arena, card, "bridge"));
        put_text(to, "vlan", pve_property(p->arena, card, "tag"));
        put_bool(to, "filtered", text_is(pve_property(p->arena, card, "firewall"), "1"));
        if (!get_bool(to, "filtered"))
            note(p->c, "No rule applies to %s, which lacks firewall=1.", key);
    }
    return true;
}

static bool run(struct call *c, void *args)
{
    struct network_args *a = args;
    struct pve *p = a->s.p;

    if (a->s.guest && !put_cards(p, &a->s.g))
        return false;
    if (a->node.name)
        put_interfaces(p, &a->node);
    else if (!a->s.guest)
        put_sdn(p);
    const char *state = put_firewall(a, a->s.guest ? a->s.g.path : a->node.name ? a->node.path : "/cluster");
    say(c, "The firewall of %s is %s.",
        a->s.guest     ? a->s.g.label
        : a->node.name ? a->node.name
                       : p->name,
        state);
    return true;
}

const struct tool tool_get_network = {
    .name = "get_network",
    .summary = "Show Proxmox's firewall and SDN, or a node's bridges and firewall, or a guest's.",
    .example = "{\"node\":\"pve1\"}",
    .tier = TIER_GREEN,
    PARAMS(struct network_args, {NODE_FIELD(struct subject), .help = "Or guest, or neither."},
           {FIELD(struct subject, guest), .aliases = WORDS("vmid"), .names = RESOURCE_GUEST,
            .help = "VMID or name."},
           {OFFSET_FIELD(struct network_args)}, {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .run = run,
};
