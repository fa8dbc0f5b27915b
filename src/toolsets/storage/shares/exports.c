#include "toolsets/storage/shares/exports.h"

#include "base/formats/octal.h"
#include "base/formats/path.h"
#include "base/lookup.h"

#include <arpa/inet.h>

/* Each client gets a copy of them. */
#define DEFAULTS_LIMIT 50

struct reader {
    struct arena *arena;
    const char *at;
    int number;
};

/* Of a backslash that joins the next line on, with its line break. At the file's end it joins nothing. */
static size_t continuation_length(const char *at)
{
    size_t length = *at == '\\' ? 1 + (at[1] == '\r') : 0;

    return !length || !at[length] ? length : at[length] == '\n' ? length + 1 : 0;
}

static void skip_blanks(struct reader *r)
{
    for (;;) {
        r->at += strspn(r->at, " \t\r\v\f");
        if (!continuation_length(r->at))
            return;
        r->at += continuation_length(r->at);
        r->number++;
    }
}

/* NULL at the end of the line or at its comment. */
static const char *next_word(struct reader *r)
{
    struct buf word = {r->arena};
    bool quoted = false;

    skip_blanks(r);
    if (!*r->at || *r->at == '\n' || *r->at == '#')
        return NULL;
    for (; *r->at && *r->at != '\n'; r->at++) {
        if (!quoted && (isspace((unsigned char)*r->at) || continuation_length(r->at)))
            break;
        if (*r->at == '"')
            quoted = !quoted;
        else
            buf_char(&word, *r->at);
    }
    return octal_decode(r->arena, buf_text(&word));
}

static void add_options(struct arena *a, struct export_line *line, struct words *into, const char *text)
{
    struct words options = text_split(a, text, ",");

    EACH (option, &options) {
        words_add(a, into, *option);
        if (syntax_export_option(*option) && !line->problem)
            line->problem = arena_printf(
                a, "The option %s is not known; exportfs drops the rest of a file after an unknown one.",
                *option);
    }
}

static void add_client(struct arena *a, struct export_line *line, const struct words *defaults,
                       const char *word)
{
    size_t host_length = strcspn(word, "(");
    struct export_client *client = PUSH(a, &line->clients);
    const char *list = word + host_length;

    client->host = host_length ? arena_strndup(a, word, host_length) : "*";
    words_extend(a, &client->options, defaults);
    if (*list ? !text_ends(list, ")") : strchr(word, ')') != NULL)
        line->problem = "Its brackets do not close, or hold a blank.";
    else if (!host_length && !line->problem)
        line->problem = "A blank stands before a bracket, so those options apply to everyone.";
    if (*list)
        add_options(a, line, &client->options, arena_strndup(a, list + 1, strcspn(list + 1, ")")));
}

static void read_clients(struct reader *r, const char *text, struct export_line *line)
{
    struct words defaults = {0};

    for (const char *word; line->tail_at = (size_t)(r->at - text), (word = next_word(r));) {
        if (*word == '-')
            add_options(r->arena, line, &defaults, word + 1);
        else
            add_client(r->arena, line, &defaults, word);
        if (defaults.count > DEFAULTS_LIMIT) {
            line->problem = "It has more than 50 default options, and only the first are shown.";
            defaults =
                words_of(r->arena, words_argv(r->arena, &(struct words){defaults.items, DEFAULTS_LIMIT}));
        }
    }
    if (!line->clients.count)
        *PUSH(r->arena, &line->clients) = (struct export_client){"*", defaults};
}

void exports_parse(struct arena *a, struct export_lines *into, const char *file, const char *text)
{
    for (struct reader r = {a, text, 1}; r.at && *r.at; r.number++) {
        struct export_line line = {file, .at = (size_t)(r.at - text), .tail_at = (size_t)(r.at - text),
                                   .number = r.number};

        /* On any line, since files get joined with cat. */
        if (text_starts(r.at, BOM)) {
            line.problem = "It starts with a byte order mark, which exportfs reads as part of the line.";
            r.at = text_after_bom(r.at);
        }
        const char *path = next_word(&r);
        if (path) {
            line.path = *path == '/' ? path_clean(a, path) : path;
            line.problem = *path == '/' ? line.problem : "It does not start with an absolute path.";
            read_clients(&r, text, &line);
        }
        r.at += strcspn(r.at, "\n");
        r.at += *r.at == '\n';
        line.length = (size_t)(r.at - text) - line.at;
        if (memmem(text + line.at, line.length, "\r/", 2)) {
            line.problem = "Its lines end in CR alone, so exportfs reads them as one. Save the file with LF.";
            line.path = path ? line.path : "(after a comment)";
        }
        if (line.path)
            *PUSH(a, into) = line;
    }
}

