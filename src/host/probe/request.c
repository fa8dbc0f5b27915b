#include "host/probe/request.h"

#include "base/formats/url.h"

#include <arpa/inet.h>

static const struct scheme {
    const char *name;
    enum probe_kind kind;
    int port;
    bool tls;
} schemes[] = {
    {"http", PROBE_HTTP, 80}, {"https", PROBE_HTTP, 443, true},
    {"tcp", PROBE_TCP},       {"tls", PROBE_TLS, 443, true},
    {"dns", PROBE_DNS},       {"ping", PROBE_PING},
    {"icmp", PROBE_PING},     {"route", PROBE_ROUTE},
};

const char *probe_name(struct arena *a, const char *text)
{
    char *name = text_lower(a, text), spelt[INET6_ADDRSTRLEN];
    struct in6_addr six;
    struct in_addr four;

    if (name[0] && name[1] && text_ends(name, "."))
        name[strlen(name) - 1] = '\0';
    if (inet_pton(AF_INET6, name, &six) == 1)
        return arena_strdup(a, IN6_IS_ADDR_V4MAPPED(&six)
                                   ? inet_ntop(AF_INET, &six.s6_addr[12], spelt, sizeof spelt)
                                   : inet_ntop(AF_INET6, &six, spelt, sizeof spelt));
    return inet_aton(name, &four) ? arena_strdup(a, inet_ntop(AF_INET, &four, spelt, sizeof spelt)) : name;
}

#define METADATA "a cloud's metadata service"
#define LINK_LOCAL "a link-local or metadata address"
#define MANY "a multicast or broadcast address"

static const char *forbidden_four(const uint8_t *bytes)
{
    /* Alibaba, Azure and Oracle. The other clouds use a link-local address. */
    static const uint8_t metadata[][4] = {{100, 100, 100, 200}, {168, 63, 129, 16}, {192, 0, 0, 192}};

    for (size_t i = 0; i < COUNT(metadata); i++)
        if (memcmp(bytes, metadata[i], 4) == 0)
            return METADATA;
    return bytes[0] == 169 && bytes[1] == 254 ? LINK_LOCAL : bytes[0] >= 224 ? MANY : NULL;
}

const char *probe_forbidden(const char *name)
{
    static const uint8_t nat64[] = {0, 0x64, 0xff, 0x9b};
    struct in6_addr six;
    uint8_t four[4];

    if (inet_pton(AF_INET, name, four) == 1)
        return forbidden_four(four);
    if (text_matches_any(name, WORDS("metadata", "metadata.goog", "metadata.google.internal",
                                     "metadata.tencentyun.com", "instance-data", "instance-data.*.internal",
                                     "fd00:ec2:*", "fd20:ce::254", "fd00:42::42", "fd00:a9fe:a9fe:*",
                                     "fd00:c1::a9fe:a9fe")))
        return METADATA;
    if (inet_pton(AF_INET6, name, &six) != 1)
        return NULL;
    /* These three forms carry an IPv4 address. */
    if (IN6_IS_ADDR_V4COMPAT(&six) || memcmp(six.s6_addr, nat64, sizeof nat64) == 0)
        return forbidden_four(&six.s6_addr[12]);
    if (six.s6_addr[0] == 0x20 && six.s6_addr[1] == 0x02)
        return forbidden_four(&six.s6_addr[2]);
    return IN6_IS_ADDR_LINKLOCAL(&six) ? LINK_LOCAL : IN6_IS_ADDR_MULTICAST(&six) ? MANY : NULL;
}

static bool fail_form(struct work *w, const char *why)
{
    return fail(w, ERR_INVALID_ARGUMENT,
                "The target %s." NEXT
                "Give a URL, NAME:PORT, tls://NAME:PORT, dns:NAME, ping:NAME, route:NAME or a bare name.",
                why);
}

