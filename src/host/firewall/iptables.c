/* iptables, through the text of iptables-save and iptables-restore, so that no rule has to be split into words.
 */
#include "host/firewall/firewalls.h"

/* DOCKER-USER is the admin's. */
static bool is_managed(const char *chain)
{
    return chain && !text_is(chain, "DOCKER-USER") &&
           text_matches_any(chain, WORDS("ufw-*", "ufw6-*", "DOCKER*", "KUBE-*", "CNI-*", "cali-*", "CILIUM*",
                                         "FLANNEL*", "LIBVIRT_*", "NETAVARK*", "PVEFW-*", "ts-*"));
}

static void read_target(struct filter_rule *rule, const char *target)
{
    if (text_is(target, "ACCEPT"))
        rule->effect = EFFECT_ADMITS;
    else if (text_in(target, WORDS("DROP", "REJECT")))
        rule->effect = EFFECT_STOPS;
    else if (!text_in(target, WORDS("LOG", "NFLOG", "MARK", "CONNMARK", "TCPMSS", "DNAT", "SNAT", "MASQUERADE",
                                    "REDIRECT", "CT", "NOTRACK", "TRACE")))
        rule->effect = EFFECT_JUMPS;
    rule->target = text_is(target, "RETURN") ? NULL : target;
    rule->managed = is_managed(target);
}

/* False for an option that says more than a rule can hold. */
static bool read_option(struct arena *a, struct filter_rule *rule, const char *option, const char *value)
{
    struct traffic *traffic = &rule->traffic;

    if (text_in(option, WORDS("-p", "--protocol"))) {
        traffic->protocol = text_is(value, "all") ? NULL : value;
    } else if (text_in(option, WORDS("--dport", "--dports", "--destination-port"))) {
        return (traffic->ports = port_list_normal(a, value)) != NULL;
    } else if (text_in(option, WORDS("-s", "--source", "--src-range", "--match-set"))) {
        traffic->source = network_normal(a, value);
        traffic->source = traffic->source ? traffic->source : SOME_SOURCES;
        traffic->families = network_family(traffic->source);
    } else if (text_in(option, WORDS("--state", "--ctstate"))) {
        rule->bystander |= !strstr(value, "NEW");
    } else if (text_is(option, "-i") && text_is(value, "lo")) {
        rule->bystander = true;
    } else if (text_in(option, WORDS("-j", "-g"))) {
        read_target(rule, value);
    } else {
        return text_in(option, WORDS("--comment", "--reject-with", "-m"));
    }
    return true;
}

static struct filter_rule read_rule(struct arena *a, const char *raw)
{
    struct filter_rule rule = {raw, raw, .traffic.families = FAMILY_BOTH};
    struct words words = rule_words(a, raw), telling = {0};

    for (size_t i = 0; i < words.count; i++) {
        const char *option = words.items[i], *value = i + 1 < words.count ? words.items[i + 1] : "";
        bool negated = i && text_is(words.items[i - 1], "!");

        if (text_is(option, "-m") && text_in(value, WORDS("tcp", "udp"))) {
            i++;
            continue;
        }
        words_add(a, &telling, option);
        if (text_is(option, "!"))
            continue;
        if (negated ? !(text_is(option, "-i") && text_is(value, "lo"))
                    : !read_option(a, &rule, option, value)) {
            rule.conditional = true;
            continue;
        }
        const char *network = network_normal(a, value);
        words_add(a, &telling, network ? network : value);
        i++;
    }
    rule_set_key(a, &rule, &telling);
    return rule;
}

static void read_chain(struct arena *a, const char *line, const char *table, enum family family,
                       struct ruleset *set)
{
    struct words fields = text_split(a, line + 1, " \t");

    if (fields.count < 2)
        return;
    struct chain *chain = ruleset_ensure(a, set, table, fields.items[0], family);
    chain->policy = text_is(fields.items[1], "-") ? NULL : fields.items[1];
    chain->shut_by_default = text_is(chain->policy, "DROP");
    chain->incoming = text_is(chain->name, "INPUT");
    chain->managed = is_managed(fields.items[0]);
}