const char *export_format(struct arena *a, const char *path, const struct export_clients *clients)
{
    struct buf line = {a};

    buf_add(&line, octal_encode(a, path));
    EACH (client, clients) {
        buf_printf(&line, " %s", octal_encode(a, client->host));
        if (client->options.count)
            buf_printf(&line, "(%s)", octal_encode(a, words_join(a, &client->options, ",")));
    }
    return buf_text(&line);
}

struct export_clients exports_clients_of(struct arena *a, const struct export_lines *lines, const char *path)
{
    struct export_clients clients = {0};
    struct word_set hosts = {0};

    EACH (line, lines) {
        if (!text_is(line->path, path))
            continue;
        EACH (client, &line->clients)
            if (set_add(a, &hosts, client->host))
                *PUSH(a, &clients) = *client;
    }
    return clients;
}

void put_export_clients(json_t *object, const char *key, const struct export_clients *clients)
{
    json_t *rows = put_array(object, key);

    EACH (client, clients) {
        json_t *row = push_object(rows);

        put_text(row, "host", client->host);
        put_words(row, "options", &client->options);
    }
}

/* The name that an option shares with its opposite, and with itself at another value. */
static const char *setting_of(struct arena *a, const char *option)
{
    static const char *const opposites[][2] = {
        {"ro", "rw"},       {"async", "sync"},          {"insecure", "secure"},
        {"nohide", "hide"}, {"nocrossmnt", "crossmnt"}, {"insecure_locks", "secure_locks"}};

    for (size_t i = 0; i < COUNT(opposites); i++)
        if (text_is(option, opposites[i][0]))
            return opposites[i][1];
    option = text_starts(option, "no_") ? option + strlen("no_") : option;
    return arena_strndup(a, option, strcspn(option, "="));
}

struct words export_options_in_effect(struct arena *a, const struct words *options)
{
    bool *overruled = arena_alloc(a, options->count + 1);
    struct word_set later = {0};
    struct words kept = {0};
    size_t flavour_lists = 0;

    EACH (option, options)
        flavour_lists += text_starts(*option, "sec=");
    for (size_t i = options->count; i--;) {
        bool starts_list = text_starts(options->items[i], "sec=");

        overruled[i] = !starts_list && !set_add(a, &later, setting_of(a, options->items[i]));
        /* Each list of flavours has the options that follow it. */
        if (starts_list && flavour_lists > 1)
            later = (struct word_set){0};
    }
    for (size_t i = 0; i < options->count; i++)
        if (!overruled[i])
            words_add(a, &kept, options->items[i]);
    return kept;
}

struct network {
    unsigned char address[16];
    int bits, prefix;
};

