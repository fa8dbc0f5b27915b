#include "host/sshd/config.h"

#include "base/lookup.h"
#include "host/files/file_edit.h"

#define MOST_TRIES 3

static const char *const hardened_keys[] = {"passwordauthentication",
                                            "kbdinteractiveauthentication",
                                            "challengeresponseauthentication",
                                            "permitrootlogin",
                                            "pubkeyauthentication",
                                            "maxauthtries",
                                            NULL};

struct directive {
    const char *key; /* in lower case; "" for a blank line or a comment */
    struct words values;
};

static struct directive directive_of(struct arena *a, const char *line)
{
    struct words words = text_split(a, line, " \t\r=\"");
    struct directive directive = {""};

    for (size_t i = 0; i < words.count && *words.items[i] != '#'; i++)
        if (i)
            words_add(a, &directive.values, words.items[i]);
        else
            directive.key = text_lower(a, words.items[i]);
    return directive;
}

struct words sshd_file_values(struct arena *a, const char *text, const char *key)
{
    struct words lines = text_split(a, text, "\n"), values = {0};

    EACH (line, &lines) {
        struct directive directive = directive_of(a, *line);

        if (text_is(directive.key, key) && directive.values.count)
            words_add(a, &values, directive.values.items[0]);
    }
    return values;
}

const char *sshd_value(struct arena *a, const char *effective, const char *key)
{
    struct words values = sshd_file_values(a, effective, key);

    if (!values.count)
        return NULL;
    return text_is(values.items[0], "without-password") ? "prohibit-password" : values.items[0];
}

/* A ListenAddress with a port of its own ignores Port, so only these lines tell the truth. */
struct words sshd_ports(struct arena *a, const char *effective)
{
    struct words addresses = sshd_file_values(a, effective, "listenaddress");
    struct word_set ports = {0};
    struct listener listener;

    EACH (address, &addresses)
        if (listener_parse(a, *address, &listener))
            set_add(a, &ports, listener.port);
    return ports.words;
}

bool sshd_address_has_port(const char *address)
{
    const char *colon = strrchr(address, ':');

    return colon && (colon == strchr(address, ':') || colon[-1] == ']');
}

const char *sshd_password_way(struct arena *a, const char *effective)
{
    if (!text_is(sshd_value(a, effective, "passwordauthentication"), "no"))
        return "PasswordAuthentication";
    return text_is(sshd_value(a, effective, "kbdinteractiveauthentication"), "yes") &&
                   text_is(sshd_value(a, effective, "usepam"), "yes")
               ? "KbdInteractiveAuthentication"
               : NULL;
}

bool sshd_root_needs_key(struct arena *a, const char *effective)
{
    const char *value = sshd_value(a, effective, "permitrootlogin");

    return value && !text_is(value, "yes");
}

const char *sshd_weakness(struct arena *a, const char *effective)
{
    const char *way = sshd_password_way(a, effective);
    int64_t tries = text_int(sshd_value(a, effective, "maxauthtries"));

    if (way)
        return arena_printf(a, "%s yes", way);
    if (!sshd_root_needs_key(a, effective))
        return "PermitRootLogin yes";
    if (!text_is(sshd_value(a, effective, "pubkeyauthentication"), "yes"))
        return "PubkeyAuthentication no";
    return tries > MOST_TRIES ? arena_printf(a, "MaxAuthTries %" PRId64, tries) : NULL;
}

const char *sshd_own_file(struct arena *a, const char *effective, const struct words *ports)
{
    int64_t tries = text_int(sshd_value(a, effective, "maxauthtries"));
    struct buf text = {a};

    buf_printf(&text,
               WRITTEN_BY "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitRootLogin %s\n"
                          "PubkeyAuthentication yes\nMaxAuthTries %" PRId64 "\n",
               sshd_root_needs_key(a, effective) ? sshd_value(a, effective, "permitrootlogin")
                                                 : "prohibit-password",
               tries > 0 ? MIN(tries, MOST_TRIES) : MOST_TRIES);
    EACH (port, ports)
        buf_printf(&text, "Port %s\n", *port);
    return buf_text(&text);
}

static const char *included_path(struct arena *a, const char *glob)
{
    return *glob == '/' ? glob : arena_printf(a, "/etc/ssh/%s", glob);
}

struct sshd_parts sshd_file_includes(struct arena *a, const struct sshd_part *file)
{
    struct words lines = text_split(a, file->text, "\n");
    struct sshd_parts includes = {0};
    const char *match = file->match;

    EACH (line, &lines) {
        struct directive directive = directive_of(a, *line);

        if (text_is(directive.key, "match"))
            match = text_trim(a, *line);
        else if (text_is(directive.key, "include"))
            EACH (glob, &directive.values)
                *PUSH(a, &includes) = (struct sshd_part){included_path(a, *glob), .match = match};
    }
    return includes;
}

struct words sshd_file_exceptions(struct arena *a, const struct sshd_part *file, const char *key)
{
    struct words lines = text_split(a, file->text, "\n"), matches = {0};
    const char *match = file->match;

    EACH (line, &lines) {
        struct directive directive = directive_of(a, *line);

        if (text_is(directive.key, "match"))
            match = text_trim(a, *line);
        else if (match && text_is(directive.key, key) && directive.values.count &&
                 strcasecmp(directive.values.items[0], "yes") == 0)
            words_add_once(a, &matches, match);
    }
    return matches;
}

static bool includes_ours(struct arena *a, const struct directive *directive)
{
    return ANY(glob, &directive->values,
               text_is(directive->key, "include") && text_matches(SSHD_OWN_FILE, included_path(a, *glob)));
}

/* How many lines come before the first Match, or before the Include of our file if that comes sooner. */
static size_t lines_ahead(struct arena *a, const struct words *lines, bool *ret_includes)
{
    size_t count = 0;

    for (*ret_includes = false; count < lines->count; count++) {
        struct directive directive = directive_of(a, lines->items[count]);

        *ret_includes = includes_ours(a, &directive);
        if (*ret_includes || text_is(directive.key, "match"))
            break;
    }
    return count;
}

const char *sshd_file_yielding(struct arena *a, const char *path, const char *text, bool without_ports)
{
    struct words lines = bytes_split(a, bytes_of(text), '\n');
    struct buf after = {a};
    bool is_main = text_is(path, SSHD_CONFIG), includes;
    size_t ahead = lines_ahead(a, &lines, &includes);

    if (is_main && !includes)
        buf_add(&after, "Include " SSHD_OWN_FILE "\n");
    if (is_main ? !includes : strcmp(path, SSHD_OWN_FILE) > 0)
        ahead = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const char *key = directive_of(a, lines.items[i]).key;

        if ((i < ahead && text_in(key, hardened_keys)) || (without_ports && text_is(key, "port")))
            buf_add(&after, "# Now set in 00-opsgate.conf: ");
        buf_printf(&after, "%s%s", lines.items[i], i + 1 < lines.count || text_ends(text, "\n") ? "\n" : "");
    }
    return buf_text(&after);
}

struct listeners sshd_socket_listeners(struct arena *a, const char *shown)
{
    struct words addresses = sshd_file_values(a, shown, "listen");
    struct listeners all = {0};
    struct listener one;

    EACH (address, &addresses)
        if (listener_parse(a, *address, &one))
            *PUSH(a, &all) = one;
    return all;
}

const char *sshd_socket_file(struct arena *a, const struct words *ports)
{
    return arena_printf(a, WRITTEN_BY "[Socket]\nBindIPv6Only=both\nListenStream=\nListenStream=%s\n",
                        words_join(a, ports, "\nListenStream="));
}
