#include "transport/shell/addresses.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

const char *addresses_resolve(struct arena *a, const char *name, bool ask, struct word_set *addresses)
{
    NO_UNWINDING;
    struct addrinfo wanted = {.ai_flags = ask ? 0 : AI_NUMERICHOST, .ai_socktype = SOCK_STREAM}, *found = NULL;
    int status = getaddrinfo(name, NULL, &wanted, &found);

    if (status != 0)
        return arena_printf(a, "%s does not resolve: %s", name, gai_strerror(status));
    for (const struct addrinfo *one = found; one; one = one->ai_next) {
        char text[NI_MAXHOST];

        if (getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST) != 0)
            continue;
        const char *mapped = strchr(text, '.') ? text_after(text, "::ffff:") : NULL;
        set_add(a, addresses, arena_strdup(a, mapped ? mapped : text));
    }
    freeaddrinfo(found);
    return NULL;
}

bool address_is_ours(const char *ipv4)
{
    struct ifaddrs *all;
    struct in_addr wanted;
    bool found = false;

    if (!ipv4 || inet_pton(AF_INET, ipv4, &wanted) != 1 || getifaddrs(&all) < 0)
        return false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        found |= one->ifa_addr && one->ifa_addr->sa_family == AF_INET && !(one->ifa_flags & IFF_LOOPBACK) &&
                 ((const struct sockaddr_in *)(const void *)one->ifa_addr)->sin_addr.s_addr == wanted.s_addr;
    freeifaddrs(all);
    return found;
}
