#include "toolsets/proxmox/api/syntax.h"

#include "base/formats/utf8.h"
#include "base/text.h"

#include <arpa/inet.h>

static bool is_label(const char *text, size_t length)
{
    return length && length <= 63 && isalnum((unsigned char)*text) && isalnum((unsigned char)text[length - 1]);
}

const char *syntax_pve_node(const char *text)
{
    return text_made_of(text, "-_") && is_label(text, strlen(text))
               ? NULL
               : "a node's short name: letters, digits and dashes";
}

const char *syntax_pve_storage(const char *text)
{
    return isalpha((unsigned char)*text) && text_made_of(text, "-_.") ? NULL
                                                                      : "a storage's name, such as local-lvm";
}

const char *syntax_pve_volume(const char *text)
{
    return text_matches(text, "[A-Za-z]*:?*") && !strpbrk(text, ",=;") && !strstr(text, "/../")
               ? NULL
               : "a volume ID, such as local:iso/debian.iso";
}

const char *syntax_pve_name(const char *text)
{
    static const char must_be[] = "a DNS name: letters, digits, dashes and dots, and not digits alone";

    if (!text_made_of(text, "-.") || strlen(text) > 253 || text_is_digits(text))
        return must_be;
    for (size_t length; is_label(text, length = strcspn(text, ".")); text += length + 1)
        if (!text[length])
            return NULL;
    return must_be;
}

const char *syntax_pve_address(const char *text)
{
    SCOPED(arena_done) struct arena a = {0};
    struct words parts = bytes_split(&a, bytes_of(text), ',');
    const char *slash = parts.count ? strchr(parts.items[0], '/') : NULL;
    const char *gateway = parts.count == 2 ? text_after(parts.items[1], "gw=") : NULL;
    struct in_addr address;
    int64_t prefix;

    if (text_is(text, "dhcp") ||
        (slash && !text_ends(text, ",") && text_is_digits(slash + 1) && text_to_int(slash + 1, &prefix) &&
         prefix <= 32 &&
         inet_pton(AF_INET, arena_strndup(&a, parts.items[0], (size_t)(slash - parts.items[0])), &address) ==
             1 &&
         (parts.count == 1 || (gateway && inet_pton(AF_INET, gateway, &address) == 1))))
        return NULL;
    return "dhcp, or an IPv4 address with its prefix and an optional gateway: 192.0.2.5/24,gw=192.0.2.1";
}

const char *syntax_pve_keys(const char *text)
{
    SCOPED(arena_done) struct arena a = {0};
    struct words lines = text_split(&a, text, "\r\n");
    bool valid = lines.count;

    EACH (line, &lines)
        valid &= text_matches_any(*line, WORDS("ssh-* AAAA*", "ecdsa-* AAAA*", "sk-* AAAA*")) &&
                 !utf8_has_hidden(*line);
    return valid ? NULL : "OpenSSH public keys, one a line";
}

const char *syntax_pve_pool(const char *text)
{
    return *text != '/' && text_made_of(text, "._-/") && !text_ends(text, "/") && !strstr(text, "//")
               ? NULL
               : "a pool's name, such as lab or lab/web";
}

const char *syntax_pve_bridge(const char *text)
{
    return text_made_of(text, "._-") && strlen(text) <= 15 ? NULL : "a bridge's name, such as vmbr0";
}

const char *syntax_pve_cpu(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "._-") ? NULL
                                                                      : "a CPU type, such as host or x86-64-v3";
}

const char *syntax_pve_user(const char *text)
{
    return *text != '-' && text_made_of(text, "._-") && strlen(text) <= 32 ? NULL : "an account's name";
}

const char *syntax_pve_ip(const char *text)
{
    struct in6_addr address;

    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1
               ? NULL
               : "an IP address";
}