static bool parse_address(const char *text, size_t length, struct network *ret)
{
    char copy[INET6_ADDRSTRLEN] = "";

    *ret = (struct network){0};
    if (length >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    ret->bits = ret->prefix = inet_pton(AF_INET, copy, ret->address) == 1    ? 32
                              : inet_pton(AF_INET6, copy, ret->address) == 1 ? 128
                                                                             : 0;
    return ret->bits != 0;
}

static bool parse_network(const char *text, struct network *ret)
{
    const char *slash = strchr(text, '/');
    struct in_addr mask;
    int64_t prefix;

    if (!parse_address(text, strcspn(text, "/"), ret) || !slash)
        return ret->bits != 0;
    if (ret->bits == 32 && inet_pton(AF_INET, slash + 1, &mask) == 1) {
        uint32_t gap = ~ntohl(mask.s_addr);

        ret->prefix = __builtin_popcount(mask.s_addr);
        return !(gap & (gap + 1));
    }
    if (!isdigit((unsigned char)slash[1]) || !text_to_int(slash + 1, &prefix) || prefix > ret->bits)
        return false;
    ret->prefix = (int)prefix;
    return true;
}

bool export_host_may_match(const char *host, const char *address)
{
    const char *unmapped = strncasecmp(address, "::ffff:", 7) == 0 ? address + 7 : NULL;
    struct network network, one;

    address = unmapped && strchr(unmapped, '.') ? unmapped : address;
    if (!parse_network(host, &network) || !parse_address(address, strlen(address), &one))
        return true;
    for (int bit = 0; bit < network.prefix; bit++)
        if ((network.address[bit / 8] ^ one.address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return network.bits == one.bits;
}

const char *syntax_export_host(const char *text)
{
    const char *name = text + (*text == '@');
    struct network network;

    if (text_in(text, WORDS("gss/krb5", "gss/krb5i", "gss/krb5p")) || parse_network(text, &network) ||
        (*name && *name != '-' && strlen(name) < 254 && name[strspn(name, DIGITS ".")] &&
         text_made_of(name, *text == '@' ? "._-" : "._-*?[]")))
        return NULL;
    return "a host name or pattern, an address, a network such as 192.0.2.0/24, @netgroup or *";
}

static bool are_flavours(const char *list)
{
    for (size_t length;; list += length + 1) {
        char flavour[8] = "";

        if ((length = strcspn(list, ":")) >= sizeof flavour)
            return false;
        memcpy(flavour, list, length);
        if (!text_in(flavour, FLAVOURS))
            return false;
        if (!list[length])
            return true;
    }
}

const char *syntax_export_option(const char *text)
{
    static const char *const plain[] = {"ro",
                                        "rw",
                                        "sync",
                                        "async",
                                        "root_squash",
                                        "no_root_squash",
                                        "all_squash",
                                        "no_all_squash",
                                        "secure",
                                        "insecure",
                                        "subtree_check",
                                        "no_subtree_check",
                                        "wdelay",
                                        "no_wdelay",
                                        "hide",
                                        "nohide",
                                        "crossmnt",
                                        "nocrossmnt",
                                        "secure_locks",
                                        "insecure_locks",
                                        "auth_nlm",
                                        "no_auth_nlm",
                                        "acl",
                                        "no_acl",
                                        "pnfs",
                                        "no_pnfs",
                                        "mountpoint",
                                        "mp",
                                        "nordirplus",
                                        "security_label",
                                        NULL};
    const char *value = strchr(text, '=');
    int64_t id;

    if (value && *++value
            ? (text_matches_any(text, WORDS("anonuid=*", "anongid=*")) && text_to_int(value, &id) && id >= -2 &&
               id <= UINT32_MAX) ||
                  (text_starts(text, "sec=") && are_flavours(value)) ||
                  (text_matches_any(text, WORDS("fsid=*", "xprtsec=*", "reexport=*")) &&
                   text_made_of(value, ":-")) ||
                  (text_matches_any(text, WORDS("mountpoint=/*", "mp=/*", "refer=/*@*", "replicas=/*@*")) &&
                   text_made_of(value, "/._-@+:"))
            : text_in(text, plain))
        return NULL;
    return "one option of exports(5), such as rw, root_squash or fsid=7";
}

const char *export_choice(const struct words *options, const char *usual, const char *other)
{
    const char *choice = usual;

    EACH (option, options)
        choice = text_is(*option, usual) ? usual : text_is(*option, other) ? other : choice;
    return choice;
}

struct words export_flavours(struct arena *a, const struct words *options)
{
    struct words flavours = {0};

    EACH (option, options) {
        struct words named = text_split(a, text_after(*option, "sec="), ":");

        EACH (flavour, &named)
            words_add_once(a, &flavours, *flavour);
    }
    return flavours.count ? flavours : words_of(a, WORDS("sys"));
}

static const char *guards_of(struct arena *a, const struct words *options)
{
    struct words flavours = export_flavours(a, options);

    words_sort(&flavours);
    /* Options that differ by flavour are regrouped in the table, so then only the flavours compare. */
    if (flavours.count > 1)
        return words_join(a, &flavours, ":");
    return arena_printf(a, "%s %s %s %s %s", flavours.items[0], export_choice(options, "ro", "rw"),
                        export_choice(options, "sync", "async"),
                        export_choice(options, "root_squash", "no_root_squash"),
                        export_choice(options, "no_all_squash", "all_squash"));
}

static const char *summary_of(struct arena *a, const struct export_clients *clients, bool by_name)
{
    struct words rows = {0};

    EACH (client, clients) {
        bool is_one_host = !strpbrk(client->host, "*?[/@");

        words_addf(a, &rows, "%s %s", by_name || !is_one_host ? text_lower(a, client->host) : "",
                   guards_of(a, &client->options));
    }
    words_sort(&rows);
    return words_join(a, &rows, "\n");
}

bool exports_agree(struct arena *a, const struct export_clients *wanted, const struct export_clients *live,
                   bool by_name)
{
    return text_is(summary_of(a, wanted, by_name), summary_of(a, live, by_name));
}
