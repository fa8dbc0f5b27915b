/* nftables. One reader takes both what `nft list ruleset` prints and the files that people write. */
#include "host/firewall/firewalls.h"

#define OWN_TABLE "inet opsgate"

static const char *ports_of(struct arena *a, const char *text)
{
    static const char *const services[][2] = {{"ssh", "22"},         {"smtp", "25"},   {"domain", "53"},
                                              {"http", "80"},        {"https", "443"}, {"mysql", "3306"},
                                              {"postgresql", "5432"}};
    struct words parts = text_split(a, text, ",");

    EACH (part, &parts)
        for (size_t i = 0; i < COUNT(services); i++)
            *part = text_is(*part, services[i][0]) ? services[i][1] : *part;
    return port_list_normal(a, words_join(a, &parts, ","));
}

/* These two give how many of the words they have understood. `w` ends in three empty ones. */
static size_t read_match(struct arena *a, struct filter_rule *rule, const char *const *w)
{
    struct traffic *traffic = &rule->traffic;

    if (text_in(w[0], WORDS("iif", "iifname"))) {
        rule->bystander |= text_is(w[1], "lo");
        return text_is(w[1], "lo") ? 2 : text_is(w[1], "!=") && text_is(w[2], "lo") ? 3 : 0;
    }
    if (text_in(w[0], WORDS("icmp", "icmpv6", "igmp")))
        traffic->protocol = w[0];
    if (text_in(w[0], WORDS("tcp", "udp")))
        traffic->protocol = w[0];
    if (!*w[2] || text_is(w[2], "!="))
        return 0;
    if (text_in(w[0], WORDS("tcp", "udp", "th")) && text_is(w[1], "dport"))
        return (traffic->ports = ports_of(a, w[2])) ? 3 : 0;
    if (text_in(w[0], WORDS("ip", "ip6")) && text_is(w[1], "saddr")) {
        traffic->source = network_normal(a, w[2]);
        traffic->source = traffic->source ? traffic->source : SOME_SOURCES;
        traffic->families = text_is(w[0], "ip") ? FAMILY_V4 : FAMILY_V6;
        return 3;
    }
    if (text_in(w[1], WORDS("l4proto", "protocol", "nexthdr")) && text_made_of(w[2], "-"))
        traffic->protocol = w[2];
    if (!text_is(w[0], "ct") || !text_is(w[1], "state"))
        return 0;
    rule->bystander |= !strstr(w[text_is(w[2], "vmap") ? 3 : 2], "new");
    return text_is(w[2], "vmap") ? 0 : 3;
}

static size_t read_action(struct filter_rule *rule, const char *const *w)
{
    if (text_in(w[0], WORDS("comment", "prefix", "level", "packets", "bytes")))
        return *w[1] ? 2 : 0;
    if (text_in(w[0], WORDS("jump", "goto")) && *w[1]) {
        rule->effect = EFFECT_JUMPS;
        rule->target = w[1];
        return 2;
    }
    if (text_in(w[0], WORDS("vmap", "return")))
        rule->effect = EFFECT_JUMPS;
    else if (text_is(w[0], "accept"))
        rule->effect = EFFECT_ADMITS;
    else if (text_in(w[0], WORDS("drop", "reject")))
        rule->effect = EFFECT_STOPS;
    else
        return text_in(w[0], WORDS("counter", "log"));
    return !text_is(w[0], "vmap");
}

static struct filter_rule read_rule(struct arena *a, const char *raw)
{
    struct filter_rule rule = {raw, raw, .traffic.families = FAMILY_BOTH};
    struct words words = rule_words(a, raw), telling = {0};
    size_t count = words.count;

    words_add_all(a, &words, WORDS("", "", ""));
    for (size_t i = 0, taken; i < count; i += taken) {
        /* What follows a verdict only says how to reject. */
        bool decided = rule.effect == EFFECT_STOPS;

        taken = decided ? 1 : read_match(a, &rule, words.items + i);
        taken = taken ? taken : read_action(&rule, words.items + i);
        rule.conditional |= !taken;
        taken = MAX(taken, 1);
        for (size_t k = 0; k < taken && !text_in(words.items[i], WORDS("counter", "packets", "bytes")); k++)
            words_add(a, &telling, words.items[i + k]);
    }
    rule_set_key(a, &rule, &telling);
    return rule;
}

struct reader {
    struct arena *a;
    const char *text, *file;
    size_t at;
    struct words includes;
};

struct statement {
    const char *text, *handle;
    struct words words;
    size_t at, length;
    bool opens; /* a table or a chain */
};

static void skip_filling(struct reader *r)
{
    for (const char *text = r->text;;) {
        r->at += strspn(text + r->at, " \t\r\n;");
        if (text[r->at] != '#')
            return;
        r->at += strcspn(text + r->at, "\n");
    }
}

static bool starts_block(const char *text)
{
    return text_matches_any(text, WORDS("table[ \t]*", "add table[ \t]*", "chain[ \t]*"));
}

