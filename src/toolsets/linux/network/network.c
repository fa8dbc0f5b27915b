#include "host/kernel.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/interfaces.h"
#include "transport/shell/identity.h"

#include <arpa/inet.h>

struct list_args {
    const struct host *host;
    int64_t offset;
};

static void add_address(json_t *book, const char *interface, bool is_six, const char *address)
{
    push_text(put_array(put_object(book, interface), is_six ? "ipv6_addresses" : "ipv4_addresses"), address);
}

static void addresses_from_ip(struct arena *a, const char *printed, json_t *book)
{
    struct words lines = text_split(a, printed, "\n");

    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");

        if (f.count >= 4 && text_starts(f.items[2], "inet"))
            add_address(book, arena_strndup(a, f.items[1], strcspn(f.items[1], "@")),
                        text_is(f.items[2], "inet6"), f.items[3]);
    }
}

/* The kernel's files name an IPv4 address's interface only through the route to its subnet. */
static void place_address(struct arena *a, const char *address, const struct words *routes, json_t *book)
{
    EACH (line, routes) {
        struct words f = text_split(a, *line, " \t");
        uint32_t mask = f.count >= 8 ? (uint32_t)strtoul(f.items[7], NULL, 16) : 0;

        if (mask && text_is(f.items[2], "00000000") &&
            (inet_addr(address) & mask) == strtoul(f.items[1], NULL, 16)) {
            add_address(book, f.items[0], false, arena_printf(a, "%s/%d", address, __builtin_popcount(mask)));
            return;
        }
    }
}

static void addresses_from_proc(struct arena *a, const struct survey *s, json_t *book)
{
    struct words own = identity_local_ipv4(a, survey_file(s, "/proc/net/fib_trie"));
    struct words routes = text_split(a, survey_file(s, "/proc/net/route"), "\n");
    struct words sixes = text_split(a, survey_file(s, "/proc/net/if_inet6"), "\n");

    EACH (address, &own)
        place_address(a, *address, &routes, book);
    EACH (line, &sixes) {
        struct words f = text_split(a, *line, " ");
        const char *address = f.count >= 6 ? parse_proc_address(a, f.items[0], 32, true) : NULL;

        if (address)
            add_address(book, f.items[5], true,
                        arena_printf(a, "%s/%ld", address, strtol(f.items[2], NULL, 16)));
    }
}

static void put_gateways(struct call *c, const struct survey *s)
{
    struct words routes = text_split(c->arena, survey_file(s, "/proc/net/route"), "\n");

    EACH (line, &routes) {
        struct words f = text_split(c->arena, *line, " \t");

        if (f.count < 8 || !text_is(f.items[1], "00000000") || !text_is(f.items[7], "00000000"))
            continue;
        json_t *route = push_object(put_array(c->result, "default_routes"));
        put_text(route, "interface", f.items[0]);
        put_text(route, "gateway",
                 parse_proc_address(c->arena, f.items[2], 8,
                                    text_is(survey_file(s, "/sys/kernel/cpu_byteorder"), "big")));
    }
}

static void put_interface(json_t *row, const struct interface *interface, json_t *addresses)
{
    interface_put_basics(row, interface);
    put_text_or_null(row, "duplex", interface->duplex);
    put(row, "ipv4_addresses", put_array(addresses, "ipv4_addresses"));
    put(row, "ipv6_addresses", put_array(addresses, "ipv6_addresses"));
    put_int(row, "rx_bytes", interface->rx_bytes);
    put_int(row, "tx_bytes", interface->tx_bytes);
    put_int(row, "rx_errors", interface->rx_errors);
    put_int(row, "tx_errors", interface->tx_errors);
    put_int(row, "rx_dropped", interface->rx_dropped);
    put_int(row, "tx_dropped", interface->tx_dropped);
    if (interface->bond_mode) {
        put_text(row, "bond_mode", interface->bond_mode);
        put_words(row, "bond_members", &interface->bond_members);
    }
}

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct survey *s = survey_new(c->w, a->host);
    json_t *rows = new_array(c->arena), *book = new_object(c->arena);
    struct interfaces interfaces;

    interfaces_want(s);
    survey_want_files(
        s, WORDS("/proc/net/route", "/proc/net/fib_trie", "/proc/net/if_inet6", "/sys/kernel/cpu_byteorder"));
    survey_want(s, "ip", &(struct command){WORDS("ip", "-o", "addr", "show")});
    if (!survey_take(s, 0) || !interfaces_seen(c, s, &interfaces))
        return false;
    const char *printed = survey_text(s, "ip");
    if (printed) {
        addresses_from_ip(c->arena, printed, book);
    } else {
        note(c, "Addresses come from /proc/net, so one without a route to its subnet is missing. %s",
             work_clear_error(c->w));
        addresses_from_proc(c->arena, s, book);
    }
    EACH (interface, &interfaces)
        put_interface(push_object(rows), interface, put_object(book, interface->name));
    say(c, "%zu interface%s on %s, without the loopback.", interfaces.count, plural(interfaces.count),
        a->host->name);
    put_gateways(c, s);
    result_page(c, "interfaces", rows, a->offset, 0);
    return true;
}

const struct tool tool_network_list = {
    .name = "network_list",
    .summary = "List interfaces with addresses, state and counters.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)}, {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};
