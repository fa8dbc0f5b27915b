#include "toolsets/linux/typed_system_calls.h"

#include "base/formats/path.h"
#include "base/formats/size.h"
#include "host/firewall/firewalls.h"
#include "host/mount_table.h"

struct typed {
    struct arena *a;
    const char *program;
    struct words words; /* those that are left */
    json_t *calls;
};

static json_t *add_call(struct typed *t, const char *tool, const char *const pairs[])
{
    json_t *call = push_object(t->calls), *arguments = put_object(call, "arguments");

    put_text(call, "tool", tool);
    for (; pairs[0]; pairs += 2)
        put_text(arguments, pairs[0], pairs[1]);
    return arguments;
}

/* The last call of that tool. */
static json_t *earlier_call(const struct typed *t, const char *tool)
{
    json_t *found = NULL;

    EACH_ITEM (call, t->calls)
        found = text_is(get_text(call, "tool"), tool) ? call : found;
    return found;
}

static const char *take_at(struct typed *t, size_t at)
{
    if (at >= t->words.count)
        return NULL;
    const char *word = t->words.items[at];
    memmove((void *)(t->words.items + at), (const void *)(t->words.items + at + 1),
            (--t->words.count - at) * sizeof word);
    return word;
}

static bool take_flag(struct typed *t, const char *const names[])
{
    const char **found = FIND(word, &t->words, text_in(*word, names));

    return found && take_at(t, (size_t)(found - t->words.items));
}

/* "NAME VALUE", "--name=VALUE" or "-nVALUE". */
static const char *take_value(struct typed *t, const char *const names[])
{
    for (size_t at = 0; at < t->words.count; at++)
        for (const char *const *name = names; *name; name++) {
            const char *rest = text_after(t->words.items[at], *name);
            bool is_long = text_starts(*name, "--");

            if (rest && !*rest && at + 1 < t->words.count)
                return take_at(t, at), take_at(t, at);
            if (rest && *rest && **name == '-' && (!is_long || *rest == '='))
                return take_at(t, at), rest + is_long;
        }
    return NULL;
}

static bool is_path(const char *word)
{
    return text_starts(word, "/") && !strstr(word, "/..");
}

/* The one word that is left, if it is an absolute path. */
static const char *last_path(struct typed *t)
{
    return t->words.count == 1 && is_path(t->words.items[0]) ? take_at(t, 0) : NULL;
}

static bool add_rule(struct typed *t, const char *firewall, const char *chain, const struct filter_rule *rule)
{
    const struct traffic *traffic = &rule->traffic;

    add_call(t, "firewall_manage",
             WORDS("action", rule->effect == EFFECT_ADMITS ? "allow" : "deny", "port", traffic->ports,
                   "protocol", traffic->protocol, "from", traffic->source, "firewall", firewall, "chain",
                   chain));
    return rule_is_plain(rule) && !strcasestr(rule->raw, "reject") &&
           !(traffic->source && text_ends(traffic->source, "/0")) &&
           (traffic->ports ? !strchr(traffic->ports, ',') && *traffic->ports != '0' &&
                                 text_in(traffic->protocol, WORDS("tcp", "udp"))
                           : traffic->source && !traffic->protocol);
}

static bool delete_rule(struct typed *t, const char *firewall, const char *chain, const char *text)
{
    return add_call(t, "firewall_manage",
                    WORDS("action", "delete", "rule", text, "firewall", firewall, "chain", chain));
}

static bool ufw(struct typed *t)
{
    bool deletes = take_flag(t, WORDS("delete"));
    const char *verb = take_at(t, 0), *from = take_value(t, WORDS("from")), *to = take_value(t, WORDS("to")),
               *port = take_value(t, WORDS("port")), *protocol = take_value(t, WORDS("proto"));

    take_flag(t, WORDS("in"));
    if (!from && !to && !port && !protocol && t->words.count == 1) {
        port = take_at(t, 0);
        port = text_is(port, "ssh") ? "22/tcp" : text_is(port, "http") ? "80/tcp" : port;
        protocol = strchr(port, '/') ? strchr(port, '/') + 1 : NULL;
        port = arena_strndup(t->a, port, strcspn(port, "/"));
    } else if (port && !to) {
        return false; /* It is the sender's port. */
    }
    from = text_is(from, "any") ? NULL : from;
    if (t->words.count || !text_in(verb, WORDS("allow", "deny")) || (to && !text_is(to, "any")) ||
        (port && !port_list_normal(t->a, port)) || (from && !network_normal(t->a, from)) ||
        (protocol && !text_in(protocol, WORDS("tcp", "udp"))))
        return false;
    /* A port without a protocol is both. */
    for (const char *const *one = protocol           ? WORDS(protocol)
                                  : port && !deletes ? WORDS("tcp", "udp")
                                                     : WORDS("any");
         *one; one++) {
        struct filter_rule rule =
            ufw_driver.read(t->a, arena_printf(t->a, "%s %s %s 0.0.0.0/0 any %s in", verb, *one,
                                               port ? port : "any", from ? from : "0.0.0.0/0"));

        if (!(deletes ? delete_rule(t, "ufw", NULL, rule.text) : add_rule(t, "ufw", NULL, &rule)))
            return false;
    }
    return true;
}