/* False at the end of the text, and at the brace that ends a block. */
static bool next_statement(struct reader *r, struct statement *ret)
{
    struct buf own = {r->a};
    bool quoted = false;
    int depth = 0;

    skip_filling(r);
    *ret = (struct statement){.at = r->at};
    for (char byte; (byte = r->text[r->at]); r->at++) {
        if (!quoted && byte == '#' && depth) {
            r->at += strcspn(r->text + r->at, "\n") - 1;
            continue;
        }
        if (!quoted && !depth && (strchr(";#}", byte) || (byte == '\n' && r->text[r->at - 1] != '\\')))
            break;
        if (!quoted && !depth && byte == '{' && (ret->opens = starts_block(buf_text(&own))))
            break;
        quoted ^= byte == '"';
        depth += quoted ? 0 : (byte == '{') - (byte == '}');
        buf_char(&own, byte);
    }
    const char *handle = text_after(r->text + r->at, "# handle ");
    ret->text = text_trim(r->a, buf_text(&own));
    ret->handle = handle ? arena_strndup(r->a, handle, strspn(handle, DIGITS)) : NULL;
    ret->words = rule_words(r->a, ret->text);
    ret->length = r->at - ret->at;
    r->at += ret->opens;
    if (ret->words.count == 2 && text_is(ret->words.items[0], "include"))
        words_add(r->a, &r->includes, ret->words.items[1]);
    if (!ret->words.count)
        words_add(r->a, &ret->words, "");
    return own.length > 0;
}

static void leave_block(struct reader *r)
{
    r->at += r->text[r->at] == '}';
}

/* Tables of bans are not where a host's own rules go. */
static bool may_take_rules(const struct chain *chain)
{
    return !chain->managed && text_matches_any(chain->table, WORDS("inet *", "ip *", "ip6 *")) &&
           !text_matches_any(chain->table, WORDS("* f2b-*", "* crowdsec*", "* sshguard"));
}

static void read_chain(struct reader *r, struct chain *chain)
{
    for (struct statement s; next_statement(r, &s);) {
        const char *first = s.words.items[0];

        if (text_is(first, "type")) {
            chain->policy = chain->policy ? chain->policy : "accept";
            chain->incoming = s.words.count > 3 && text_is(s.words.items[1], "filter") &&
                              text_is(s.words.items[3], "input") && may_take_rules(chain);
        } else if (text_is(first, "policy")) {
            chain->policy = s.words.items[s.words.count - 1];
            chain->shut_by_default = text_is(chain->policy, "drop");
        } else if (!text_in(first, WORDS("comment", "flags", "devices"))) {
            struct filter_rule *rule = PUSH(r->a, &chain->rules);

            *rule = read_rule(r->a, s.text);
            rule->managed = chain->managed;
            rule->handle = s.handle;
            rule->file = r->file;
            rule->at = s.at;
            rule->length = s.length;
        }
    }
    chain->file = r->file;
    chain->end = r->at;
    leave_block(r);
}

static void read_table(struct reader *r, const struct statement *head, const struct ruleset *of_iptables,
                       struct ruleset *set)
{
    const char *name = head->words.items[head->words.count - 1],
               *family = head->words.count > 1 ? head->words.items[head->words.count - 2] : "table";
    const char *table = arena_printf(r->a, "%s %s", text_is(family, "table") ? "ip" : family, name);
    enum family families = text_starts(table, "ip ")    ? FAMILY_V4
                           : text_starts(table, "ip6 ") ? FAMILY_V6
                                                        : FAMILY_BOTH;
    bool dormant = false;

    for (struct statement s; next_statement(r, &s);) {
        const char *own = s.words.items[s.words.count - 1];

        dormant |= text_is(s.words.items[0], "flags") && strstr(s.text, "dormant");
        if (!s.opens)
            continue;
        const struct chain *twin =
            of_iptables
                ? ruleset_find(r->a, of_iptables,
                               text_is(name, "filter") ? own : arena_printf(r->a, "%s %s", name, own), families)
                : NULL;
        struct chain *chain =
            ruleset_ensure(r->a, twin && !twin->absent ? NEW(r->a, struct ruleset) : set, table, own, families);
        chain->managed = text_matches_any(name, WORDS("firewalld*", "docker-bridges", "netavark", "kube-proxy",
                                                      "libvirt_network", "proxmox-firewall*"));
        read_chain(r, chain);
        chain->incoming &= !dormant;
    }
    leave_block(r);
}

struct words nftables_read(struct arena *a, const char *text, const char *file,
                           const struct ruleset *of_iptables, struct ruleset *set)
{
    struct reader r = {a, text, file, (size_t)(text_after_bom(text) - text)};

    while (text[r.at]) {
        struct statement s;

        if (!next_statement(&r, &s))
            leave_block(&r);
        else if (s.opens)
            read_table(&r, &s, of_iptables, set);
        else if (text_in(s.words.items[0], WORDS("add", "insert", "flush", "define", "delete", "destroy")))
            words_add(a, &set->statements, s.text);
    }
    return r.includes;
}

