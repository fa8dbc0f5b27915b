#include "host/probe/surroundings.h"

#include "base/formats/url.h"
#include "host/kernel.h"
#include "host/probe/request.h"
#include "transport/shell/identity.h"

static struct words fields_of(struct arena *a, const char *line)
{
    return text_split(a, arena_strndup(a, line, strcspn(line, "#;")), " \t\r");
}

static struct words lines_of(struct arena *a, const struct survey *s, const char *path)
{
    return text_split(a, survey_file(s, "%s", path), "\n");
}

static void add_gateway(struct arena *a, struct surroundings *around, const char *address)
{
    if (address && !name_is_loopback(address))
        words_add_once(a, &around->gateways, address);
}

static void take_network(struct arena *a, const struct survey *s, struct surroundings *ret)
{
    struct words fours = lines_of(a, s, "/proc/net/route"), sixes = lines_of(a, s, "/proc/net/ipv6_route"),
                 own = lines_of(a, s, "/proc/net/if_inet6");

    ret->own = identity_local_ipv4(a, survey_file(s, "/proc/net/fib_trie"));
    EACH (line, &own)
        if (strcspn(*line, " ") == 32 && parse_proc_address(a, *line, 32, true))
            words_add(a, &ret->own, parse_proc_address(a, *line, 32, true));
    EACH (line, &fours) {
        struct words f = fields_of(a, *line);

        if (f.count >= 8 && strlen(f.items[2]) == 8)
            add_gateway(a, ret,
                        parse_proc_address(a, f.items[2], 8,
                                           text_is(survey_file(s, "/sys/kernel/cpu_byteorder"), "big")));
    }
    EACH (line, &sixes) {
        struct words f = fields_of(a, *line);

        if (f.count >= 5 && strlen(f.items[4]) == 32)
            add_gateway(a, ret, parse_proc_address(a, f.items[4], 32, true));
    }
}

bool surroundings_load(struct work *w, const struct host *host, struct surroundings *ret)
{
    static const char *const resolver_files[] = {"/etc/resolv.conf", "/run/systemd/resolve/resolv.conf", NULL};
    struct arena *a = w->arena;
    struct survey *s = survey_new(w, host);

    survey_want_files(s, resolver_files);
    survey_want_files(s, WORDS("/etc/hosts", "/proc/sys/kernel/hostname", "/proc/net/fib_trie",
                               "/proc/net/if_inet6", "/proc/net/route", "/proc/net/ipv6_route",
                               "/sys/kernel/cpu_byteorder"));
    if (!survey_take(s, 0))
        return false;
    *ret = (struct surroundings){.hosts_file = survey_file(s, "/etc/hosts")};
    take_network(a, s, ret);
    if (survey_file(s, "/proc/sys/kernel/hostname"))
        words_add(a, &ret->own, probe_name(a, survey_file(s, "/proc/sys/kernel/hostname")));
    for (const char *const *file = resolver_files; *file; file++) {
        struct words lines = lines_of(a, s, *file);

        EACH (line, &lines) {
            struct words f = fields_of(a, *line);

            if (f.count >= 2 && text_is(f.items[0], "nameserver"))
                words_add_once(a, &ret->resolvers, probe_name(a, f.items[1]));
        }
    }
    return true;
}

struct words surroundings_addresses(struct arena *a, const struct surroundings *around, const char *name)
{
    struct words lines = text_split(a, around->hosts_file, "\n"), addresses = {0};

    EACH (line, &lines) {
        struct words f = strcasestr(*line, name) ? fields_of(a, *line) : (struct words){0};

        for (size_t i = 1; i < f.count; i++)
            if (text_is(probe_name(a, f.items[i]), name) && url_host_is_address(f.items[0]))
                words_add_once(a, &addresses, probe_name(a, f.items[0]));
    }
    return addresses;
}

bool name_is_loopback(const char *name)
{
    return url_host_is_loopback(name) || text_in(name, WORDS("0.0.0.0", "::"));
}