static bool firewall_cmd(struct typed *t)
{
    const char *zone = take_value(t, WORDS("--zone")), *value;
    size_t before = json_array_size(t->calls);

    take_flag(t, WORDS("--permanent"));
    if (take_flag(t, WORDS("--reload")))
        return !t->words.count && earlier_call(t, "firewall_manage");
    while ((value = take_value(t, WORDS("--add-port", "--add-rich-rule")))) {
        struct filter_rule rule = firewalld_driver.read(
            t->a, text_starts(value, "rule ") ? value : arena_printf(t->a, "port %s", value));

        if (!add_rule(t, "firewalld", zone, &rule))
            return false;
    }
    for (const char *const *kind = WORDS("port", "service", "rich-rule"); *kind; kind++)
        while ((value = take_value(t, WORDS(arena_printf(t->a, "--remove-%s", *kind)))))
            delete_rule(t, "firewalld", zone,
                        text_is(*kind, "rich-rule") ? value : arena_printf(t->a, "%s %s", *kind, value));
    return !t->words.count && json_array_size(t->calls) > before;
}

static bool iptables(struct typed *t)
{
    const char *table = take_value(t, WORDS("-t", "--table")),
               *deleted = take_value(t, WORDS("-D", "--delete")),
               *chain = deleted ? deleted : take_value(t, WORDS("-A", "--append", "-I", "--insert"));

    take_flag(t, WORDS("-w"));
    if (!deleted && t->words.count && text_is(t->words.items[0], "1"))
        take_at(t, 0);
    if (!chain || !t->words.count || text_is_digits(t->words.items[0]) ||
        ANY(word, &t->words, strpbrk(*word, " \"")))
        return false;
    chain = table && !text_is(table, "filter") ? arena_printf(t->a, "%s %s", table, chain) : chain;
    struct filter_rule rule = iptables_driver.read(t->a, words_join(t->a, &t->words, " "));
    return deleted ? delete_rule(t, "iptables", chain, rule.raw)
                   : add_rule(t, "iptables", text_is(chain, "INPUT") ? NULL : chain, &rule);
}

static bool nft(struct typed *t)
{
    struct words words = text_split(t->a, words_join(t->a, &t->words, " "), " ");

    if (words.count < 6 || !text_in(words.items[0], WORDS("add", "insert")) ||
        !text_is(words.items[1], "rule") || !text_in(words.items[2], WORDS("inet", "ip", "ip6")))
        return false;
    struct filter_rule rule =
        nftables_driver.read(t->a, words_join(t->a, &(struct words){words.items + 5, words.count - 5}, " "));
    return add_rule(t, "nftables", words_join(t->a, &(struct words){words.items + 2, 3}, " "), &rule);
}

static bool lvextend(struct typed *t)
{
    const char *size = take_value(t, WORDS("-L", "--size")), *extents = take_value(t, WORDS("-l", "--extents"));

    take_flag(t, WORDS("-r", "--resizefs"));
    take_flag(t, WORDS("-y", "--yes"));
    if (t->words.count == 1 && text_matches(t->words.items[0], "[!/-]*/*"))
        t->words.items[0] = path_join(t->a, "/dev", t->words.items[0]);
    const char *path = last_path(t);
    return path &&
           (size ? !extents && *size == '+' && size_parse(size, &(int64_t){0})
                 : text_is(extents, "+100%FREE")) &&
           add_call(t, "volume_grow", WORDS("path", path, "by", size ? size + 1 : "all"));
}