void nftables_offer_chain(struct arena *a, struct ruleset *set)
{
    if (ANY(chain, &set->chains, (*chain)->incoming))
        return;
    struct chain *own = ruleset_ensure(a, set, OWN_TABLE, "input", FAMILY_BOTH);
    own->policy = "accept";
    own->incoming = own->absent = true;
}

/* The host's own programs keep their way to a denied port. */
static const char *spell(struct arena *a, const struct chain *chain, const struct traffic *traffic,
                         enum effect effect, const struct filter_rule *next)
{
    struct buf text = {a};

    (void)next;
    if (traffic->source)
        buf_printf(&text, "%s saddr %s ", traffic->families == FAMILY_V4 ? "ip" : "ip6", traffic->source);
    else if (effect == EFFECT_STOPS && chain->incoming)
        buf_add(&text, "iifname != \"lo\" ");
    if (traffic->ports)
        buf_printf(&text, "%s dport %s ", traffic->protocol, traffic->ports);
    buf_add(&text, effect == EFFECT_ADMITS ? "accept" : "drop");
    return buf_text(&text);
}

static void add_own_chain(struct buf *lines, const struct chain *chain)
{
    if (text_is(chain->table, OWN_TABLE))
        buf_add(lines, "add table " OWN_TABLE "\nadd chain " OWN_TABLE
                       " input { type filter hook input priority 0; }\n");
}

static bool ends_empty(const struct chain *chain, const struct rule_steps *steps)
{
    size_t left = chain->rules.count;

    EACH (one, steps)
        if (one->chain == chain)
            left = one->adds ? left + 1 : left - 1;
    return !left;
}

/* All in one transaction. A rule that was just added has no handle yet, so a place is told by the rule before
 * it. */
static struct firewall_commands commands(struct arena *a, const struct firewall *f,
                                         const struct rule_steps *steps)
{
    static const char *const argv[] = {"nft", "-f", "/dev/stdin", NULL};
    struct ruleset touched = steps_chains(a, steps, false);
    struct firewall_commands all = {0};
    struct buf lines = {a};

    (void)f;
    EACH (chain, &touched.chains) {
        const char *name = (*chain)->name;

        if ((*chain)->absent)
            add_own_chain(&lines, *chain);
        EACH (one, steps)
            if (one->chain == *chain && !one->adds)
                buf_printf(&lines, "delete rule %s handle %s\n", name,
                           one->rule.handle ? one->rule.handle : "");
            else if (one->chain == *chain && one->next.raw && one->previous.handle)
                buf_printf(&lines, "add rule %s position %s %s\n", name, one->previous.handle, one->rule.raw);
            else if (one->chain == *chain)
                buf_printf(&lines, "%s rule %s %s\n", one->next.raw ? "insert" : "add", name, one->rule.raw);
        if (text_is((*chain)->table, OWN_TABLE) && ends_empty(*chain, steps))
            buf_add(&lines, "delete table " OWN_TABLE "\n");
    }
    if (lines.length)
        *PUSH(a, &all) = (struct command){argv, .input = buf_bytes(&lines)};
    return all;
}

static const char *chains_as_they_are(struct arena *a, const struct rule_steps *steps)
{
    struct ruleset touched = steps_chains(a, steps, false);
    struct buf lines = {a};

    EACH (chain, &touched.chains) {
        add_own_chain(&lines, *chain);
        if ((*chain)->absent)
            buf_add(&lines, "delete table " OWN_TABLE "\n");
        else
            buf_printf(&lines, "flush chain %s\n", (*chain)->name);
        EACH (rule, &(*chain)->rules)
            buf_printf(&lines, "add rule %s %s\n", (*chain)->name, rule->raw);
    }
    return buf_text(&lines);
}

static void cover(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                  struct guard *guard)
{
    (void)f;
    words_add(a, &guard->then,
              shell_call(a, firewall_feed_sh, WORDS(chains_as_they_are(a, steps), "nft", "-f", "/dev/stdin")));
}

/* nft cannot read back all that it prints, such as the matches of iptables. */
static struct command rehearse(struct arena *a, const struct rule_steps *steps)
{
    static const char *const argv[] = {"nft", "--check", "-f", "/dev/stdin", NULL};

    return (struct command){argv, .input = bytes_of(chains_as_they_are(a, steps))};
}

static const char *line_of(struct arena *a, const struct chain *chain, const struct filter_rule *rule)
{
    (void)a, (void)chain;
    return rule->raw;
}

static struct command check(struct arena *a, const struct firewall *f, const char *file)
{
    struct words argv = words_of(a, WORDS("nft", "--check", "-f", f->files.count ? f->files.items[0] : file));

    return (struct command){words_argv(a, &argv)};
}

const struct firewall_driver nftables_driver = {
    .name = "nftables",
    .saving = SAVES_IN_FILE,
    .read = read_rule,
    .spell = spell,
    .commands = commands,
    .cover = cover,
    .rehearse = rehearse,
    .line = line_of,
    .check = check,
};
