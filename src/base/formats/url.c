#include "base/formats/url.h"

#include <arpa/inet.h>

bool url_parse_authority(struct arena *a, const char *text, struct url *ret)
{
    bool bracketed = *text == '[';
    size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");
    const char *rest = text + bracketed + length;
    struct in6_addr address;
    int64_t port = -1;

    ret->host = text_lower(a, arena_strndup(a, text + bracketed, length));
    if (bracketed ? *rest++ != ']' || inet_pton(AF_INET6, ret->host, &address) != 1
                  : !length || !text_made_of(ret->host, "._-"))
        return false;
    if (*rest &&
        (*rest != ':' || !isdigit((unsigned char)rest[1]) || !text_to_int(rest + 1, &port) || port > 65535))
        return false;
    ret->port = (int)port;
    return true;
}

bool url_parse(struct arena *a, const char *text, struct url *ret)
{
    ret->tls = strncasecmp(text, "https://", 8) == 0;
    if (!ret->tls && strncasecmp(text, "http://", 7) != 0)
        return false;
    const char *authority = text + 7 + ret->tls;
    ret->path = authority + strcspn(authority, "/?#");
    for (const char *at = ret->path; *at; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    if (!url_parse_authority(a, arena_strndup(a, authority, (size_t)(ret->path - authority)), ret))
        return false;
    if (ret->port < 0)
        ret->port = ret->tls ? 443 : 80;
    return true;
}

const char *url_origin(struct arena *a, const struct url *url)
{
    return arena_printf(a, strchr(url->host, ':') ? "http%s://[%s]%s" : "http%s://%s%s", url->tls ? "s" : "",
                        url->host, url->port == (url->tls ? 443 : 80) ? "" : arena_printf(a, ":%d", url->port));
}

const char *address_normal(struct arena *a, const char *text)
{
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    struct in6_addr binary;
    char spelt[INET6_ADDRSTRLEN];

    return inet_pton(family, text, &binary) == 1
               ? arena_strdup(a, inet_ntop(family, &binary, spelt, sizeof spelt))
               : NULL;
}

bool url_host_is_address(const char *host)
{
    struct in6_addr address;

    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

bool url_host_is_loopback(const char *host)
{
    struct in6_addr six;
    struct in_addr four;

    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> 24 == 127;
    return text_is(host, "localhost") || (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

bool url_is_loopback(const char *text)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct url url;

    return url_parse(&scratch, text, &url) && url_host_is_loopback(url.host);
}

const char *url_problem(struct arena *a, const char *text)
{
    struct url url;

    if (!url_parse(a, text, &url))
        return "must be an address such as https://ops.example.org, without a user or a password";
    return url.tls || url_host_is_loopback(url.host) ? NULL
                                                     : "must start with https://, unless it is on loopback";
}
