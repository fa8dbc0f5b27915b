#include "transport/shell/identity.h"

#include "base/system/fs.h"
#include "transport/shell/addresses.h"
#include "transport/shell/ssh.h"
#include "transport/shell/survey.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define HOSTNAME "/proc/sys/kernel/hostname"

static const char *plain_name(struct arena *a, const char *name)
{
    const char *at = strrchr(name, '@');
    char *plain = text_lower(a, at ? at + 1 : name);

    if (text_ends(plain, "."))
        plain[strlen(plain) - 1] = '\0';
    return plain;
}

bool endpoint_of(struct work *w, const struct host *host, struct endpoint *ret)
{
    struct arena *a = w->arena;
    struct word_set addresses = {0};
    const char *settings;

    *ret = (struct endpoint){0};
    if (!host->ssh)
        return true;
    if (!ssh_settings(w, host, &settings))
        return false;
    const char *name = text_value(a, settings, "hostname", ' ');
    name = plain_name(a, name ? name : host->ssh);
    words_add(a, &ret->names, name);
    words_add_once(a, &ret->names, plain_name(a, host->ssh));
    ret->port = (int)text_int(text_value(a, settings, "port", ' '));
    ret->via = text_value(a, settings, "proxyjump", ' ');
    ret->via = ret->via ? ret->via : text_value(a, settings, "proxycommand", ' ');
    addresses_resolve(a, name, !ret->via, &addresses);
    ret->addresses = addresses.words;
    words_sort(&ret->addresses);
    return true;
}

static void add_own_address(struct arena *a, const char *address, struct word_set *own)
{
    if (!text_starts(address, "127.") && !text_is(address, "::1") && !text_starts(address, "fe80:"))
        addresses_resolve(a, address, false, own);
}

struct words identity_local_ipv4(struct arena *a, const char *fib_trie)
{
    struct words lines = text_split(a, fib_trie, "\n");
    struct word_set own = {0};
    const char *leaf = NULL;

    EACH (line, &lines)
        if (strstr(*line, "|-- "))
            leaf = strstr(*line, "|-- ") + 4;
        else if (leaf && strstr(*line, "/32 host LOCAL"))
            set_add(a, &own, leaf);
    return own.words;
}

static struct words own_addresses(struct arena *a, const struct survey *survey)
{
    struct word_set own = {0};
    struct words fours = identity_local_ipv4(a, survey_file(survey, "/proc/net/fib_trie"));
    struct words sixes = text_split(a, survey_file(survey, "/proc/net/if_inet6"), "\n");

    EACH (address, &fours)
        add_own_address(a, *address, &own);
    EACH (line, &sixes) {
        const char *x = *line;

        if (strlen(x) > 32 && !text_starts(x, "00000000"))
            add_own_address(a,
                            arena_printf(a, "%.4s:%.4s:%.4s:%.4s:%.4s:%.4s:%.4s:%.4s", x, x + 4, x + 8, x + 12,
                                         x + 16, x + 20, x + 24, x + 28),
                            &own);
    }
    return own.words;
}

static const char *own_value(struct arena *a, const char *file)
{
    struct bytes text;

    fs_read(a, file, KIB, &text);
    return text_trim(a, text.data);
}

static const char *scope_of(struct arena *a, const struct host *host, const struct identity *identity)
{
    const struct endpoint *e = &identity->endpoint;

    if (host->root)
        return arena_printf(a, "folder %s", host->root);
    if (!host->ssh ||
        (identity->is_this_machine && text_is(identity->hostname, plain_name(a, own_value(a, HOSTNAME)))))
        return "local";
    return arena_printf(a, "%s %d %s", e->addresses.count ? e->addresses.items[0] : e->names.items[0], e->port,
                        e->via ? e->via : "");
}

bool host_identify(struct work *w, const struct host *host, struct identity *ret)
{
    struct arena *a = w->arena;
    struct survey *survey = survey_new(w, host);

    *ret = (struct identity){0};
    survey_want_files(survey, WORDS(BOOT_ID, HOSTNAME, "/proc/net/fib_trie", "/proc/net/if_inet6"));
    if (!endpoint_of(w, host, &ret->endpoint) || !survey_take(survey, 0))
        return false;
    if (survey_file(survey, HOSTNAME))
        ret->hostname = plain_name(a, survey_file(survey, HOSTNAME));
    ret->boot_id = host->root ? NULL : survey_file(survey, BOOT_ID);
    ret->is_this_machine =
        (!host->ssh && !host->root) || text_is(survey_file(survey, BOOT_ID), own_value(a, BOOT_ID));
    ret->scope = scope_of(a, host, ret);
    ret->own_addresses = own_addresses(a, survey);
    if (text_is(ret->scope, "local") && !host->ssh) {
        words_add(a, &ret->endpoint.names, "localhost");
        words_add_all(a, &ret->endpoint.addresses, WORDS("127.0.0.1", "::1"));
    }
    return true;
}

static bool overlap(const struct words *one, const struct words *other)
{
    return ANY(word, one, words_have(other, *word));
}

static bool reached_alike(const struct endpoint *one, const struct endpoint *other)
{
    return overlap(&one->names, &other->names) || overlap(&one->addresses, &other->addresses);
}

bool identity_is_host(const struct identity *identity, const struct endpoint *other)
{
    /* Machines behind one address differ by port. */
    return (identity->endpoint.port == other->port && reached_alike(&identity->endpoint, other)) ||
           overlap(&identity->own_addresses, &other->addresses);
}

/* "db" and "db.example.org" are one name; "db.example.org" and "db.example.net" are two. */
static bool same_name(const char *one, const char *other)
{
    size_t length = strcspn(one, ".");

    if (strchr(one, '.') && strchr(other, '.'))
        return text_is(one, other);
    return !isdigit((unsigned char)*one) && length == strcspn(other, ".") && strncmp(one, other, length) == 0;
}

bool identity_is_named(const struct identity *identity, const struct endpoint *other)
{
    EACH (name, &other->names) {
        if (identity->hostname &&
            (text_matches(identity->hostname, *name) || same_name(*name, identity->hostname)))
            return true;
        EACH (ours, &identity->endpoint.names)
            if (text_matches(*ours, *name) || same_name(*name, *ours))
                return true;
        EACH (address, &identity->own_addresses)
            if (text_matches(*address, *name))
                return true;
    }
    return reached_alike(&identity->endpoint, other) || overlap(&identity->own_addresses, &other->addresses);
}