/* Cuts "dns:" or "https://" off the text. In "dns:53", dns is a name. */
static bool take_scheme(struct work *w, const char **text, const struct scheme **ret)
{
    size_t length = strcspn(*text, ":/");
    const char *name = text_lower(w->arena, arena_strndup(w->arena, *text, length)), *rest = *text + length;
    bool slashes = text_starts(rest, "://");

    for (size_t i = 0; i < COUNT(schemes); i++)
        if (text_is(schemes[i].name, name) &&
            (slashes || (*rest == ':' && schemes[i].kind != PROBE_HTTP && !text_is_digits(rest + 1)))) {
            *text = rest + (slashes ? 3 : 1);
            *ret = &schemes[i];
            return true;
        }
    return !slashes || deny(w, "probe",
                            "A probe does not speak %.20s." NEXT
                            "It takes http, https, tcp, tls, dns, ping and route. Try the port with tcp.",
                            name);
}

/* The zone of an IPv6 address is dropped: only link-local ones have one, and those are refused. */
static bool take_place(struct arena *a, const char *authority, struct probe_request *ret)
{
    const char *unzoned = arena_strndup(a, authority, strcspn(authority, "%")),
               *bare = *unzoned == '[' && strchr(authority, '%') ? unzoned + 1 : unzoned;
    struct url url = {.host = bare, .port = -1};

    if ((!strchr(bare, ':') || !url_host_is_address(bare)) && !url_parse_authority(a, authority, &url))
        return false;
    ret->name = probe_name(a, url.host);
    ret->port = MAX(url.port, 0);
    return url.port && *ret->name != '-' && strlen(ret->name) < 254;
}

bool probe_parse(struct work *w, const char *text, enum probe_kind usual, struct probe_request *ret)
{
    struct arena *a = w->arena;
    const struct scheme *scheme = NULL;

    for (const char *at = text; *at; at++)
        if (!isgraph((unsigned char)*at))
            return fail_form(w, "has a blank or a character outside ASCII");
    if (!usual && text_is_digits(text + (*text == ':')) && strlen(text) <= 6)
        text = arena_printf(a, "localhost:%s", text + (*text == ':'));
    if (!take_scheme(w, &text, &scheme))
        return false;
    const char *path = text + strcspn(text, "/?#"), *authority = arena_strndup(a, text, (size_t)(path - text)),
               *at = strrchr(authority, '@');
    *ret = (struct probe_request){.login = at ? arena_strndup(a, authority, (size_t)(at - authority)) : NULL};
    if (!take_place(a, at ? at + 1 : authority, ret))
        return fail_form(w, "has no valid name, address or port");
    ret->kind = scheme      ? scheme->kind
                : usual     ? usual
                : *path     ? PROBE_HTTP
                : ret->port ? PROBE_TCP
                            : PROBE_REACH;
    for (size_t i = 0; !scheme && i < COUNT(schemes); i++)
        if (schemes[i].kind == ret->kind)
            scheme = &schemes[i];
    ret->tls = scheme && scheme->tls;
    ret->port = ret->port || !scheme ? ret->port : scheme->port;
    if (ret->kind == PROBE_HTTP)
        ret->path = arena_printf(a, "%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "#"), path);
    else if (ret->login || !text_in(path, WORDS("", "/")))
        return fail_form(w, "has a path or a login, which only HTTP takes");
    if ((ret->kind <= PROBE_TLS) != (ret->port != 0))
        return fail_form(w, ret->port ? "has a port, which this kind does not take" : "has no port");
    return true;
}

const char *probe_label(struct arena *a, const struct probe_request *r)
{
    if (r->kind == PROBE_HTTP)
        return arena_printf(a, "%s%.*s", url_origin(a, &(struct url){r->tls, r->name, r->port}),
                            (int)strcspn(r->path, "?"), r->path);
    return r->port ? arena_printf(a, strchr(r->name, ':') ? "[%s]:%d" : "%s:%d", r->name, r->port) : r->name;
}