/* The partition may be LVM's, so it is not yet known whether this is all. */
static bool growpart(struct typed *t)
{
    if (t->words.count != 2 || !text_starts(t->words.items[0], "/dev/") || !text_is_digits(t->words.items[1]))
        return false;
    const char *disk = t->words.items[0];
    add_call(
        t, "volume_grow",
        WORDS("path",
              arena_printf(t->a, "%s%s%s", disk, text_matches(disk, "*[0-9]") ? "p" : "", t->words.items[1]),
              "by", "all"));
    put_bool(earlier_call(t, "volume_grow"), "open", true);
    return true;
}

/* Alone it only fills its device, while volume_grow would take the free space beneath too. */
static bool grow_filesystem(struct typed *t)
{
    json_t *call = earlier_call(t, "volume_grow");

    take_flag(t, WORDS("-d"));
    json_object_del(call, "open");
    return call && last_path(t);
}

static bool is_for_the_system(struct arena *a, const char *path)
{
    return !path_clean(a, path)[1] || path_covered_by(path_clean(a, path), SYSTEM_FOLDERS);
}

static bool mount(struct typed *t)
{
    struct words options = text_split(t->a, take_value(t, WORDS("-o", "--options")), ","), rest = {0};
    const char *type = take_value(t, WORDS("-t", "--types")), *source = NULL;
    bool remounts = words_have(&options, "remount");

    take_flag(t, WORDS("--bind", "-B"));
    EACH (option, &options)
        if (!text_in(*option, WORDS("remount", "bind", "loop")))
            words_add(t->a, &rest, *option);
    if (t->words.count == 2)
        source = take_at(t, 0);
    source = text_is(type, "tmpfs") && source ? "tmpfs" : source;
    const char *path = last_path(t);
    if (!path || (remounts ? !rest.count : is_for_the_system(t->a, path)) ||
        (source && !text_matches_any(source, WORDS("/*", "[A-Z]*=*", "[!-]*:/*", "tmpfs"))) ||
        ANY(option, &rest, text_matches_any(*option, WORDS("pass*", "rbind", "move"))))
        return false;
    put_bool(add_call(t, "filesystem_mount",
                      WORDS("array_id", remounts ? NULL : source, "mountpoint", path, "options",
                            rest.count ? words_join(t->a, &rest, ",") : NULL)),
             "persist", false);
    return true;
}

static bool umount(struct typed *t)
{
    const char *path = last_path(t);

    if (path)
        put_bool(add_call(t, "filesystem_unmount", WORDS("mountpoint", path)), "persist", false);
    return path && !is_for_the_system(t->a, path);
}

static bool fallocate(struct typed *t)
{
    const char *size = take_value(t, WORDS("-l", "--length")), *path = last_path(t);

    add_call(t, "system_configure", WORDS("action", "swap", "name", path, "value", size));
    put_bool(earlier_call(t, "system_configure"), "open", true);
    return path && size && size_parse(size, &(int64_t){0});
}

static bool swap(struct typed *t)
{
    json_t *call = earlier_call(t, "system_configure");
    const char *path = last_path(t);
    bool was_made = path && text_is(get_text(get(call, "arguments"), "name"), path) &&
                    size_parse(get_text(get(call, "arguments"), "value"), &(int64_t){0});

    if (text_is(t->program, "mkswap"))
        return was_made && json_object_del(call, "open") == 0;
    return (was_made && text_is(t->program, "swapon")) ||
           (path && add_call(t, "system_configure",
                             WORDS("action", "swap", "name", path, "value", text_after(t->program, "swap"))));
}

bool typed_system_call(struct arena *a, const char *program, struct words words, json_t *calls)
{
    static const struct {
        const char *program;
        bool (*translate)(struct typed *t);
    } counterparts[] = {
        {"ufw", ufw},
        {"firewall-cmd", firewall_cmd},
        {"iptables", iptables},
        {"nft", nft},
        {"lvextend", lvextend},
        {"lvresize", lvextend},
        {"growpart", growpart},
        {"resize2fs", grow_filesystem},
        {"xfs_growfs", grow_filesystem},
        {"mount", mount},
        {"umount", umount},
        {"fallocate", fallocate},
        {"mkswap", swap},
        {"swapon", swap},
        {"swapoff", swap},
    };

    for (size_t i = 0; i < COUNT(counterparts); i++)
        if (text_is(program, counterparts[i].program))
            return counterparts[i].translate(&(struct typed){a, program, words, calls});
    return false;
}

bool typed_calls_are_open(const json_t *calls)
{
    EACH_ITEM (call, calls)
        if (get(call, "open"))
            return true;
    return false;
}
