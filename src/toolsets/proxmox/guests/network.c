/* get_guest_network. */
#include "toolsets/proxmox/guests/exec_agent.h"
#include "toolsets/proxmox/proxmox.h"

struct network_args {
    struct subject s;
    int64_t offset;
};

static void add_address(struct arena *a, struct word_set *addresses, const char *address)
{
    if (address && !text_matches_any(text_lower(a, address), WORDS("127.*", "::1", "::1/*", "fe80:*")))
        set_add(a, addresses, address);
}

static struct words addresses_of(struct arena *a, const json_t *interface)
{
    struct word_set addresses = {0};

    EACH_ITEM (one, get(interface, "ip-addresses")) {
        const char *address = pve_text(a, one, "ip-address"), *prefix = pve_text(a, one, "prefix");

        add_address(a, &addresses, address && prefix ? arena_printf(a, "%s/%s", address, prefix) : address);
    }
    add_address(a, &addresses, pve_text(a, interface, "inet"));
    add_address(a, &addresses, pve_text(a, interface, "inet6"));
    return addresses.words;
}

/* Those that Proxmox gave the guest come first, before the bridges and tunnels within it. */
static json_t *seen_interfaces(struct arena *a, const json_t *interfaces, const json_t *config)
{
    const char *configured = text_lower(a, json_compact(a, config));
    json_t *own = new_array(a), *inner = new_array(a);

    EACH_ITEM (interface, interfaces) {
        const char *mac = pve_text(a, interface, get(interface, "hwaddr") ? "hwaddr" : "hardware-address");
        bool is_own = mac && strstr(configured, text_lower(a, mac));
        struct words addresses = addresses_of(a, interface);

        if (!is_own && !addresses.count)
            continue;
        json_t *row = push_object(is_own ? own : inner);
        copy_texts(a, row, interface, WORDS("name"));
        put_text(row, "mac", mac);
        put_words(row, "addresses", &addresses);
    }
    json_array_extend(own, inner);
    return own;
}

static json_t *configured_interfaces(struct arena *a, const struct guest *g)
{
    json_t *rows = new_array(a);

    EACH_MEMBER (key, value, g->config) {
        const char *card = text_matches(key, "net[0-9]*") ? pve_text(a, g->config, key) : NULL;
        struct word_set addresses = {0};

        if (!card)
            continue;
        const char *ip =
            guest_is_vm(g) ? pve_text(a, g->config, arena_printf(a, "ipconfig%s", key + strlen("net"))) : card;
        json_t *row = push_object(rows);
        put_text(row, "name", key);
        put_text(row, "bridge", pve_property(a, card, "bridge"));
        add_address(a, &addresses, pve_property(a, ip, "ip"));
        add_address(a, &addresses, pve_property(a, ip, "ip6"));
        put_words(row, "addresses", &addresses.words);
    }
    return pve_sorted(a, rows, "name", false);
}

static bool run(struct call *c, void *args)
{
    struct network_args *a = args;
    struct guest *g = &a->s.g;
    const json_t *seen = NULL;

    if (!guest_read(a->s.p, g))
        return false;
    const char *why = arena_printf(c->arena, "It is %s.", guest_state(g->status));
    if (text_is(guest_state(g->status), "running")) {
        seen = guest_is_vm(g)
                   ? get(agent_reply(a->s.p, pve_get(a->s.p, "%s/agent/network-get-interfaces", g->path)),
                         "result")
                   : pve_get(a->s.p, "%s/interfaces", g->path);
        why = c->w->failure.code ? work_clear_error(c->w) : "It reported no interfaces.";
    }
    guest_put(c, g);
    put_text(c->result, "source", !json_is_array(seen) ? "config" : guest_is_vm(g) ? "agent" : "container");
    if (json_is_array(seen))
        say(c, "The addresses that %s reports.", g->label);
    else
        say(c, "These are the configured addresses of %s, not ones seen in use. %s", g->label, why);
    result_page(c, "interfaces",
                json_is_array(seen) ? seen_interfaces(c->arena, seen, g->config)
                                    : configured_interfaces(c->arena, g),
                a->offset, 0);
    return true;
}

const struct tool tool_get_guest_network = {
    .name = "get_guest_network",
    .summary = "Show a Proxmox guest's IP addresses.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_GREEN,
    PARAMS(struct network_args, {SUBJECT_GUEST}, {OFFSET_FIELD(struct network_args)}, {SUBJECT_CLUSTER}),
    .resolve = subject_resolve,
    .run = run,
};