void iptables_read(struct arena *a, const char *text, enum family family, const char *file, struct ruleset *set)
{
    const char *table = "";

    for (size_t at = 0, length; text[at]; at += length + (text[at + length] == '\n')) {
        length = strcspn(text + at, "\n");
        const char *line = text_trim(a, arena_strndup(a, text + at, length));
        /* A saved file may have counters first. */
        const char *added =
            text_after(*line == '[' && strstr(line, "] ") ? strstr(line, "] ") + 2 : line, "-A ");

        if (*line == '*') {
            table = text_is(line, "*filter") ? "" : line + 1;
        } else if (*line == ':') {
            read_chain(a, line, table, family, set);
        } else if (added) {
            size_t name_length = strcspn(added, " \t");
            struct chain *chain = ruleset_ensure(a, set, table, arena_strndup(a, added, name_length), family);
            struct filter_rule *rule = PUSH(a, &chain->rules);

            *rule = read_rule(a, text_trim(a, added + name_length));
            rule->managed |= chain->managed;
            rule->file = file;
            rule->at = at;
            rule->length = length;
        } else if (text_is(line, "COMMIT")) {
            EACH (chain, &set->chains)
                if ((*chain)->families == family && text_is((*chain)->table, table)) {
                    (*chain)->file = file;
                    (*chain)->end = at;
                }
        } else if (file && *line == '-') {
            words_add(a, &set->statements, line);
        }
    }
}

/* In the order in which iptables-save prints it. The host's own programs keep their way to a denied port. */
static const char *spell(struct arena *a, const struct chain *chain, const struct traffic *traffic,
                         enum effect effect, const struct filter_rule *next)
{
    struct buf text = {a};

    (void)next;
    if (traffic->source)
        buf_printf(&text, "-s %s%s ", traffic->source,
                   strchr(traffic->source, '/')   ? ""
                   : chain->families == FAMILY_V4 ? "/32"
                                                  : "/128");
    else if (effect == EFFECT_STOPS && chain->incoming)
        buf_add(&text, "! -i lo ");
    if (traffic->protocol)
        buf_printf(&text, "-p %s ", traffic->protocol);
    if (traffic->ports)
        buf_printf(&text, "-m %s --dport %s ", traffic->protocol, text_swap(a, traffic->ports, "-", ':'));
    buf_add(&text, effect == EFFECT_ADMITS ? "-j ACCEPT" : "-j DROP");
    return buf_text(&text);
}

static const char *own_name(const struct chain *chain)
{
    return chain->name + strlen(chain->table) + (*chain->table != '\0');
}

static const char *line_of(struct arena *a, const struct chain *chain, const struct filter_rule *rule)
{
    return arena_printf(a, "-A %s %s", own_name(chain), rule->raw);
}

static const char *restorer(enum family family)
{
    return family == FAMILY_V4 ? "iptables-restore" : "ip6tables-restore";
}

static struct command batch(struct arena *a, const struct chain *chain, const struct buf *lines)
{
    struct words argv = words_of(a, WORDS(restorer(chain->families), "--noflush", "-w"));

    return (struct command){
        words_argv(a, &argv),
        .input = bytes_of(
            arena_printf(a, "*%s\n%sCOMMIT\n", *chain->table ? chain->table : "filter", buf_text(lines)))};
}

static struct firewall_commands commands(struct arena *a, const struct firewall *f,
                                         const struct rule_steps *steps)
{
    struct ruleset touched = steps_chains(a, steps, false);
    struct firewall_commands all = {0};

    (void)f;
    EACH (chain, &touched.chains) {
        struct buf lines = {a};

        EACH (one, steps)
            if (one->chain == *chain && one->adds && one->next.raw)
                buf_printf(&lines, "-I %s %zu %s\n", own_name(*chain), one->index + 1, one->rule.raw);
            else if (one->chain == *chain)
                buf_printf(&lines, "-%c %s %s\n", one->adds ? 'A' : 'D', own_name(*chain), one->rule.raw);
        *PUSH(a, &all) = batch(a, *chain, &lines);
    }
    return all;
}

static void cover(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                  struct guard *guard)
{
    struct ruleset touched = steps_chains(a, steps, false);

    (void)f;
    EACH (chain, &touched.chains) {
        struct buf lines = {a};

        buf_printf(&lines, "-F %s\n", own_name(*chain));
        EACH (rule, &(*chain)->rules)
            buf_printf(&lines, "%s\n", line_of(a, *chain, rule));
        struct command back = batch(a, *chain, &lines);
        struct words argv = words_of(a, WORDS(back.input.data));
        words_add_all(a, &argv, back.argv);
        words_add(a, &guard->then, shell_call(a, firewall_feed_sh, words_argv(a, &argv)));
    }
}

static struct command check(struct arena *a, const struct firewall *f, const char *file)
{
    struct chain **chain = FIND(one, &f->saved.chains, text_is((*one)->file, file));
    struct words argv = words_of(a, WORDS(restorer(chain               ? (*chain)->families
                                                   : strchr(file, '6') ? FAMILY_V6
                                                                       : FAMILY_V4),
                                          file));

    return (struct command){words_argv(a, &argv), iptables_check_sh, .name = argv.items[0]};
}

const struct firewall_driver iptables_driver = {
    .name = "iptables",
    .saving = SAVES_IN_FILE,
    .read = read_rule,
    .spell = spell,
    .commands = commands,
    .cover = cover,
    .line = line_of,
    .check = check,
};
